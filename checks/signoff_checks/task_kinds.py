"""The kinds of task. A kind says what counts as proof, in the file of its name in `kinds/`. This loads nothing."""

from typing import Literal, NamedTuple

Kind = Literal["fix", "feature", "refactor", "upgrade", "flaky", "question"]


class KindInWords(NamedTuple):
    noun: str
    proof: str


KINDS: dict[Kind, KindInWords] = {
    "fix": KindInWords("a fix", "a failing test now passes"),
    "feature": KindInWords("a feature", "new tests fail without the new code"),
    "refactor": KindInWords("a refactoring", "the same tests pass, with the same results"),
    "upgrade": KindInWords("an upgrade", "the checks pass on the new packages"),
    "flaky": KindInWords("a fix for a flaky test", "a flaky test now passes many times in a row"),
    "question": KindInWords("a question", "an answer, with no change and no proof"),
}
PATCH_KINDS = [kind for kind in KINDS if kind != "question"]


def with_its_proof(kind: Kind) -> str:
    return f"{kind}: {KINDS[kind].proof}"
