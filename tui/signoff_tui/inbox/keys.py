"""The inbox's keys, why one does nothing just now, and which of them the bottom line names."""

from textual.binding import Binding, BindingType

from signoff_tui.inbox.rows import Row
from signoff_tui.widgets.keyline import Key

BINDINGS: list[BindingType] = [
    Binding("enter", "open", "open the run; an escalation opens on its brief"),
    Binding("r", "resume", "resume a run that was interrupted, stopped or hit an error"),
    Binding("p", "replay", "replay the run"),
    # These two have priority so that the focus has moved before the next letter arrives.
    Binding("n", "new_task", "type a new task; enter starts it, and ctrl+j is a new line", priority=True),
    Binding("slash", "search", "search tasks, reasons, repositories, statuses and ids", priority=True),
    Binding("f,right", "filter(1)", "filter: show the next group of runs", key_display="f →"),
    Binding("F,left", "filter(-1)", "filter: show the previous group", key_display="F ←"),
    Binding("o", "one_repository", "show only the repository of this run, or all again"),
    Binding("d,ctrl+g", "demo", "watch a demo"),
    Binding("m,ctrl+o", "set_up", "set up a model, and test the connection"),
    Binding("escape", "back", "go to the list, or clear the search and the filters"),
    Binding("ctrl+t", "app.switch_theme", "switch between the light and the dark theme"),
    Binding("ctrl+p", "palette", "open the command palette", priority=True),
    Binding("question_mark", "help", "show the keys"),
    Binding("q", "app.quit", "quit; the runs go on"),
]
IN_BOX = (
    Key("enter", "start"),
    Key("esc", "to the runs", "screen.back"),
    Key("ctrl+g", "demo", "screen.demo"),
    Key("ctrl+o", "model", "screen.set_up"),
    Key("ctrl+p", "commands", "screen.palette"),
    Key("ctrl+j", "new line"),
    Key("ctrl+c", "quit", "app.quit"),
)
IN_SEARCH = (Key("enter", "to the runs"), Key("esc", "clear", "screen.back"))
# Most useful first, as a narrow screen drops the last.
IN_LIST = (
    Key("enter", "open", "screen.open"),
    Key("r", "resume", "screen.resume"),
    Key("n", "new task", "screen.new_task"),
    Key("?", "help", "screen.help"),
    Key("q", "quit", "app.quit"),
    Key("f", "filter", "screen.filter(1)"),
    Key("p", "replay", "screen.replay"),
    Key("d", "demo", "screen.demo"),
    Key("m", "model", "screen.set_up"),
    Key("o", "one repository", "screen.one_repository"),
    Key("ctrl+p", "commands", "screen.palette"),
)


def why_not(action: str, row: Row | None, *, in_repository: bool, has_runs: bool) -> str:
    if action.startswith(("search", "filter", "one_repository")) and not has_runs:
        return "There are no runs yet"
    if action == "new_task" and not in_repository:
        return "A task needs a repository: start `signoff` in one"
    if action in ("open", "resume", "replay") and not row:
        return "No run is chosen"
    if action == "resume" and row and not row.can_resume:
        return "This run is not interrupted; enter opens it"
    return ""
