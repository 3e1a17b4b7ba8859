"""Answering requests on the screen."""

import pytest

from support.journal import only_run
from support.repo import BUGGY, FIXED, TARGET, TESTS
from support.screen import on_screen
from support.server import call, done, edit, fix, write

pytestmark = pytest.mark.thorough
FAR_APART = "A = 1\n" + "\n" * 12 + BUGGY
TWO_BUGS = TESTS + "\n\ndef test_other():\n    assert add(0, 0) == 7\n"


def test_a_request_says_what_why_and_by_which_rule_and_can_be_approved_for_good(repo, model):
    command = ["python", "-c", "print(1)"]
    model.says(
        write("uv.lock", "one"),
        write("uv.lock", "two"),
        call("run_command", argv=command),
        call("run_command", argv=command),
        [fix(), done()],
    )

    async def story(terminal):
        await terminal.sees("write uv.lock", "not in your checkout", "protected (", "need your approval")
        await terminal.press("A")
        await terminal.sees("run python -c 'print(1)'", "unless you have allowed its prefix")
        await terminal.press("A")
        await terminal.answers("Allow every command that starts so", "python -c")
        await terminal.sees("accept and apply", "1 protected change approved")

    on_screen(repo.run()["run"], story, (80, 24))
    assert [request.kind for request in only_run().state.requests.asked.values()] == ["write", "command", "accept"]


def test_acceptance_shows_the_evidence_and_a_comment_sends_the_work_back(repo, model):
    repo.commit({"test_calc.py": TWO_BUGS})
    doubt = '{"verdict": "warn", "findings": [{"path": "calc.py", "line": 2, "message": "floats round"}]}'
    model.says([fix(), done()], doubt, [edit("a + b", "b + a"), done()], '{"verdict": "approve"}')
    run = repo.run("--target", TARGET, "--review-model", "critic")["run"]

    async def story(terminal):
        await terminal.sees("now passing   test_add", "pre-existing  test_other", "1 file, +1 -1")
        await terminal.sees("review    calc.py:2: floats round", "cost      unknown, 2 model calls")
        await terminal.sees_in("diff", "▲ review: “floats round”")
        await terminal.press("E")
        await terminal.sees("effect", "nothing else broke", "test_calc.py::test_other")
        await terminal.press("escape", "]", "j", "m")
        await terminal.answers("Comment on calc.py:2. This sends the work back.", "swap them")
        await terminal.sees("return b + a", "critic found nothing", "accept and apply")

    on_screen(run, story)
    assert "About calc.py:2, the line `return a + b`: swap them" in model.heard(2)


def test_dropping_a_hunk_and_a_file_verifies_the_rest(repo, model):
    repo.commit({"calc.py": FAR_APART})
    model.says([edit("A = 1", "A = 2"), fix(), write("extra.py", "B = 1\n"), done()])

    async def story(terminal):
        await terminal.sees_in("diff", "extra.py")
        await terminal.press("]", "x", "}", "X")
        await terminal.sees("a drop 2 parts and verify the rest")
        await terminal.press("a")
        await terminal.sees("↻ ✓ verified  +1 -1", "a accept and apply")
        await terminal.press("a")
        await terminal.sees("Accepted")

    on_screen(repo.run()["run"], story)
    assert repo.read("calc.py") == FAR_APART.replace("a - b", "a + b")
    assert (len(model.requests), (repo.root / "extra.py").exists()) == (1, False)


def test_dropping_the_fix_itself_is_not_verified(repo, model):
    model.says([fix(), write("extra.py", "B = 1\n"), done()])

    async def story(terminal):
        await terminal.sees_in("diff", "extra.py")
        await terminal.press("]", "x", "a")
        await terminal.sees("↻ ✗ failed", "U accept unverified")
        await terminal.tries("a")
        await terminal.sees("This patch is not verified")

    on_screen(repo.run()["run"], story)
    assert (repo.read("calc.py"), len(model.requests)) == (BUGGY, 1)


def test_a_target_is_waived_at_an_escalation(repo, model):
    repo.commit({"test_calc.py": TWO_BUGS})
    model.says([fix(), done()])

    async def story(terminal):
        await terminal.sees("W waive a target")
        await terminal.sees_in("plan", "Must pass  1/2", "✓ test_add", "○ test_other")
        await terminal.press("W")
        await terminal.answers("Why may test_calc.py::test_other keep failing?", "the test is wrong")
        await terminal.sees("accept the result ─ verified", "test_other (waived)", "the test is wrong")

    on_screen(repo.run("--attempts", "1")["run"], story)
    assert len(model.requests) == 1


def test_the_targets_are_narrowed_after_the_baseline(repo, model):
    repo.commit({"test_calc.py": TWO_BUGS})
    model.says([fix(), done()])

    async def story(terminal):
        await terminal.sees("Must pass  0/2")
        await terminal.press("T")
        await terminal.sees("Which must pass?")
        await terminal.press("space", "enter")
        await terminal.sees("Must pass  0/1")
        await terminal.press("a")
        await terminal.sees("accept the result ─ verified", "pre-existing  test_other")

    on_screen(repo.run("--ask-writes")["run"], story)


def test_accepting_to_a_branch_asks_again_for_a_name_that_is_taken(repo, model):
    model.says([fix(), done()])
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.invalid")
    run = repo.run()["run"]
    repo.commit({"calc.py": "moved on\n"})

    async def story(terminal):
        await terminal.press("C")
        await terminal.answers("Commit it on a new branch", "main")
        await terminal.answers("is taken", "mended")
        await terminal.sees("Edit COMMIT_EDITMSG", "make test_add pass")
        await terminal.press("end")
        await terminal.writes(" at last")
        await terminal.press("ctrl+s")
        await terminal.sees("Accepted", "mended")

    on_screen(run, story)
    assert (repo.git("show", "mended:calc.py"), repo.read("calc.py")) == (FIXED, "moved on\n")
    assert repo.git("log", "-1", "--format=%B", "mended").startswith(
        f"make test_add pass at last\n\nVerified: {TARGET}"
    )


def test_accepting_as_a_patch_file(repo, model, tmp_path):
    model.says([fix(), done()])

    async def story(terminal):
        await terminal.press("P")
        await terminal.answers("Write the patch to", str(tmp_path / "fix.patch"))
        await terminal.sees("Accepted")

    on_screen(repo.run()["run"], story)
    assert repo.read("calc.py") == BUGGY
    repo.git("apply", tmp_path / "fix.patch")
    assert repo.read("calc.py") == FIXED


@pytest.mark.thorough
def test_editing_a_write_starts_at_its_change(repo, model):
    repo.commit({"requirements.txt": "".join(f"package{n}\n" for n in range(200))})
    model.says(edit("package150\n", "newer150\n", "requirements.txt"))
    paused = repo.run()

    async def story(terminal):
        await terminal.sees("Needs approval: write")
        await terminal.press("e")
        await terminal.sees("Edit requirements.txt", "151  newer150")

    on_screen(paused["run"], story)


def test_a_key_that_comes_during_another_action_says_why_it_does_nothing(repo, model):
    model.says(write("uv.lock", "x"))

    async def story(terminal):
        await terminal.sees("a approve")
        await terminal.press("r")
        await terminal.sees("Reject: why?")
        await terminal.clicks("1 Plan")
        await terminal.tries("a")
        await terminal.sees("Another action is under way")

    on_screen(repo.run()["run"], story)
    assert only_run().state.requests.decisions == {}
