"""Looking at a run: the four panes, the conversation, the mouse and the help."""

import pytest
from textual import events

from support.journal import only_run
from support.repo import finish
from support.screen import on_screen
from support.server import call, done, edit, fix, write

NUMBERS = "".join(f"N{n} = {n}\n" for n in range(60))


@pytest.mark.thorough
def test_attempts_and_the_diffs_between_them(repo, model):
    model.says(
        [
            call("set_plan", steps=["Try a product"]),
            edit("a - b", "a * b"),
            write("first.py", "ONE = 1\n"),
            done("Times."),
        ],
        [call("set_plan", steps=["Try a power"]), edit("a * b", "a**b"), done("Power.")],
        [edit("a**b", "a + b"), done("Plus.")],
    )

    async def story(terminal):
        await terminal.sees_in("diff", "since start", "return a + b", "ONE = 1")
        await terminal.press("v")
        await terminal.sees_in("diff", "this attempt", "-     return a**b")
        assert "ONE" not in terminal.pane("diff")
        await terminal.press("escape", "4", "home")
        await terminal.sees_in("diff", "attempt 1, since start", "+     return a * b")
        await terminal.sees_in("plan", "Try a product")
        first = only_run().state.work.attempts[0].change.after
        await terminal.sees_in("checks", f"{first[:7]} ─ outdated", "✗ failed", "6 == 5")
        await terminal.press("=", "down", "down")
        await terminal.sees_in("diff", "attempt 1 → attempt 3", "-     return a * b", "+     return a + b")
        assert "outdated" not in terminal.pane("checks")
        await terminal.press("escape", "c")
        await terminal.sees("Conversation", "edit_file calc.py", "new: a + b", "attempt 3 verified")
        assert "untrusted" not in terminal.text

    on_screen(repo.run()["run"], story)


@pytest.mark.thorough
def test_failures_come_first_and_a_key_leads_to_their_source(repo, model):
    model.says([write("calc.py", "def add(a, b):\n    return a - b  # tried\n"), done()])
    run = repo.run("--attempts", "1")["run"]

    async def story(terminal):
        await terminal.press("2")
        await terminal.sees_in("check-list", "behavioral", "✗ pytest", "test_add: assert -1 == 5")
        await terminal.press("enter")
        await terminal.sees("test_calc.py:5", "5 ›     assert add(2, 3) == 5")
        await terminal.press("escape", "/")
        await terminal.answers("Search for", "SESSION starts")
        await terminal.sees_in("check-log", "test session starts")
        await terminal.press("/")
        await terminal.answers("Search for", "no such words")
        await terminal.sees("is not in this pane")

    on_screen(run, story, (120, 40))


@pytest.mark.thorough
def test_a_running_suite_shows_its_counts_and_then_its_failures_above_the_clean_checks(repo, model):
    waits = "import time\n\n\ndef test_waits():\n    time.sleep(200)\n"
    repo.commit({"test_later.py": waits})
    process = repo.start("run")

    async def story(terminal):
        await terminal.sees_in("check-list", "◐ pytest", "━━━━━━┄┄┄┄ 2/3 1 failed", "✓ ruff")
        listed = terminal.pane("check-list")
        assert listed.index("behavioral") < listed.index("static")
        await terminal.press("escape")
        await terminal.sees("Stopped", "stopped")

    on_screen(only_run().id, story)
    assert finish(process).code == 130


@pytest.mark.thorough
def test_a_diff_of_every_kind_of_file(repo, model):
    repo.commit({"numbers_.py": NUMBERS, "old.txt": NUMBERS.lower(), "tool.sh": "true\n", "logo.bin": b"\0a"})
    script = (
        "mv old.txt new.txt; chmod +x tool.sh; printf '\\0bc' > logo.bin; seq 60000 > huge.txt;"
        "sed -i 's/N2 = 2$/N2 = 222/; s/N55 = 55/N55 = 555/' numbers_.py"
    )
    model.says(call("run_command", argv=["sh", "-c", script]))
    run = repo.run("--allow-command", "sh", "--ask-writes")["run"]

    async def story(terminal):
        await terminal.sees_in(
            "diff", "renamed from old.txt", "mode 100644 → 100755", "binary, 2 → 3 bytes", "60000 changed lines"
        )
        await terminal.press("]")
        await terminal.sees("file 4/5 · hunk 1/2", "+ N2 = 222")
        assert terminal.style_of("222").bgcolor != terminal.style_of("N2 = 222").bgcolor  # the word that changed
        assert terminal.style_of("1   N0 = 0").color != terminal.style_of("N0 = 0").color
        await terminal.press("]", "s")
        await terminal.sees("hunk 2/2")
        await terminal.until(lambda: any("- N55 = 55 " in row and "+ N55 = 555" in row for row in terminal.rows))
        await terminal.press("s", "}")
        await terminal.sees("file 5/5")
        await terminal.press("f")
        await terminal.answers("Files", "huge")
        await terminal.sees("file 1/5")
        await terminal.press("enter")
        await terminal.sees_in("diff", "7 + 7")

    on_screen(run, story, (200, 50))


@pytest.mark.thorough
def test_the_mouse_chooses_scrolls_and_decides(repo, model):
    model.says([edit("a - b", "a * b"), done()], [edit("*", "+"), write("numbers_.py", NUMBERS), done()])

    async def story(terminal):
        await terminal.clicks("1 ✗ failed")
        await terminal.sees("3 Diff ─ attempt 1")
        await terminal.clicks("back to the request")
        await terminal.clicks("return a + b", times=2)
        await terminal.sees("calc.py:2")
        await terminal.clicks("esc back")
        await terminal.sees("3 Diff")
        assert "N59" not in terminal.text
        for _ in range(25):
            await terminal.pilot._post_mouse_events([events.MouseScrollDown], "#diff", offset=(5, 3))
        await terminal.sees("N59")
        await terminal.clicks("accept and apply")
        await terminal.sees("Accepted")

    on_screen(repo.run()["run"], story)


@pytest.mark.thorough
def test_the_help_and_the_palette_say_what_can_be_done_now(repo, model):
    model.says([write("uv.lock", "x"), write("poetry.lock", "x")])
    paused = repo.run()

    async def story(terminal):
        await terminal.press("ctrl+p")
        await terminal.sees("approve, or accept")
        await terminal.press("enter")
        await terminal.sees("─ Keys", "approve, or accept")
        assert "undo the applied patch" not in terminal.text
        await terminal.press("end")
        await terminal.sees("undo the applied patch  (No patch has been applied")
        await terminal.press("escape", "ctrl+p")
        await terminal.sees("approve, or accept")
        repo.approve(paused)  # from elsewhere, so the palette's offer is stale
        await terminal.sees("poetry.lock: protected")
        await terminal.commands("approve, or accept")
        await terminal.sees("already approved")
        assert only_run().state.requests.pending.paths == ("poetry.lock",)
        await terminal.press("ctrl+p")
        await terminal.commands("reject with")
        await terminal.sees("Reject: why?")

    on_screen(paused["run"], story)


@pytest.mark.thorough
def test_a_failure_that_does_not_block_is_not_drawn_as_one_that_does(repo, model):
    repo.commit({"test_old.py": "def test_old():\n    assert False\n"})
    model.says([fix(), done()])
    paused = repo.run("--known-failure", "test_old.py::test_old")

    async def story(terminal):
        await terminal.sees_in("checks", "verified", "~ pytest", "does not block")
        assert "✗" not in terminal.pane("check-list")

    on_screen(paused["run"], story, (200, 50))


@pytest.mark.thorough
def test_a_string_that_starts_above_the_hunk_is_coloured_as_one_and_a_rename_has_one_count(repo, model):
    text = 'HELP = """\n' + "words\n" * 9 + 'import this\nold\n"""\nimport os\nNAME = "quoted"\n'
    repo.commit({"texts.py": text})
    model.says(
        [call("delete_file", path="texts.py"), write("words.py", text.replace("old", "class new")), fix(), done()]
    )
    paused = repo.approve(repo.run())

    async def story(terminal):
        await terminal.sees("renamed from texts.py", "verified  +2 -2", "2 files, +2 -2", "─ +2 -2", "class new")
        string, keyword = terminal.style_of("quoted").color, terminal.style_of("import os").color
        assert terminal.style_of("import this").color == terminal.style_of("class new").color == string != keyword

    on_screen(paused["run"], story, (150, 60))
