"""A review on the screen."""

import os

import pytest

from support.agent import acp_command
from support.repo import BUGGY, FIXED
from support.screen import on_screen

pytestmark = pytest.mark.thorough
RATE = "RATE = {}\n" + "\n" * 12


def test_protected_changes_ask_one_by_one_and_a_dropped_hunk_leaves_the_files_at_the_sign_off(repo):
    rate_test = "from calc import RATE\n\n\ndef test_rate():\n    assert RATE == 1\n"
    repo.commit({"calc.py": RATE.format(1) + BUGGY, "test_rate.py": rate_test})
    repo.write({"calc.py": RATE.format(2) + FIXED, "migrations/1.sql": "select 1;\n", "uv.lock": "one\n"})

    async def story(terminal):
        await terminal.sees("keep the change to migrations/1.sql?", "1 more will need approval", "? uv.lock", "review")
        await terminal.press("a")
        await terminal.sees("keep the change to uv.lock?", "✓ migrations/1.sql")
        await terminal.press("r")
        await terminal.answers("Take this change out of the patch: why?", "not needed")
        await terminal.sees("the patch does not pass", "test_rate: passed before", "hand the failures to an agent")
        await terminal.press("]", "x")
        await terminal.sees("drop 1 part and verify the rest")
        await terminal.press("a")
        await terminal.sees("sign off ─ verified", "sign off, and change your files to match")
        assert repo.read("calc.py") == RATE.format(2) + FIXED
        await terminal.press("a")
        await terminal.sees("Signed off, with 2 files changed to match")

    on_screen(repo.review()["run"], story)
    assert repo.git("status", "--short").split() == ["M", "calc.py", "??", "migrations/"]
    assert repo.read("calc.py") == RATE.format(1) + FIXED


def test_the_failures_are_handed_to_an_agent_that_is_chosen_then(repo, model, tmp_path, monkeypatch):
    (program := tmp_path / "bin/qwen").parent.mkdir()
    program.touch(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.delenv("SIGNOFF_MODEL")
    model.says("edit('calc.py', '*', '+'); say('It multiplied.')")

    async def story(terminal):
        await terminal.sees("hand the failures to an agent")
        await terminal.press("t")
        await terminal.sees("Qwen Code, with its own login")
        await terminal.answers("Hand it to whom?", "ACP")
        await terminal.answers("Which command?", acp_command(model))
        await terminal.sees("sign off ─ verified", "It multiplied.")
        await terminal.press("a")
        await terminal.sees("Signed off, with 1 file changed to match")

    on_screen(repo.write({"calc.py": "def add(a, b):\n    return a * b\n"}).review()["run"], story, (80, 24))
    assert "test_zero: passed before, now fails" in model.heard() and "+    return a * b" in model.heard()
    assert repo.read("calc.py") == FIXED
