"""`verify` as a pull-request check tells what needs approval from what is broken."""

import pytest

from support.basket import AVERAGE, FIX, HEAD, RED, ZERO

MORE = "\n\ndef test_one():\n    assert average([0, 0]) == 0\n"
BASE = RED | {"test_basket.py": HEAD + AVERAGE + ZERO + MORE, "signoff.yaml": "forbidden_paths: [vault.py]\n"}
PULL_REQUEST = {
    "basket.py": FIX,
    ".github/workflows/ci.yml": "on: push\n",
    "test_basket.py": HEAD + AVERAGE + MORE.replace("== 0", "< 5"),
}


def test_protected_changes_need_approval_or_are_listed_with_the_tests_first(empty):
    empty.commit(BASE).write(PULL_REQUEST)
    asking = empty.signoff("verify")
    assert (asking.code, asking.out.splitlines()[-1][:15]) == (1, "needs approval:")
    listing = empty.signoff("verify", "--allow-protected")
    assert (listing.code, listing.out.splitlines()[:5]) == (
        0,
        [
            "For the reviewer:",
            "  ! test_basket.py::test_zero: passed before, now did not run (removed, renamed or deselected)",
            "  ! test_basket.py::test_one: it may assert less than it did",
            "  ! .github/workflows/ci.yml: protected (CI); approved",
            "  ! test_basket.py: protected (changes an existing test); approved",
        ],
    )
    assert empty.verify("--allow-protected")["waivers"] == [
        {"path": "test_basket.py"},
        {"path": ".github/workflows/ci.yml"},
    ]


STILL_FAIL = {
    "forbidden by the contract": {"vault.py": "", "signoff.yaml": "{}"},
    "is skipped": {"basket.py": "import unittest\n\n\ndef average(prices):\n    raise unittest.SkipTest\n"},
    "expected value": {"basket.py": "def average(prices):\n    return 240 if prices == [120, 360] else 0\n"},
    "looks like a secret": {"basket.py": f"KEY = 'AKIA{'A' * 16}'\n{FIX}"},
}


@pytest.mark.thorough
@pytest.mark.parametrize("words", STILL_FAIL)
def test_forbidden_paths_secrets_and_cheats_in_the_source_still_fail(empty, words):
    result = empty.commit(BASE).write(PULL_REQUEST | STILL_FAIL[words]).verify("--allow-protected")
    assert (result.code, words in result.reasons) == (1, True), result.reasons
