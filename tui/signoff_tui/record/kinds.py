"""Each kind of task with its proof in a few words, for a person who has to choose one."""

from signoff_checks.findings import Kind

PROOFS: dict[Kind, str] = {
    "fix": "a failing test now passes",
    "feature": "new tests fail without the new code",
    "refactor": "the same tests pass, with the same results",
    "upgrade": "the checks pass on the new packages",
    "flaky": "a flaky test now passes many times in a row",
    "question": "an answer, with no change and no proof",
}
