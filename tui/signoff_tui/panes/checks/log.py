"""One check's output. It follows the end until the person scrolls away."""

import re
from pathlib import Path

from signoff_agent.journal.events import CheckStarted
from signoff_tui.panes.checks.logfile import LogFile
from signoff_tui.panes.view import Source
from signoff_tui.text import one_line
from signoff_tui.widgets.frame import set_title
from signoff_tui.widgets.lines import Lines

_PLACE = re.compile(r'([\w./-]+\.\w+)(?::|", line |\()(\d+)')


class LogView(Lines):
    check: CheckStarted | None = None
    _file: LogFile | None = None
    _waiting = False

    def show_output(self, check: CheckStarted | None) -> None:
        if check != self.check:
            self.check, self._file = check, LogFile(Path(check.log)) if check else None
            self.show(() if self._file is None else self._file, end=True)
            self.moved()
        self._catch_up()

    def _catch_up(self) -> None:
        if self._file is None:
            return
        had = len(self._file)
        # Further up, nothing in view can have changed.
        if self._file.catch_up() and (self.follows or self.top_line + self.size.height >= had):
            self.replace(self._file)
        if self._file.is_behind and not self._waiting:
            self._waiting = True
            self.set_timer(0.02, self._go_on)

    def _go_on(self) -> None:
        self._waiting = False
        self._catch_up()

    def moved(self) -> None:
        paused = "paused, G follows ─ " * (not self.follows and bool(self.lines))
        set_title(self, paused + one_line(self.check.command, 200) if self.check else "")

    def next_match(self, start: int, step: int) -> int | None:
        return None if self._file is None else self._file.find(self.sought, start, step)

    def action_open(self) -> None:
        """The place that the marked line names, or else the first one in view."""
        in_view = range(self.top_line, min(len(self.lines), self.top_line + self.size.height))
        for index in sorted(in_view, key=lambda index: index != self.cursor):
            if self.check and (place := _PLACE.search(self.lines[index].plain[:400])):
                self.post_message(self.Opened(Source(self.check.tree, place[1], int(place[2]))))
                return

    def copied(self) -> tuple[str, bytes | Path]:
        return "check.log", self._file.path if self._file and self._file.path.is_file() else b""
