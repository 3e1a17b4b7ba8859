"""The box for a new task, and the repository and the model that its run would use."""

import os
from pathlib import Path

from textual import events

from signoff_agent.config.file import load_config
from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import SignoffError
from signoff_checks.task_kinds import Kind, with_its_proof
from signoff_checks.trees.checkout import Checkout
from signoff_tui.inbox.run_list import RunList
from signoff_tui.widgets.text_box import TextBox


class TaskBox(TextBox):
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
        self.placeholder = "Say what is wrong or what you want, or paste a traceback. ? shows the keys."
        self.kind: Kind | None = None

    def set_kind(self, kind: Kind | None) -> None:
        self.kind, self.border_subtitle = kind, with_its_proof(kind) if kind else ""

    def takes(self, event: events.Key) -> bool:
        if event.character == "?" and not self.text:  # no task begins with a question mark
            self.call_later(self.screen.run_action, "help")
            return True
        return super().takes(event)

    def action_cursor_down(self, select: bool = False) -> None:
        if not select and self.cursor_at_end_of_text:
            self.screen.focus_next(RunList)
        else:
            super().action_cursor_down(select)


def repository_around(cwd: Path) -> Path | None:
    try:
        return Checkout.around(cwd).root
    except SignoffError:
        return None


def chosen_model() -> tuple[str, str]:
    """The name of the model that a new run would use, and the problem if there is none."""
    try:
        config, standing = load_config(), (os.environ.get(f"SIGNOFF_{name}", "").strip() for name in ("MODEL", "AGENT"))
        if not (any(standing) or config.model or config.agent):
            return "", "No model is set."
        return choose_models(ModelFlags()).first.model, ""
    except SignoffError as error:
        return "", str(error)
