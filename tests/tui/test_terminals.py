"""The screen in terminals as they really are: small, resized, colourless, flooded, or with no clipboard."""

import re
import tracemalloc
from pathlib import Path

import pytest

from signoff_tui.panes.checks.log import LogFile
from support.journal import only_run
from support.repo import BUGGY, FIXED, TESTS, finish
from support.screen import on_screen
from support.server import Waits, done, edit, fix, write
from support.terminal import attached

TRACEBACK = "\n".join(f'  File "a.py", line {n}, in approve' for n in range(40))
# The second half is printed once the test has made the file that the check waits for.
FLOOD = """
import os, time
print(*(f"line {n}" for n in range(500_000)), sep="\\n", flush=True)
while not os.path.exists(os.environ["GO"]):
    time.sleep(0.05)
print("x" * 2**20)
print(*(f"line {n}" for n in range(500_000, 1_000_000)), sep="\\n", flush=True)
time.sleep(200)
"""


def test_a_log_of_a_million_lines_stays_on_disk(tmp_path):
    rows = [b"line %d" % n for n in range(1_000_000)]
    rows[400_000] = b"x" * 2**20
    (tmp_path / "log").write_bytes(b"\n".join(rows))
    log = LogFile(tmp_path / "log")
    tracemalloc.start()
    try:
        while log.catch_up():
            pass
        found = [log[n].plain for n in (0, 399_999, 400_001, 999_999)]
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    assert (len(log), found) == (1_000_000, ["line 0", "line 399999", "line 400001", "line 999999"])
    assert log[400_000].plain.endswith("the rest of this line)")


@pytest.mark.thorough
def test_the_position_holds_and_keys_answer_while_a_check_floods(repo, model, tmp_path):
    repo.commit({"flood.py": FLOOD})
    env = {"SIGNOFF_SANDBOX": "off", "GO": str(tmp_path / "go")}
    process = repo.start("run", "--check", "flood=python flood.py", "--grant", "env:GO", env=env)

    async def story(terminal):
        await terminal.sees("line 499999")
        await terminal.clicks("line 499999")
        await terminal.press("pageup")
        await terminal.sees("paused, G follows")
        held = re.findall(r"line \d+", terminal.pane("check-log"))
        (tmp_path / "go").touch()
        await terminal.until(lambda: len(terminal.app.screen.checks.output.lines) == 1_000_001)
        assert re.findall(r"line \d+", terminal.pane("check-log")) == held
        await terminal.press("G")
        await terminal.sees("line 999999")
        await terminal.press("/")
        await terminal.answers("Search for", "line 500000")
        await terminal.sees("line 500000", "rest of this line")
        await terminal.press("ctrl+x")
        await terminal.sees("Stopped")

    on_screen(only_run().id, story)
    assert finish(process).code == 130
    (log,) = (check.started.log for check in only_run().state.work.checks if check.started.name == "flood")
    assert Path(log).read_text().count("\n") == 1_000_001


def test_a_paste_and_stray_keys_decide_nothing_and_the_draft_outlives_the_screen(repo, model):
    model.says(write("uv.lock", "x"))
    run = repo.run()["run"]

    async def paste(terminal):
        await terminal.sees("a approve")
        await terminal.press("enter")
        await terminal.tries("space")
        await terminal.writes("a real ")
        await terminal.pastes(TRACEBACK.replace("\n", "\r\n"))
        await terminal.sees("line 39", "a approve")

    async def come_back(terminal):
        await terminal.sees("line 39")
        assert terminal.app.screen.panel.box.text == f"a real {TRACEBACK}"

    on_screen(run, paste, (80, 24))
    on_screen(run, come_back)
    assert (only_run().state.requests.decisions, only_run().state.steering.notes) == ({}, [])


@pytest.mark.thorough
def test_resizing_and_the_light_theme_keep_the_status_and_the_keys_in_sight(repo, model):
    repo.commit({"test_calc.py": TESTS})
    model.says(held := Waits([fix(), done()]))
    process = repo.start("run")
    needed = ("attempt 1/3", "1 Plan", "✓ verified", "return a + b", "a accept and apply", "r reject and end", "? help")

    async def story(terminal):
        await terminal.sees("waiting for test-model")
        await terminal.pilot.resize_terminal(80, 24)
        held.release.set()
        for size in ((80, 24), (200, 50), (120, 40), (80, 24)):
            await terminal.pilot.resize_terminal(*size)
            await terminal.sees(*needed)
            await terminal.sees_in("checks", "verified", "pytest")
        await terminal.press("z")
        await terminal.loses("1 Plan")
        await terminal.sees("attempt 1/3", "a accept and apply")
        assert sum(terminal.style_of("def add").bgcolor.triplet) < 200
        await terminal.press("ctrl+t")
        await terminal.until(lambda: sum(terminal.style_of("def add").bgcolor.triplet) > 600)
        assert terminal.style_of("def add").color != terminal.style_of("(a, b)").color

    async def it_is_remembered(terminal):
        await terminal.sees("def add")
        assert sum(terminal.style_of("def add").bgcolor.triplet) > 600

    on_screen(only_run().id, story)
    on_screen(only_run().id, it_is_remembered)
    assert finish(process).code == 3


@pytest.mark.thorough
def test_copying_without_a_clipboard_says_so_and_offers_a_file(repo, model, monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "yes")
    model.says([fix(), done()])

    async def story(terminal):
        await terminal.sees("return a + b")
        await terminal.press("y")
        await terminal.sees("may not have", "Y saves it to a file")
        assert "Copied" not in terminal.text
        await terminal.press("Y")
        await terminal.answers("Save to a file", str(tmp_path / "saved"))
        await terminal.sees("Saved to")

    on_screen(repo.run()["run"], story)
    assert "+    return a + b" in (tmp_path / "saved").read_text()


@pytest.mark.thorough
def test_the_persons_own_editor_fails_once_and_then_edits_in_256_colours(repo, model, tmp_path):
    model.says([fix(), done()])
    script = 'sed -i "s/a + b/b + a/" "$1"\n[ -e "$0.ran" ] || { touch "$0.ran"; exit 1; }\n'
    (tmp_path / "editor").write_text(script)
    with attached(repo.run()["run"], EDITOR=f"sh {tmp_path}/editor") as terminal:
        terminal.sees("accept and apply")
        terminal.press("e")
        terminal.sees("cancelled.")
        assert not only_run().state.requests.decisions
        terminal.press("e")
        terminal.sees("Accepted")
    assert repo.read("calc.py") == FIXED.replace("a + b", "b + a")
    assert (b"38;5;" in terminal.drawn, b"38;2;" in terminal.drawn) == (True, False)


def test_without_colour_not_even_a_widget_that_others_cover_has_any(repo, model, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    model.says(write("uv.lock", "x"))

    async def story(terminal):
        await terminal.sees("a approve", "type to ask")
        widgets = [terminal.app.screen, *terminal.app.screen.query("*")]
        strips = [strip for widget in widgets for strip in widget.render_lines(widget.outer_size.region)]
        styles = {segment.style for strip in strips for segment in strip if segment.style}
        assert {colour.name for style in styles for colour in (style.color, style.bgcolor) if colour} == {"default"}

    on_screen(repo.run()["run"], story)


@pytest.mark.thorough
def test_a_shell_takes_over_without_colour_and_the_bell_and_title_call_the_person_back(repo, model, tmp_path):
    model.says([edit("a - b", "a * b"), done()])
    (shell := tmp_path / "shell").write_text("#!/bin/sh\nsed -i 's/[*]/+/' calc.py\n")
    shell.chmod(0o755)
    with attached(repo.run("--attempts", "1")["run"], SHELL=str(shell), NO_COLOR="1") as terminal:
        terminal.sees("\x1b]2;Needs review - my répo - Signoff")
        terminal.press("O")
        terminal.sees("Hand the workspace back")
        assert terminal.bells == 0
        terminal.press("\r")
        terminal.sees("\x1b]2;Needs approval")
        terminal.sees("accept and apply")
        assert terminal.bells == 1
    assert (only_run().state.work.is_verified, repo.read("calc.py")) == (True, BUGGY)
    assert not re.search(rb"\x1b\[[\d;]*[34]8;[25];", terminal.drawn)


@pytest.mark.thorough
def test_the_persons_own_editor_takes_over_on_the_file_under_the_cursor(repo, model):
    model.says([edit("a - b", "a * b"), done()])
    with attached(repo.run("--attempts", "1")["run"], EDITOR="sed -i 's/[*]/+/'") as terminal:
        terminal.sees("1 Brief")
        terminal.press("B")
        terminal.sees("drop hunk")
        terminal.press("o")
        terminal.sees("Hand the workspace back")
        terminal.press("\r")
        terminal.sees("accept and apply")
    assert (only_run().state.work.is_verified, repo.read("calc.py")) == (True, BUGGY)
