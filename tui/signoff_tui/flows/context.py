"""What a flow works with: the run, what was on the screen when its key was pressed, and ways to ask the person."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from textual.app import App

from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_tui.actions.availability import Situation
from signoff_tui.controls.bottom_panel import BottomPanel
from signoff_tui.dialogs.picker import PickerDialog
from signoff_tui.feed import Feed
from signoff_tui.panes.diff.pane import DiffPane
from signoff_tui.text import one_line

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class FlowScreen(Protocol):
    """What a flow needs of the screen that started it."""

    feed: Feed
    panel: BottomPanel
    diff: DiffPane

    def look_at_present(self) -> None: ...

    def switch_to(self, run: str) -> None: ...


@dataclass
class FlowContext:
    screen: FlowScreen
    now: Situation
    shown: Request | None
    """The request that was on the screen, which is the only one that the flow can answer."""
    typed: list[str] = field(default_factory=list)
    """What the person has typed. It goes back into the steering box if the flow fails."""

    @property
    def app(self) -> App[object]:
        return self.screen.panel.app

    @property
    def state(self) -> RunState:
        return self.now.state

    @property
    def request(self) -> Request:
        assert self.shown
        return self.shown

    async def do(
        self, act: Callable[Concatenate[Run, _Arguments], _Result], *args: _Arguments.args, **named: _Arguments.kwargs
    ) -> _Result:
        """Calls `act` on another thread with a Run of its own, so the state that the screen draws is not changed."""
        result = await asyncio.to_thread(lambda: act(Run(self.state.id), *args, **named))
        self.typed.clear()
        return result

    async def ask(self, question: str, value: str = "") -> str | None:
        """None if the person cancels."""
        return await self.screen.panel.question.ask(question, value)

    async def ask_for_words(self, question: str, *, may_be_empty: bool = False) -> str | None:
        while (words := await self.ask(question)) == "" and not may_be_empty:
            self.say("Type a few words, or press esc to cancel.")
        self.typed += [words] if words else []
        return words

    async def pick(self, title: str, options: Sequence[str]) -> int | None:
        picked = await self.app.push_screen_wait(PickerDialog(title, options))
        return picked[0] if picked else None

    def say(self, text: str) -> None:
        self.app.notify(one_line(text, 600), markup=False)


Flow = Callable[[FlowContext], Awaitable[None]]
