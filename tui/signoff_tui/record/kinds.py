"""Each kind of task with its proof in a few words, for a person who has to choose one."""

from signoff_checks.findings import Kind

PROOFS: dict[Kind, str] = {
    "fix": "a failing test turns green",
    "feature": "new tests hold the new code",
    "refactor": "the same tests see the same results",
    "upgrade": "the checks pass on the new packages",
    "flaky": "a flaky test passes too often for luck",
    "question": "an answer, with no change and no proof",
}
