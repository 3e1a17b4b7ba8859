"""Tells a shortcut from the first letter of a sentence, so that typing outside the box never decides anything.

A letter is held for a moment. If no other follows, its binding runs; otherwise both go into the steering box.
"""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial

from textual import events
from textual.binding import ActiveBinding
from textual.screen import Screen
from textual.timer import Timer

from signoff_tui.actions.table import LONG_PAUSE, SHORT_PAUSE, Action, action_of
from signoff_tui.controls.bottom_panel import BottomPanel
from signoff_tui.widgets.text_box import TextBox

_MOVES = "jknN"
_NEVER_HELD = "jknNGzl"
"""Letters that only move the view, and so are never held."""
_IDLE_SECONDS = 0.25
_Press = Callable[[], Awaitable[object]]


@dataclass
class RecentKeys:
    """The characters that were typed in one go."""

    text: str = ""
    last: float = -LONG_PAUSE

    def recent(self, now: float) -> str:
        return self.text if now - self.last < LONG_PAUSE else ""

    def add(self, character: str, now: float) -> None:
        self.text, self.last = self.recent(now) + character, now

    def clear(self) -> None:
        self.text = ""

    def follows_a_letter(self, now: float) -> bool:
        return any(character.isalpha() for character in self.words(now))

    def words(self, now: float) -> str:
        """The text for the steering box, without the movement keys, such as `jjj`, that came before it."""
        text = self.recent(now)
        rest = text.lstrip(_MOVES)
        return rest if len(text) - len(rest) > 1 else text


class Keyboard:
    def __init__(
        self, screen: Screen[None], panel: BottomPanel, prepare: Callable[[Action], _Press], redraw: Callable[[], None]
    ) -> None:
        self._screen, self._panel, self._prepare, self._redraw = screen, panel, prepare, redraw
        self.recent_keys = RecentKeys()
        self.armed: Action | None = None
        """What the held key will do, if it decides something."""
        self._last_key = -_IDLE_SECONDS
        self._listed: tuple[object, Mapping[str, ActiveBinding]] | None = None
        self._held: tuple[Timer, _Press] | None = None

    @property
    def is_idle(self) -> bool:
        return time.monotonic() - self._last_key > _IDLE_SECONDS

    @property
    def _bindings(self) -> Mapping[str, ActiveBinding]:
        """Cached until the focus moves, because Textual takes longer to list them than to draw a line."""
        if not self._listed or self._listed[0] is not self._screen.focused:
            self._listed = self._screen.focused, self._screen.active_bindings
        return self._listed[1]

    @property
    def is_holding(self) -> bool:
        return self._held is not None

    async def takes(self, event: events.Key | events.Paste) -> bool:
        """True if the input was handled. Doing that here, in order, keeps it from a widget that has lost the focus."""
        screen, self._last_key = self._screen, time.monotonic()
        await self._panel.add_boxes()
        if isinstance(event, events.Paste):
            return not isinstance(screen.focused, TextBox) and self._write(event.text, event.time)
        character = event.character if event.is_printable else None
        if isinstance(screen.focused, TextBox):
            self.recent_keys.clear()
            return False
        if self._held:
            if character:
                return self._write(character, event.time)
            if self.armed and event.key == "enter":  # people press it after a letter out of habit; it must not cancel
                return True
            was_armed, press = self.armed, self._release()
            self.recent_keys.clear()
            if was_armed or event.key in ("escape", "backspace"):
                return True
            await press()
            screen.app.post_message(event)  # to whatever the held key has opened
            return True
        active = self._bindings.get(event.key)
        if not character:
            self.recent_keys.clear()
            return bool(active and await screen.app.run_action(active.binding.action, active.node))
        action = action_of(active.binding) if active else None
        is_risky = action is not None and action.pause != SHORT_PAUSE
        is_prose = not active or (is_risky and self.recent_keys.follows_a_letter(event.time))
        if self._panel.steers and (is_prose or (character == " " and self.recent_keys.recent(event.time))):
            return self._write(character, event.time)
        if not active:
            return False
        press = self._prepare(action) if action else partial(screen.app.run_action, active.binding.action, active.node)
        if character.isalnum():
            self.recent_keys.add(character, event.time)
        else:
            self.recent_keys.clear()
        if self._panel.steers and character.isalpha() and character not in _NEVER_HELD:
            self._hold(action, press)
        else:
            await press()
        return True

    def start_typing(self, text: str = "") -> None:
        if self._panel.steers:
            box = self._panel.question.box if self._panel.question.is_open else self._panel.box
            box.move_cursor(box.document.end)
            box.add(text if box.text else text.lstrip(" "))
            self._screen.set_focus(box)

    def _write(self, text: str, now: float) -> bool:
        if self._held:
            self._release()
        self.start_typing(self.recent_keys.words(now) + text)
        self.recent_keys.clear()
        return True

    def _hold(self, action: Action | None, press: _Press) -> None:
        screen = self._screen
        is_long = action is not None and action.pause == LONG_PAUSE

        async def if_still_held() -> None:
            if self._held and self._held[1] is press:
                self.recent_keys.clear()
                await self._release()()

        # call_later goes through the app's queue, so a key that was typed before the timer fired is handled first.
        timer = screen.set_timer(LONG_PAUSE if is_long else SHORT_PAUSE, lambda: screen.app.call_later(if_still_held))
        self._held, self.armed = (timer, press), action if is_long else None
        if self.armed:
            self._redraw()

    def _release(self) -> _Press:
        """Lets go of the held key, and returns what pressing it does."""
        assert self._held
        (timer, press), was_armed = self._held, self.armed
        timer.stop()
        self._held = self.armed = None
        if was_armed:
            self._redraw()
        return press
