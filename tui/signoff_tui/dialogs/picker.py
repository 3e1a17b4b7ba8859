"""Choosing one thing or several from a list, which typing filters."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Input, Static

from signoff_tui.dialogs.dialog import Dialog
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import Key, key_line
from signoff_tui.widgets.line import Line
from signoff_tui.widgets.lines import Lines


class _Options(Lines, can_focus=False):
    has_cursor = marks_unfocused = True


class _Filter(Input):
    def __init__(self, *, leaves_space: bool) -> None:
        super().__init__(placeholder="type to filter")
        self._leaves_space = leaves_space

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return super().check_consume_key(key, character) and not (self._leaves_space and key == "space")


class PickerDialog(Dialog[list[int]]):
    """Gives the indexes of what was chosen."""

    DEFAULT_CSS = """
    PickerDialog > Vertical { width: 90%; max-width: 110; max-height: 90%; }
    PickerDialog _Options { height: 1fr; }
    PickerDialog Input, PickerDialog Input:focus { height: 1; padding: 0 1; border: none; background: $panel; }
    PickerDialog Static { height: 1; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "step(1)"),
        Binding("up", "step(-1)"),
        Binding("space,tab", "tick", priority=True),
        Binding("ctrl+a", "tick_all", priority=True),
    ]

    def __init__(self, heading: str, options: Sequence[str], *, several: bool = False) -> None:
        super().__init__()
        self._heading, self._options, self._several = heading, options, several
        self._ticked: set[int] = set()
        self._matching = list(range(len(options)))
        self._list = _Options()

    def compose(self) -> ComposeResult:
        ticking = [Key("space", "tick"), Key("ctrl+a", "tick all shown")] * self._several
        with Vertical(classes="pane") as frame:
            frame.border_title, frame.styles.height = Content(self._heading), max(8, 2 * len(self._options) + 4)
            yield _Filter(leaves_space=self._several)
            yield self._list
            yield Static(key_line([*ticking, Key("enter", "choose"), Key("esc", "cancel")]))

    def on_mount(self) -> None:
        self._draw()

    def _draw(self) -> None:
        boxes = (("[x] " if index in self._ticked else "[ ] ") * self._several for index in self._matching)
        rows = zip(self._matching, boxes, strict=True)
        self._list.replace(
            [Line(one_line(self._options[index], 300), "", box, "$primary", index) for index, box in rows]
        )

    @on(Input.Changed)
    def _filter(self, event: Input.Changed) -> None:
        words = event.value.lower().split()
        self._matching = [n for n, option in enumerate(self._options) if all(w in option.lower() for w in words)]
        self._draw()
        self._list.go_to(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._several or not action.startswith("tick")

    def action_step(self, step: int) -> None:
        self._list.action_step(step)

    def action_tick(self) -> None:
        if isinstance(index := self._list.target, int):
            self._ticked ^= {index}
            self._draw()

    def action_tick_all(self) -> None:
        shown = set(self._matching)
        self._ticked = self._ticked - shown if shown <= self._ticked else self._ticked | shown
        self._draw()

    @on(Lines.Opened)
    def _double_clicked(self) -> None:
        self.action_tick() if self._several else self._choose()

    @on(Input.Submitted)
    def _choose(self) -> None:
        if self._ticked:
            self.dismiss(sorted(self._ticked))
        elif self._several:
            self.notify("Tick at least one, with space.")
        elif isinstance(index := self._list.target, int):
            self.dismiss([index])
