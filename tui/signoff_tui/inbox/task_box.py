"""The box in which a task is typed or pasted."""

from textual import events

from signoff_tui.inbox.run_list import RunList
from signoff_tui.widgets.box import Box


class TaskBox(Box):
    DEFAULT_CSS = """
    TaskBox, TaskBox:focus {
        height: auto; min-height: 3; max-height: 35%; padding: 0 1; background: $background;
        border: round $secondary; border-title-color: $foreground; border-title-style: bold;
        border-subtitle-color: $text-muted;
    }
    TaskBox:focus { border: round $primary; border-title-color: $primary; }
    TaskBox:nocolor:focus { border: double $primary; }
    """

    def __init__(self) -> None:
        super().__init__(id="task", compact=False)
        self.placeholder = "Say what is wrong, or paste a traceback. ? shows the keys."

    def takes(self, event: events.Key) -> bool:
        if event.character == "?" and not self.text:  # no task begins with one
            self.call_later(self.screen.run_action, "help")
            return True
        return super().takes(event)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.cursor_at_end_of_text:
            self.screen.focus_next(RunList)
        else:
            super().action_cursor_down(select)
