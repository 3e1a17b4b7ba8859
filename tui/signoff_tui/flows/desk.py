"""What a flow works with: the run, what was on the screen when its key was pressed, and ways to ask the person."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.errors import SignoffError
from signoff_tui.keys.offers import Situation
from signoff_tui.text import one_line

if TYPE_CHECKING:
    from signoff_tui.screens.supervising import Supervising

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass
class Desk:
    screen: "Supervising"
    now: Situation
    shown: Request | None
    """The request that was on the screen, which is the only one that the flow can answer."""
    typed: list[str] = field(default_factory=list)
    """Prose that goes back into the steering box if the flow fails."""

    @property
    def state(self) -> RunState:
        return self.now.state

    @property
    def request(self) -> Request:
        assert self.shown
        return self.shown

    async def carry_out(self, flow: str) -> None:
        module, _, function = flow.partition(".")
        try:
            await getattr(import_module(f"signoff_tui.flows.{module}"), function)(self)
        except (SignoffError, OSError) as error:
            self.screen.notify(one_line(str(error), 600), severity="error", markup=False, timeout=12)
            self.screen.keep_as_draft("\n".join(self.typed))

    async def do(
        self, act: Callable[Concatenate[Run, _Arguments], _Result], *args: _Arguments.args, **named: _Arguments.kwargs
    ) -> _Result:
        """On another thread, with a Run of its own, so that the screen keeps drawing from a state that holds still."""
        result = await asyncio.to_thread(lambda: act(Run(self.state.id), *args, **named))
        self.typed.clear()
        return result

    async def ask(self, question: str, value: str = "") -> str | None:
        """None if the person cancels."""
        return await self.screen.ask(question, value)

    async def ask_for_words(self, question: str, *, may_be_empty: bool = False) -> str | None:
        while (words := await self.ask(question)) == "" and not may_be_empty:
            self.say("Type a few words, or press esc to cancel.")
        self.typed += [words] if words else []
        return words

    async def pick(self, title: str, options: Sequence[str]) -> int | None:
        from signoff_tui.dialogs.picker import PickerDialog

        picked = await self.screen.app.push_screen_wait(PickerDialog(title, options))
        return picked[0] if picked else None

    def say(self, text: str) -> None:
        self.screen.notify(one_line(text, 600), markup=False)
