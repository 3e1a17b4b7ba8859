"""Which words of a line changed."""

import re
from difflib import SequenceMatcher
from itertools import accumulate

_WORD = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED, _LEAST_SHARED = 600, 0.4


def changed_words(line: str, other: str) -> list[tuple[int, int]]:
    """The spans of `line` that `other` lacks. There are none if the two have little in common."""
    if max(len(line), len(other)) > _LONGEST_COMPARED:
        return []
    words = _WORD.findall(line)
    starts = [0, *accumulate(map(len, words))]
    edits = SequenceMatcher(None, words, _WORD.findall(other), autojunk=False).get_opcodes()
    shared = sum(len("".join(words[i:j]).strip()) for kind, i, j, _, _ in edits if kind == "equal")
    if shared < _LEAST_SHARED * min(len(line.strip()), len(other.strip())):
        return []
    return [(starts[i], starts[j]) for kind, i, j, _, _ in edits if kind != "equal" and i < j]
