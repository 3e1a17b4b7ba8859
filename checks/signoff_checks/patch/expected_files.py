"""Tells a file that tests compare with from data that the source works on."""

import re
from collections.abc import Callable, Collection
from pathlib import PurePosixPath

_EXPECTED = re.compile(r"(?i)expect|golden|snapshot|fixture|approved|baseline")
_SERVED = re.compile(r"(^|/)(templates?|static|locales?|public|assets)/")
_PROSE = (".md", ".rst", ".adoc")

Mentions = Callable[[str], tuple[bool, bool]]
"""Whether test code holds a word, and whether source does."""


def is_expected_file(path: str, readers: Collection[str], is_test: Callable[[str], bool], mentions: Mentions) -> bool:
    """`readers` are the files whose code was seen to open it. Where a run shows none, who names it has to tell."""
    if _SERVED.search(path):
        return False
    place = PurePosixPath(path)
    by_tests, by_source = mentions(place.name)
    if readers and all(map(is_test, readers)):
        return not by_source
    if not (by_tests or by_source) and place.parent.name and _EXPECTED.search(path):  # its name is computed
        by_tests, by_source = mentions(place.parent.name)
    if readers:  # perhaps by a loader that a test sent there
        return by_tests and not by_source and bool(_EXPECTED.search(path))
    return by_tests and not by_source and not path.endswith(_PROSE) and bool(place.suffix or _EXPECTED.search(path))
