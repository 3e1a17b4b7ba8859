"""The inbox, by key presses: what it lists, how it keeps up, and what it starts."""

import os
import pty
import select
import shutil
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest
from textual import events

from signoff_agent.journal.events import RunStopped
from signoff_agent.storage.run import run_ids
from signoff_tui.screens.inbox import InboxScreen
from support.handoff import sample
from support.journal import kill_worker, only_run
from support.repo import FIXED, SIGNOFF
from support.screen import on_screen
from support.server import Waits, done, fix
from support.stored import store_run

TASKS = ("the old one waits", "its worker died", "stopped on purpose", "done just now")


@pytest.fixture
def stored():
    return [
        store_run("0000aaaa", task=TASKS[0], repository="/src/shop", days_ago=2.1),
        store_run("0000bbbb", task=TASKS[1], repository="/src/blog", status="interrupted", days_ago=3.1),
        store_run("0000cccc", task=TASKS[2], repository="/src/shop", status="cancelled", days_ago=1.1),
        store_run("0000dddd", task=TASKS[3], repository="/src/blog", status="rejected"),
    ]


def inbox(folder, story, size=(80, 24)):
    on_screen(InboxScreen(Path(folder)), story, size)


async def lists(terminal, *numbers):
    """Exactly these of the tasks, in this order."""
    wanted = [TASKS[number] for number in numbers]
    await terminal.until(
        lambda: sorted((task for task in TASKS if task in terminal.text), key=terminal.text.index) == wanted, wanted
    )


def row(terminal, words):
    lines = terminal.text.split("\n")
    first = next(number for number, line in enumerate(lines) if words in line)
    return " ".join(" ".join(lines[first : first + 2]).split())


def test_runs_that_need_a_person_come_first_and_can_be_filtered_and_searched(stored, tmp_path):
    async def story(terminal):
        await terminal.sees("2 runs need you", "All 4", "Needs you 2", "Stopped 1", "Done 1")
        await lists(terminal, 0, 1, 2, 3)
        for words in ("needs approval", "verified", " 2d ", "shop", "$0.00", "verified: tests/"):
            assert words in row(terminal, TASKS[0])
        assert "interrupted" in row(terminal, TASKS[1])
        await terminal.press("f")
        await lists(terminal, 0, 1)
        await terminal.clicks("Done 1")
        await lists(terminal, 3)
        await terminal.press("escape", "o")
        await lists(terminal, 0, 2)
        await terminal.press("o")
        await terminal.types("/Blog interrupted")  # in one go: no letter of it is taken for a key
        await lists(terminal, 1)
        await terminal.sees("2 runs need you", "r resume")
        await terminal.types("/ nonsense")
        await terminal.sees("No run matches")
        await terminal.press("escape")
        await lists(terminal, 0, 1, 2, 3)

    inbox(tmp_path, story)


def test_the_list_follows_the_disk_and_the_cursor_keeps_to_its_run(stored, tmp_path):
    async def story(terminal):
        rings = []
        terminal.app.bell = lambda: rings.append(1)
        await terminal.press("down")
        with stored[1].take_lock():
            await terminal.sees("Running 1", "1 run needs you")
        assert not rings
        await terminal.sees("Running 0", "2 runs need you")
        assert rings
        stored[0].record([RunStopped("rejected", "from another terminal")])
        shutil.rmtree(stored[2].folder)
        await lists(terminal, 1, 0, 3)
        assert "▌" in row(terminal, TASKS[1])
        stored[3].journal.file.write_bytes(b"no journal")
        await terminal.sees("1 run cannot be read", "All 2")

    inbox(tmp_path, story)


def test_help_and_the_palette_say_what_can_be_done_now(stored, tmp_path):
    async def story(terminal):
        await terminal.press("n")
        await terminal.sees("A task needs a repository")
        await terminal.press("question_mark")
        await terminal.sees("Not now", "replay the run")
        assert "resume the run" in terminal.text.partition("Not now")[2]
        await terminal.press("escape", "down", "question_mark")
        await terminal.sees("Not now")
        assert "resume the run" in terminal.text.partition("Not now")[0]
        await terminal.press("escape", "ctrl+p")
        await terminal.commands("next group")
        await terminal.loses("filter: next group")
        await lists(terminal, 0, 1)

    inbox(tmp_path, story)


@pytest.mark.thorough
@pytest.mark.parametrize("size", [(80, 24), (120, 40), (200, 50)])
def test_outside_text_stays_text_and_the_last_of_many_runs_is_reached(tmp_path, size):
    for number in range(40):
        store_run(f"{number:08x}", task=f"task {number}.", days_ago=number)
    store_run("0000ffff", task="list[int] [/] \x1b[31m\u202e", repository="/src/[b]x", days_ago=400)

    async def story(terminal):
        await terminal.sees("task 0.", "? help")
        await terminal.press("end")
        await terminal.sees("list[int] [/] ␛[31m<U+202E>", "[b]x", " 1y ")
        assert ("Run 0000ffff" in terminal.text) == (size != (80, 24))
        await terminal.press("o")
        await terminal.sees("Runs in [b]x", "All 1 ")

    inbox(tmp_path, story, size)


@pytest.mark.thorough
def test_a_task_from_the_box_is_repaired_and_accepted(repo, model):
    model.says(fix(), done())

    async def story(terminal):
        await terminal.sees("New task in my répo", "test-model", "No runs yet")
        await terminal.press("question_mark")
        await terminal.sees("show the keys")
        await terminal.press("escape", "enter")
        await terminal.sees("Press enter again")
        terminal.app.post_message(events.Paste("\x1b[31mTraceback:\x1b[0m\r\n  add(2, 3)\r\n"))
        await terminal.sees("add(2, 3)")
        assert not run_ids()
        await terminal.writes("why?\n\n")
        await terminal.sees("a fix all of them")
        await terminal.press("a")
        await terminal.sees("Needs approval: accept")
        await terminal.press("a")
        await terminal.until(lambda: only_run().status() == "verified_success")
        await terminal.press("q")
        await terminal.sees("Nothing needs you", "✓ accepted", "Say what is wrong")

    inbox(repo.root, story)
    assert only_run().state.started.task.splitlines() == ["Traceback:", "  add(2, 3)", "why?"]
    assert repo.read("calc.py") == FIXED


@pytest.mark.thorough
def test_a_task_that_cannot_start_is_kept(repo, model):
    repo.write({"signoff.yaml": "alowed_paths: []\n"})

    async def story(terminal):
        await terminal.types("add subtracts")
        await terminal.sees("✗", "alowed_paths", "add subtracts")

    inbox(repo.root, story)
    assert not run_ids()


@pytest.mark.thorough
def test_a_killed_worker_shows_as_interrupted_and_is_resumed(repo, model, tmp_path):
    model.says(held := Waits(), fix(), done())

    async def start(terminal):
        await terminal.types("add subtracts")
        await terminal.sees("a fix all of them")
        await terminal.press("a")
        await terminal.until(held.arrived.is_set)

    async def watch(terminal):
        await terminal.sees("◐ running", "Nothing needs you")
        kill_worker(only_run())
        await terminal.sees("! interrupted", "1 run needs you")
        await terminal.press("r")
        await terminal.sees("● needs approval")
        await terminal.clicks("add subtracts", times=2)
        await terminal.sees("Needs approval: accept")

    inbox(repo.root, start)
    inbox(tmp_path, watch)
    held.release.set()


@pytest.mark.thorough
def test_the_installed_command_opens_the_inbox_in_a_terminal(stored, repo):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 80))
    with subprocess.Popen([SIGNOFF], cwd=repo.root, stdin=theirs, stdout=theirs, stderr=theirs) as command:
        os.close(theirs)
        seen = b""
        while not all(words.encode() in seen for words in ("New task in", "No model is set", *TASKS)):
            if not select.select([ours], [], [], 90)[0]:
                command.kill()
            seen += os.read(ours, 1 << 16)
        os.write(ours, b"\x03")
        with suppress(OSError):  # the terminal's end
            while os.read(ours, 1 << 16):
                pass
    os.close(ours)
    assert command.returncode == 0


@pytest.mark.thorough
def test_an_imports_verdict_is_not_shown_as_this_machines(repo):
    sample(repo)

    async def story(terminal):
        await terminal.sees("▲ needs review")
        assert "imported" in row(terminal, "▲ needs review")

    inbox(repo.root, story)


def test_in_a_pipe_there_is_help_or_a_reason(empty):
    assert "usage: signoff" in empty.signoff().out
    refused = empty.signoff("inbox")
    assert (refused.code, "signoff list" in refused.err) == (2, True)
