"""The plan, the history and the memory, as the screen shows them."""

import pytest

from support.repo import BUGGY, FIXED, TARGET, TERSE, TESTS
from support.screen import on_screen
from support.server import call, done, edit, fix, write

pytestmark = pytest.mark.thorough


def test_a_plan_is_edited_and_its_steps_are_claimed_verified_and_reopened(repo, model):
    steps = [{"title": "Read"}, {"title": "Mend add", "proof": [TARGET]}, {"title": "Tidy"}]
    model.says(call("set_plan", steps=steps), done(), [fix(), done()], write("uv.lock", "x"))
    model.says([edit("a + b", "a * b"), done()], done(), write("poetry.lock", "x"))

    async def story(terminal):
        await terminal.sees("Needs approval: the plan", "3 Plan ─ proposed", f"proof: {TARGET}")
        await terminal.press("e")
        await terminal.sees("Edit plan.txt")
        await terminal.press("end")
        await terminal.writes(" it all")
        await terminal.press("ctrl+s")
        await terminal.sees("write uv.lock")
        await terminal.sees_in("plan", "● Read it all (claimed)", "✓ Mend add", "└ test_add", "▶ Tidy")
        await terminal.press("a")
        await terminal.sees_in("plan", "↺ Mend add (reopened)")

    on_screen(repo.run("--approve-plan", *TERSE)["run"], story)
    assert "Read it all" in model.heard(1)


def test_the_commits_since_the_last_good_one_and_the_revert(empty, model):
    repo = empty.commit({"calc.py": FIXED, "test_calc.py": TESTS})
    good = repo.git("rev-parse", "HEAD").strip()
    culprit = repo.commit({"calc.py": BUGGY}).git("rev-parse", "--short=7", "HEAD").strip()
    innocent = repo.commit({"notes.txt": "x"}).git("rev-parse", "--short=7", "HEAD").strip()

    async def story(terminal):
        await terminal.sees_in("plan", "last good", f"· {innocent} work", f"✗ {culprit} work (broke it)")
        await terminal.sees("Needs approval: try a revert", "+     return a + b")
        await terminal.press("a")
        await terminal.sees("accept the result ─ verified")

    on_screen(repo.run("--last-good", good)["run"], story)
    assert not model.requests


def test_a_recalled_memory_is_named(repo, model):
    model.says([fix(), done("It subtracted.")], write("uv.lock", "x"))
    earlier = repo.run("--accept")["run"]
    repo.write({"calc.py": BUGGY})

    async def story(terminal):
        await terminal.sees_in("plan", "Remembered from earlier runs", earlier, "It subtracted.")

    on_screen(repo.run()["run"], story, (200, 50))


def test_a_no_op_shows_its_test_as_evidence_that_is_not_applied(repo, model):
    repo.commit({"calc.py": FIXED})
    test = "from calc import add\n\n\ndef test_sum():\n    assert add(1, 1) == 2\n"
    claim = call("report_no_change", reason="It adds.", reproduction=["test_sum.py::test_sum"])
    model.says([write("test_sum.py", test), claim])

    async def story(terminal):
        await terminal.sees("3 Diff ─ evidence, not applied", "a accept that no change is needed")
        await terminal.sees_in("plan", "Passes with no change", "✓ test_sum")
        assert "drop hunk" not in terminal.text

    on_screen(repo.run("add subtracts")["run"], story)
