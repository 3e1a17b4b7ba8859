"""Runs the flow of the action that a person chose, and tells them if it is unavailable or fails."""

from collections.abc import Awaitable, Callable
from threading import Thread

from textual.widget import Widget
from textual.worker import Worker

from signoff_checks.errors import SignoffError
from signoff_tui.actions.table import Action, Deciding
from signoff_tui.flows.context import Flow, FlowContext
from signoff_tui.text import one_line


class FlowRunner:
    def __init__(self, owner: Widget, context: Callable[[], FlowContext], after_each: Callable[[], None]) -> None:
        self._owner, self._context, self._after_each = owner, context, after_each
        self._worker: Worker[None] | None = None

    @property
    def is_busy(self) -> bool:
        """One action runs at a time. Sending a note does not wait for it."""
        return self._worker is not None and not self._worker.is_finished

    def preload(self) -> None:
        """Imports the flows in the background, so that the first action does not wait for that."""
        Thread(target=_flow_of, args=[Deciding.APPROVE]).start()

    def prepare(self, action: Action) -> Callable[[], Awaitable[None]]:
        """A function that starts the action. It applies to what is on the screen now, even if it is called later."""
        context = self._context()
        why_not = action.why_not(context.now)

        async def start() -> None:
            refusal = why_not or "Another action is under way" * self.is_busy
            if not refusal:
                self._worker = self._owner.run_worker(self._run(_flow_of(action), context))
            elif action is not Deciding.STEP:
                self._owner.notify(f"{one_line(refusal)}.", severity="warning", markup=False, timeout=4)

        return start

    def send(self, text: str) -> None:
        from signoff_tui.flows.steer import send  # the first paint must not wait for pydantic

        context = self._context()
        context.typed.append(text)
        self._owner.run_worker(self._run(send, context))

    async def _run(self, flow: Flow, context: FlowContext) -> None:
        try:
            await flow(context)
        except (SignoffError, OSError) as error:
            self._owner.notify(one_line(str(error), 600), severity="error", markup=False, timeout=12)
            context.screen.panel.keep_as_draft("\n".join(context.typed))
        self._after_each()


def _flow_of(action: Action) -> Flow:
    from signoff_tui.flows.table import FLOWS  # the first paint must not wait for pydantic

    return FLOWS[action]
