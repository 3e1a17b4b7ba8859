"""The Checks pane: the list of checks and findings, beside or above one check's output."""

from textual import on
from textual.app import ComposeResult
from textual.widget import Widget

from signoff_agent.journal.events import CheckStarted
from signoff_agent.journal.parts.attempt import CheckRun
from signoff_tui.panes.checks.log import LogView
from signoff_tui.panes.checks.rows import check_lines, latest, one_row
from signoff_tui.panes.view import AgentOutput, Source, View
from signoff_tui.widgets.layout import set_title
from signoff_tui.widgets.lines import FittedLines, Lines


class CheckList(FittedLines):
    has_cursor = True


class ChecksPane(Widget):
    ALLOW_MAXIMIZE = True
    BORDER_TITLE = "2 Checks"

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.list, self.output = CheckList(id="check-list"), LogView(id="check-log")
        self._runs: dict[str, CheckRun] = {}
        self._picked = ""
        self._about: object = None
        self._agent_output: AgentOutput | None = None
        self._shown: tuple[View, float | None] | None = None

    def compose(self) -> ComposeResult:
        yield self.list
        yield self.output

    def on_resize(self) -> None:
        if self._shown:
            self.update(self._shown[0], now=self._shown[1])

    def update(self, view: View, *, now: float | None = None) -> None:
        """`now` is the time, while the run is live."""
        self._runs = latest(view.checks, now is not None)
        self._shown, is_small = (view, now), 0 < self.size.height < 3
        lines = [one_row(view, self._runs, now)] if is_small else list(check_lines(view, self._runs, now))
        if self.has_class("-squeezed") != is_small:
            self.set_class(is_small, "-squeezed")
        if view.agent_output != self._agent_output:  # a new turn comes into view, whatever was picked before
            self._agent_output, self._picked = view.agent_output, ""
        about = view.tree, view.judgement, view.looks_back, is_small, len(view.findings)
        if about != self._about:
            self._about = about
            self.list.show(lines)
            self.list.cursor = next((n for n, line in enumerate(lines) if isinstance(line.target, Source)), 0)
        elif lines != self.list.lines:
            self.list.replace(lines)
        set_title(self, " ─ ".join(filter(None, ["2 Checks", view.tree[:7], "outdated" * view.outdated])))
        # If the person has scrolled up in a log, do not switch to another.
        is_being_read = not self.output.follows and not view.looks_back and self.output.check in view.every_check
        shown = self._runs.get(self._picked) or max(self._runs.values(), key=_interest, default=None)
        output = view.agent_output if view.agent_output and not self._picked else shown.started if shown else None
        self.output.show_output(self.output.check if is_being_read else output)

    def next_log(self) -> None:
        names, shown = list(self._runs), self.output.check
        if names:
            self._pick(names[(names.index(shown.name) + 1) % len(names) if shown and shown.name in names else 0])

    @on(Lines.Opened)
    def _open_output(self, event: Lines.Opened) -> None:
        if isinstance(event.target, CheckStarted):
            event.stop()
            self._pick(event.target.name)
            self.output.focus()

    def _pick(self, name: str) -> None:
        if name in self._runs:
            self._picked = name
            self.output.show_output(self._runs[name].started)


def _interest(run: CheckRun) -> tuple[bool, bool, bool]:
    is_tests = run.started.layer != "static"
    return run.result is None, is_tests and run.result is not None and run.result.status != "passed", is_tests
