"""What any proposer is told about each kind of task: how to work, and what the gate will take as proof."""

from signoff_checks.task_kinds import Kind

INSTRUCTIONS: dict[Kind, str] = {
    "fix": "This is a fix. A test must fail because of the bug, and pass with your change.",
    "feature": (
        "This is a feature. Write the code, and add tests that call each new public function and check exactly what "
        "it does. The tests must fail if a function is emptied or returns a wrong value."
    ),
    "refactor": (
        "This is a refactoring. Every function must give the same results and raise the same exceptions as before. "
        "Change existing tests only to follow a rename or a move. A test must run each line of logic that you change: "
        "where none does, add one that passes before your change too."
    ),
    "upgrade": (
        "This is an upgrade. Change the version in the manifest first, and in its lock file if it has one. Your checks "
        "and commands then run in a private environment that is built from it, so install nothing yourself. Then adapt "
        "the code until the checks pass. Do not pin the old version, or weaken tests."
    ),
    "flaky": (
        "This is a flaky test: it passes only some of the time. Find the cause, such as chance, time, order or shared "
        "state, and take it away. Do not retry, skip or weaken the test. It will be run many times, before and after."
    ),
    "question": (
        "This is a question. Read the code, and run things if that helps, but change no file. "
        "End with the whole answer, and name the files and lines that it rests on."
    ),
}
