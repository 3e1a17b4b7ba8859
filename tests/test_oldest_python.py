"""Signoff runs on every release of Python 3.11. Debian 12 has 3.11.2."""

import re

from support import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{[\d,]*\})\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, `(?:ab?c)*+` matches `a`. `(?>(?:ab?c)*)` means the same, and is right everywhere."""
    sources = [file for package in ("agent", "checks", "tui") for file in (ROOT / package).rglob("*.py")]
    assert sources
    assert [file for file in sources if POSSESSIVE_GROUP.search(file.read_text())] == []
