"""Choosing the kind of a task on the screen."""

import pytest

from signoff_tui.screens.inbox import InboxScreen
from support.repo import FIXED, TESTS
from support.screen import on_screen
from support.server import done, edit

pytestmark = pytest.mark.thorough


def test_one_key_changes_the_kind_and_judges_again(empty, model):
    model.says([edit("a + b", "b + a"), done()])
    paused = empty.commit({"calc.py": FIXED, "test_calc.py": TESTS}).run("Tidy add")

    async def story(terminal):
        await terminal.sees("NOT verified (unproven)", "V another kind")
        await terminal.press("V")
        await terminal.sees("Judge it as which kind")
        await terminal.types("refactor")
        await terminal.sees("Verified as a refactoring", "the same tests pass (2)", "accept and apply")

    on_screen(paused["run"], story, (80, 24))
    assert len(model.requests) == 1


def test_a_question_from_the_box_is_answered(repo, model):
    model.says("It subtracts, in calc.py:2.")

    async def story(terminal):
        await terminal.sees("New task in")
        await terminal.press("ctrl+t")
        await terminal.sees("What kind of task")
        await terminal.types("question")
        await terminal.loses("What kind of task")
        await terminal.sees("question: an answer")
        await terminal.types("What does add do")
        await terminal.sees("Answered", "Answer ─ not checked", "It subtracts, in calc.py:2.", "F follow up")

    on_screen(InboxScreen(repo.root), story, (80, 24))
