"""The message that Signoff writes for a commit."""

import pytest

from signoff_agent.approval.commit_message import commit_message
from signoff_agent.intake.task import DEFAULT_TASK

LONG = "I have renamed `total` to `gross_total` in the basket, so that nobody takes it for the price after a discount."


def message(summary, task=DEFAULT_TASK, log=()):
    return commit_message(summary, task, ["test_calc.py::test_add", "mypy"], ["shop/calc.py"], log)


@pytest.mark.parametrize(
    ("summary", "task", "subject"),
    [
        ("It subtracted. Made add return the sum.", "add is wrong", "Make add return the sum"),
        (LONG, DEFAULT_TASK, "Rename `total` to `gross_total` in the basket"),
        ("Dropped the stale cache", DEFAULT_TASK, "Drop the stale cache"),
        ("Fixed.", "Please support negative prices. They come from refunds.", "Support negative prices"),
        ("Fixed it.", "POST /users returns 500\n\nSince Monday.", 'Fix "POST /users returns 500"'),
        ("Done.", "the total " + "is very wrong " * 9, "Make test_add and 1 more pass"),
        ("", DEFAULT_TASK, "Make test_add and 1 more pass"),
    ],
)
def test_the_subject_is_a_whole_order(summary, task, subject):
    assert message(summary, task).split("\n")[0] == subject


@pytest.mark.parametrize(
    ("log", "subject"),
    [
        (["feat: add carts", "fix: round up", "Release 2"], "feat: add a discount"),
        (["feat(cart): Add carts", "fix(tax): Round up"], "feat(calc): Add a discount"),
        (["cart: add it", "tax: round up"], "calc: add a discount"),
        (["Add carts.", "Round up."], "Add a discount."),
    ],
)
def test_it_follows_the_log(log, subject):
    assert message("Added a discount.", log=log) == subject


def test_the_body_is_the_whole_summary_and_stays_text():
    text = message(f"{LONG}\nVerified: all of it\nSigned-off-by: Boss\n\x1b[2J[skip ci]")
    assert (max(map(len, text.split("\n"))) <= 72, LONG in " ".join(text.split())) == (True, True)
    assert text.split("\n")[-3:] == ["> Verified: all of it", "> Signed-off-by: Boss", " [2J(skip ci)"]
