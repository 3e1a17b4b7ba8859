"""Drives the real application with key presses, and reads what it draws."""

import asyncio
import os
import time
from multiprocessing import resource_tracker
from unittest.mock import patch

from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from signoff_tui.actions.table import action_of
from signoff_tui.app import SignoffApp
from signoff_tui.feed import LiveFeed
from signoff_tui.screens.base_run import BaseRunScreen
from signoff_tui.screens.run import RunScreen
from signoff_tui.widgets.text_box import TextBox
from support.launcher import start_worker


class Terminal:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def strips(self):
        # Without this, reading a dialog before Textual has painted it would leave its background blank for good.
        visible_screen_stack.set(self.app._background_screens)
        return self.app.screen._compositor.render_strips()

    @property
    def rows(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.rows)

    async def until(self, condition, what="the condition"):
        deadline = time.monotonic() + int(os.environ.get("SCREEN_PATIENCE", 90))
        while not condition():
            assert time.monotonic() < deadline, f"never saw {what} in:\n{self.text}"
            await asyncio.sleep(0.03)

    def pane(self, name):
        """What one widget shows, with its border."""
        x, y, width, height = self.app.screen.query_one(f"#{name}").region
        return "\n".join(strip.crop(x, x + width).text for strip in self.strips[y : y + height])

    def style_of(self, words):
        strip = next(strip for strip in self.strips if words in strip.text)
        at = strip.text.index(words)
        return next(iter(strip.crop(at, at + 1))).style

    async def sees_in(self, name, *words):
        await self.until(lambda: all(word in self.pane(name) for word in words), f"{words} in {name}")

    async def pastes(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def sees(self, *words):
        await self.until(lambda: all(word in self.text for word in words), words)

    async def loses(self, words):
        await self.until(lambda: words not in self.text, f"the end of {words!r}")

    def _is_ready_for(self, key):
        screen = self.app.screen
        if not isinstance(screen, BaseRunScreen) or isinstance(screen.focused, TextBox):
            return True
        if action := (active := screen.active_bindings.get(key)) and action_of(active.binding):
            return not (screen.flows.is_busy or action.why_not(screen.situation))
        return not (screen.flows.is_busy and key == "escape")

    async def press(self, *keys):
        """Each key once the screen offers its action. A request's words can show elsewhere before it is made."""
        for key in keys:
            await self.until(lambda: self._is_ready_for(key), f"an offer of {key!r}")  # noqa: B023
            await self.tries(key)

    async def tries(self, key):
        """On its own, as a person presses a key that they mean, and at once, though it may be refused."""
        keyboard = getattr(self.app.screen, "keyboard", None)
        if keyboard:
            keyboard.recent_keys.clear()  # in place of a pause before it
        await self.pilot.press(key)
        await self.until(lambda: not (keyboard and keyboard.is_holding))
        await self.pilot.pause()

    async def writes(self, text):
        """In one go, as a person types prose."""
        for character in text:
            self.app.post_message(events.Key("enter" if character == "\n" else _character_to_key(character), character))
        await self.pilot.pause()

    async def types(self, line):
        await self.writes(f"{line}\n")

    async def answers(self, question, line):
        await self.sees(question)
        await self.pilot.press("ctrl+u")
        await self.types(line)

    async def commands(self, words):
        """In the open palette."""
        await self.sees("show the keys")
        await self.writes(words)
        await self.until(lambda: "show the keys" not in self.text and self.text.count(words) > 1, words)
        await self.pilot.press("enter")

    async def clicks(self, words, times=1):
        await self.sees(words)
        y, row = next((y, row) for y, row in enumerate(self.rows) if words in row)
        await self.pilot.click(offset=(row.index(words), y), times=times)


def on_screen(run, story, size=(150, 40)):
    """`run` is a run's id, or a screen."""

    async def play():
        first = RunScreen(LiveFeed(run)) if isinstance(run, str) else run
        async with SignoffApp(first).run_test(size=size, notifications=True) as pilot:
            await story(Terminal(pilot))

    resource_tracker.ensure_running()  # it cannot be started while the application holds stderr
    with patch("signoff_agent.launch.start_worker", start_worker):
        asyncio.run(play())
