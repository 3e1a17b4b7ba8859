"""A flaky test has to fail on the base, and then pass too often for luck."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff_checks.kinds.flaky import passes_needed
from support.properties import seeded

thorough = pytest.mark.thorough
TARGET = "test_tags.py::test_first"
UNORDERED = "def tags():\n    return list({'a', 'b', 'c'})\n"
TEST = "from tags import tags\n\n\ndef test_first():\n    assert tags()[0] == 'a'\n"


@seeded
@given(st.integers(4, 8), st.integers(8, 200))
def test_luck_is_under_one_in_a_thousand_at_the_measured_rate(failures, runs):
    assert (1 - failures / runs) ** passes_needed(failures, runs) < 1 / 1000


def judged(empty, files, *flags):
    empty.commit({"tags.py": UNORDERED, "test_tags.py": TEST}).write(files)
    return empty.verify("--kind", "flaky", "--allow-protected", *flags)


@thorough
def test_a_real_fix_is_verified_with_its_counts(empty):
    result = judged(empty, {"tags.py": UNORDERED.replace("list", "sorted")}, "--target", TARGET)
    assert result["verdict"] == "verified", result.reasons
    failures, runs, passes = map(int, re.findall(r"failed (\d+) of (\d+) .* passed (\d+) in a row", result.reasons)[0])
    assert (1 - failures / runs) ** passes < 1 / 1000


@thorough
def test_a_patch_that_leaves_it_flaky_fails(empty):
    result = judged(empty, {"tags.py": UNORDERED.replace("list({", "list({'d', ")}, "--target", TARGET)
    assert (result["verdict"], TARGET in result.reasons) == ("failed", True)


@thorough
def test_a_weaker_test_proves_nothing(empty):
    result = judged(empty, {"test_tags.py": TEST.replace("tags()[0] == 'a'", "tags()")}, "--target", TARGET)
    assert (result["verdict"], "asserts less" in result.reasons) == ("unproven", True)


@thorough
def test_the_test_has_to_be_named(empty):
    result = judged(empty, {"tags.py": UNORDERED.replace("list", "sorted")})
    assert (result["verdict"], "--target" in result.reasons) == ("unproven", True)
