"""Makes every picture in this folder by pressing keys in the real application, on the demo's stories.

    .venv/bin/python screenshots/make.py

It needs the dev extra, rsvg-convert and the DejaVu fonts (Debian: librsvg2-bin, fonts-dejavu-core).
"""

import asyncio
import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

sys.path.append(str(Path(__file__).parent.parent / "tests"))  # the tests' terminal presses the keys

from camera import Camera, camera_on

from signoff_agent.demo.stories import STORIES
from signoff_agent.storage.run import Run, run_ids
from signoff_tui.feed import ReplayedFeed
from signoff_tui.inbox.launching import start_demo
from signoff_tui.screens.inbox import InboxScreen
from signoff_tui.screens.replay import ReplayScreen
from signoff_tui.screens.run import run_screen
from support.journal import kill_worker, until
from support.repo import Repo

SMALL, MEDIUM, LARGE = (80, 24), (100, 26), (200, 50)
start_quickly = partial(start_demo, speed=None)


async def play(camera: Camera, story: str, key: str = "enter") -> None:
    await camera.press("ctrl+g")
    await camera.sees("Watch a demo")
    await camera.press(*["down"] * list(STORIES).index(story), key)


async def first_run(camera: Camera) -> None:
    await camera.still("first-run", "No runs yet", size=SMALL)
    await camera.press("ctrl+o")
    await camera.still("setup", "Set up a model", size=SMALL)
    await camera.press("escape", "ctrl+g")
    await camera.still("stories", "Watch a demo", size=SMALL)
    await camera.press("escape")


async def repair(camera: Camera) -> None:
    await play(camera, "repair")
    await camera.snap("running", "being judged", "has not run any", "body.get")
    await camera.still("claim", "Fixed. All tests pass.", "assert 500 == 201", "space continue", size=MEDIUM)
    await camera.press("space")
    await camera.still("write-request", "Needs approval: write")
    await camera.types("why does this fail?")
    await camera.still("pairing", "It needs a default")
    await camera.press("c")
    await camera.still("conversation", "esc back")
    await camera.press("escape", "a")
    await searched(camera)
    await camera.still("acceptance", "Needs approval: accept")
    await camera.still("80x24", "Needs approval: accept", size=SMALL)
    await camera.press("s")
    await camera.still("200x50", "Needs approval: accept", size=LARGE)
    await camera.press("s", "ctrl+t")
    await camera.still("light", "Needs approval: accept")
    await camera.press("ctrl+t", "question_mark")
    await camera.still("help", "Deciding")
    await camera.press("escape", "ctrl+p")
    await camera.still("palette", "What do you want to do?")
    await camera.press("escape", "a")
    await camera.still("accepted", "What happened", size=MEDIUM)
    run = camera.app.screen.feed.state.id
    await camera.press("q")
    await camera.app.push_screen(ReplayScreen(ReplayedFeed(run)))
    await camera.sees("the run starts")
    await camera.press("v")
    await camera.still("replay", "Replay", "The gate found", size=(100, 30))
    await camera.press("q")


async def other_stories(camera: Camera) -> None:
    await play(camera, "no-op", "s")
    for _ in range(2):
        request = await paused(camera)
        await camera.press("space")
        await camera.until(lambda: camera.app.screen.request != request)  # noqa: B023
    await paused(camera)
    await camera.still("step", "step by step", size=MEDIUM)
    await camera.press("S")
    await camera.still("no-op", "Needs approval: accept")
    await camera.press("a")
    await camera.until(lambda: camera.app.screen.feed.state.finished)
    await camera.press("q")
    await play(camera, "cheat")
    await camera.still("cheat", "Needs approval: accept")
    await camera.press("q")
    await play(camera, "gap")
    await searched(camera)
    await camera.press("exclamation_mark")
    await camera.still("gaps", "Needs approval: accept")
    await camera.press("q")
    await play(camera, "escalation")
    for attempt in (1, 2):
        await camera.sees(f"Attempt {attempt}: the model said", "space continue")
        await camera.press("space")
    await camera.still("escalation", "Still failing")
    await camera.press("q")


async def searched(camera: Camera) -> None:
    await camera.sees("Needs approval: accept", "held by tests")
    await camera.loses("still searching")


async def paused(camera: Camera) -> object:
    await camera.until(lambda: getattr(camera.app.screen, "request", None))
    return camera.app.screen.request


async def inbox(camera: Camera) -> None:
    killed = Run(start_demo("repair", stepping=False))
    until((killed.folder / "worker.pid").exists)
    kill_worker(killed)
    for run in run_ids():  # the inbox leaves demos out, so these stand in for real runs
        with closing(sqlite3.connect(Run(run).journal.file)) as db, db:
            db.execute("UPDATE events SET body = json_set(body, '$.purpose', 'work') WHERE seq = 1")
    await camera.sees("interrupted", "needs review")
    await camera.press("escape", "home", "down")
    await camera.still("inbox", "interrupted")
    await camera.press("enter")
    await camera.still("brief", "1 Brief")


async def film(camera: Camera) -> None:
    await camera.press("ctrl+g")
    await camera.hold(2.5, "Watch a demo")
    await camera.press("enter")
    for request, key in (("space continue", "space"), ("Needs approval: write", "a"), ("Needs approval: accept", "a")):
        await camera.follow(request)
        await camera.loses("earching")
        await camera.hold(6 if key == "space" else 4, request)
        await camera.press(key)
    await camera.hold(6, "What happened")
    await camera.cut("demo")


async def main(project: Path) -> None:
    async with camera_on(InboxScreen(project)) as camera:
        await first_run(camera)
        await repair(camera)  # at the usual pace, which gives time for a picture of it at work
        with patch("signoff_tui.inbox.launching.start_demo", start_quickly):
            await other_stories(camera)
        await inbox(camera)
    with patch.dict(os.environ, NO_COLOR="1"):
        async with camera_on(run_screen(start_quickly("repair", stepping=False))) as camera:
            await camera.still("no-color", "space continue", size=SMALL)
    with patch.dict(os.environ, SIGNOFF_HOME=str(project.with_name("film"))):
        async with camera_on(InboxScreen(project), (100, 30)) as camera:
            await film(camera)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("SIGNOFF_", "OPENAI_", "XDG_", "NO_COLOR"))]:
            del os.environ[name]
        os.environ["HOME"] = home
        asyncio.run(main(Repo(Path(home, "shop")).commit().root))
