"""Working beside the model on the screen."""

import pytest

from signoff_agent.storage.run import run_ids
from support.journal import only_run
from support.repo import BUGGY, FIXED, finish
from support.screen import on_screen
from support.server import Waits, call, done, edit, fix, write

pytestmark = pytest.mark.thorough


def test_a_note_is_queued_then_heard_and_completes_a_path(repo, model):
    model.says(held := Waits(call("read_file", path="calc.py")), [fix(), done()])
    process = repo.start("run")

    async def story(terminal):
        await terminal.sees("waiting for test-model")
        await terminal.writes("also read @tcal")
        await terminal.sees("▌@test_calc.py")
        await terminal.press("tab")
        await terminal.types("first")
        await terminal.sees("◌ queued  also read @test_calc.py first")
        held.release.set()
        await terminal.sees("✓ heard   also read @test_calc.py first", "accept and apply")

    on_screen(only_run().id, story)
    assert (finish(process).code, "also read @test_calc.py first" in model.heard()) == (3, True)


def test_a_question_is_answered_and_costs_no_attempt(repo, model):
    model.says([edit("a - b", "a * b"), done()], "It multiplies.", [edit("*", "+"), done()])
    paused = repo.run("--attempts", "1")

    async def story(terminal):
        await terminal.types("why does this fail?")
        await terminal.sees("answer  “It multiplies.”", "attempt 1/1", "t try again")
        state = only_run().state
        assert (state.work.attempts_used, state.requests.pending.id) == (1, paused["pending"]["id"])
        await terminal.press("b")
        await terminal.answers("What should the model do differently?", "add them")
        await terminal.sees("accept and apply")

    on_screen(paused["run"], story, (80, 24))
    assert "add them" in model.heard()


def test_escape_interrupts_the_model_and_keeps_the_work_and_a_key_makes_edits_ask(repo, model):
    model.says(write("kept.py", "KEPT = 1\n"), held := Waits("never heard"), [fix(), done()])
    process = repo.start("run")

    async def story(terminal):
        await terminal.until(held.arrived.is_set)
        await terminal.sees("esc interrupt")
        await terminal.press("escape")
        await terminal.sees("Stopped", "KEPT = 1")
        assert finish(process).code == 130
        await terminal.press("w")
        await terminal.sees("ask-writes")
        await terminal.press("t")
        await terminal.sees("Needs approval: write calc.py", "ask-writes is on")
        await terminal.press("a")
        await terminal.sees("accept and apply", "KEPT = 1")

    on_screen(only_run().id, story)


def test_taking_over_in_the_built_in_editor_and_handing_back(repo, model):
    model.says([edit("a - b", "a * b"), done()])

    async def story(terminal):
        await terminal.sees("return a * b")
        await terminal.press("o")
        await terminal.sees("Edit calc.py")
        await terminal.press("down", "end", *["backspace"] * 3)
        await terminal.writes("+ b")
        await terminal.press("ctrl+s")
        await terminal.sees("Hand the workspace back")
        await terminal.press("escape")
        await terminal.sees("H hand your changes back")
        await terminal.press("H")
        await terminal.answers("Hand the workspace back", "")
        await terminal.sees("↻ ✓ verified", "return a + b", "accept and apply")

    on_screen(repo.run("--attempts", "1")["run"], story)
    assert (repo.read("calc.py"), len(model.requests)) == (BUGGY, 1)


def test_rewinding_to_an_attempt_with_a_hint(repo, model):
    model.says([edit("a - b", "a * b"), done()], [edit("a * b", "a + b"), write("junk.py", "J = 1\n"), done()])
    model.says([edit("a * b", "b + a"), done()])

    async def story(terminal):
        await terminal.sees("junk.py")
        await terminal.press("4", "home")
        await terminal.sees("R rewind to here")
        await terminal.press("R")
        await terminal.answers("Rewind to attempt 1", "no new files")
        await terminal.sees("3 ✓ verified", "return b + a", "accept and apply")
        assert "junk.py" not in terminal.pane("diff")

    on_screen(repo.run()["run"], story)
    assert "no new files" in model.heard()


def test_after_acceptance_undo_refuses_an_overlap_and_a_follow_up_starts(repo, model):
    model.says([fix(), done()], write("uv.lock", "x"))

    async def story(terminal):
        await terminal.sees("Accepted", "u undo", "F follow up")
        repo.write({"calc.py": FIXED.replace("a + b", "sum([a, b])")})
        await terminal.press("u")
        await terminal.answers("Type yes", "yes")
        await terminal.sees("later work overlaps")
        repo.write({"calc.py": FIXED})
        await terminal.press("u")
        await terminal.answers("Type yes", "yes")
        await terminal.sees("Undone")
        assert repo.read("calc.py") == BUGGY
        await terminal.types("now add a lock file")
        await terminal.sees("d leave them failing")
        await terminal.press("d")
        await terminal.sees("Needs approval: write uv.lock", "1 old failure left")
        assert "now add a lock file" in terminal.rows[0]

    on_screen(repo.run("--accept")["run"], story)
    assert len(run_ids()) == 2


def test_each_step_has_a_caption_and_its_place_in_the_loop(repo, model):
    model.says([fix(), done()])

    async def story(terminal):
        await terminal.sees("Paused before: baseline", "to learn what fails", "[baseline] › act", "space continue")
        await terminal.press("space")
        await terminal.sees("the model chooses its move", "baseline › [act]")
        assert not model.requests
        await terminal.press("space")
        await terminal.sees("[tool]", "workspace: edit_file")
        await terminal.press("S")
        await terminal.sees("accept and apply")

    on_screen(repo.run("--step")["run"], story, (80, 24))


def test_the_models_question_is_answered_by_typing(repo, model):
    model.says(call("ask_human", question="Sum or difference?"), [fix(), done()])
    paused = repo.run()
    assert "--hint TEXT" in repo.signoff("show").out

    async def story(terminal):
        await terminal.sees("the model has a question", "“Sum or difference?”", "b reply", "type your reply")
        assert "more attempts" not in terminal.text
        await terminal.types("the sum")
        await terminal.sees("accept and apply")

    on_screen(paused["run"], story, (80, 24))
    assert "the sum" in model.heard()


def test_after_answering_a_question_the_model_waits_to_be_told_to_carry_on(repo, model):
    model.says(held := Waits(fix()), "Only that line was wrong.", done())
    process = repo.start("run")

    async def story(terminal):
        await terminal.sees("waiting for test-model")
        await terminal.types("why only one line?")
        await terminal.sees("◌ queued")
        held.release.set()
        await terminal.sees("the model has answered", "answer  “Only that line was wrong.”", "t continue")
        assert "unverified" not in terminal.text
        assert finish(process).code == 4
        await terminal.press("t")
        await terminal.sees("accept and apply")

    on_screen(only_run().id, story)


def test_yes_to_an_offer_at_acceptance_carries_on_and_no_does_not(repo, model):
    model.says([fix(), done()], "No, not strings. Shall I say so in the docs?", [write("notes.md", "."), done("Said.")])

    async def story(terminal):
        await terminal.types("does it take strings?")
        await terminal.sees("Shall I say so", "type your reply", "accept and apply")
        await terminal.types("no thanks")
        await terminal.sees("The patch stays as it is")
        assert len(model.requests) == 2
        await terminal.types("yes")
        await terminal.sees("notes.md", "accept and apply", "“Said.” Earlier: “Fixed.”")

    on_screen(repo.run()["run"], story, (80, 24))
    assert all(words in model.heard() for words in ("You answered: No, not strings", "says: yes"))


def test_escape_ends_a_command_that_runs_for_an_answer_and_the_request_stays(repo, model):
    model.says([fix(), done()], call("run_command", argv=["tail", "-f", "calc.py"]))

    async def story(terminal):
        await terminal.types("does it hang?")
        await terminal.sees("to answer: run_command tail", "esc interrupt")
        await terminal.press("escape")
        await terminal.sees("No answer: interrupted", "accept and apply")

    on_screen(repo.run("--allow-command", "tail")["run"], story, (80, 24))
