"""Where each key on a run's screen goes: to a binding, to a binding once it proves to stand alone, or to the draft."""

import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.binding import ActiveBinding
from textual.timer import Timer

from signoff_tui.keys.actions import Action, action_of
from signoff_tui.keys.stray import FIRM, LIGHT, Burst
from signoff_tui.widgets.box import Box

if TYPE_CHECKING:
    from signoff_tui.screens.supervising import Supervising

_AT_ONCE = "jknNGzl"
"""Letters that only move the view."""
_REST_SECONDS = 0.25


class Keyboard:
    def __init__(self, screen: "Supervising") -> None:
        self._screen = screen
        self.burst = Burst()
        self.armed: Action | None = None
        """What the held key will do, if it decides something."""
        self._last_key = -_REST_SECONDS
        self._listed: tuple[object, Mapping[str, ActiveBinding]] | None = None
        self._held: tuple[Timer, Callable[[], Awaitable[object]]] | None = None

    @property
    def is_at_rest(self) -> bool:
        return time.monotonic() - self._last_key > _REST_SECONDS

    @property
    def _bindings(self) -> Mapping[str, ActiveBinding]:
        """Textual takes longer to list them than to draw a line."""
        if not self._listed or self._listed[0] is not self._screen.focused:
            self._listed = self._screen.focused, self._screen.active_bindings
        return self._listed[1]

    @property
    def is_holding(self) -> bool:
        return self._held is not None

    async def takes(self, event: events.Key | events.Paste) -> bool:
        """Keys are dealt with here in the order typed, so that none reaches a widget that has just lost the focus."""
        screen, self._last_key = self._screen, time.monotonic()
        await screen.controls.add_boxes()
        if isinstance(event, events.Paste):
            return not isinstance(screen.focused, Box) and self._write(event.text, event.time)
        character = event.character if event.is_printable else None
        if isinstance(screen.focused, Box):
            self.burst.clear()
            return False
        if self._held:
            if character:
                return self._write(character, event.time)
            if self.armed and event.key == "enter":  # a habit from other programs
                return True
            was_armed, press = self.armed, self.release()
            self.burst.clear()
            if was_armed or event.key in ("escape", "backspace"):
                return True
            await press()
            screen.app.post_message(event)  # to whatever the held key has opened
            return True
        active = self._bindings.get(event.key)
        if not character:
            self.burst.clear()
            return bool(active and await screen.app.run_action(active.binding.action, active.node))
        action = action_of(active.binding) if active else None
        is_risky = action is not None and action.pause != LIGHT
        is_prose = not active or (is_risky and self.burst.follows_a_letter(event.time))
        if screen.feed.run and (is_prose or (character == " " and self.burst.recent(event.time))):
            return self._write(character, event.time)
        if not active:
            return False
        press = (
            screen.pressing(action) if action else partial(screen.app.run_action, active.binding.action, active.node)
        )
        if character.isalnum():
            self.burst.add(character, event.time)
        else:
            self.burst.clear()
        if screen.feed.run and character.isalpha() and character not in _AT_ONCE:
            self._hold(action, press)
        else:
            await press()
        return True

    def _write(self, text: str, now: float) -> bool:
        if self._held:
            self.release()
        self._screen.start_typing(self.burst.words(now) + text)
        self.burst.clear()
        return True

    def _hold(self, action: Action | None, press: Callable[[], Awaitable[object]]) -> None:
        screen = self._screen
        is_firm = action is not None and action.pause == FIRM

        async def if_still_held() -> None:
            if self._held and self._held[1] is press:
                self.burst.clear()
                await self.release()()

        # Through the app's own queue, behind any key that was typed in time but is not yet dealt with.
        timer = screen.set_timer(FIRM if is_firm else LIGHT, lambda: screen.app.call_later(if_still_held))
        self._held, self.armed = (timer, press), action if is_firm else None
        if self.armed:
            screen.draw_controls()

    def release(self) -> Callable[[], Awaitable[object]]:
        """Lets go of the held key, and returns what pressing it does."""
        assert self._held
        (timer, press), was_armed = self._held, self.armed
        timer.stop()
        self._held = self.armed = None
        if was_armed:
            self._screen.draw_controls()
        return press
