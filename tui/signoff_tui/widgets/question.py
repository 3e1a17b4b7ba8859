"""A question that takes a typed answer."""

import asyncio

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from signoff_tui.text import one_line
from signoff_tui.widgets.text_box import TextBox


class Question(Widget):
    """It takes the focus only when a person's key asks for it."""

    def __init__(self) -> None:
        super().__init__()
        self.box, self._question = TextBox(id="answer"), Static()
        self._answer: asyncio.Future[str | None] | None = None
        self._came_from: Widget | None = None
        self.display = False

    def compose(self) -> ComposeResult:
        yield self._question
        yield self.box

    @property
    def is_open(self) -> bool:
        return self._answer is not None

    def ask(self, question: str, value: str = "") -> "asyncio.Future[str | None]":
        """The answer is None if they cancel."""
        self.close()
        self._question.update(Content.styled(one_line(question), "bold $warning"))
        self._answer, self._came_from = asyncio.get_running_loop().create_future(), self.screen.focused
        self.display = True
        self.box.put(value)
        self.screen.set_focus(self.box)
        return self._answer

    def close(self, answer: str | None = None) -> None:
        if self._answer:
            if not self._answer.done():
                self._answer.set_result(answer)
            self.screen.set_focus(self._came_from)
            self._answer, self.display = None, False

    @on(TextBox.Sent)
    def _sent(self, event: TextBox.Sent) -> None:
        event.stop()
        self.close(event.text)
