"""Which of a linter's findings are new, although lines have moved."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from signoff_checks.runners.result import Diagnostic

# From the surest match to the loosest: the same line, the line moved to another file, the line edited.
_FINGERPRINTS: tuple[Callable[[Diagnostic], tuple[str, ...]], ...] = (
    lambda found: (found.path, found.code, found.source),
    lambda found: (found.code, found.source, found.message),
    lambda found: (found.path, found.code, re.sub(r"\d+", "", found.message)),
)


def new_diagnostics(before: Sequence[Diagnostic], after: Sequence[Diagnostic]) -> list[Diagnostic]:
    old, new = list(before), list(after)
    for fingerprint in _FINGERPRINTS:
        common = Counter(map(fingerprint, old)) & Counter(map(fingerprint, new))
        old, new = (_without(side, common.copy(), fingerprint) for side in (old, new))
    return new


def _without(
    items: list[Diagnostic], quota: Counter[tuple[str, ...]], key: Callable[[Diagnostic], tuple[str, ...]]
) -> list[Diagnostic]:
    left = []
    for item in items:
        quota[key(item)] -= 1
        if quota[key(item)] < 0:
            left.append(item)
    return left
