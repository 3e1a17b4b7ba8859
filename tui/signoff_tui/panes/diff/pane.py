"""The Diff pane: a list of files over their hunks, or the command or plan that a request is about."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from textual.content import Content

from signoff_checks.errors import SignoffError
from signoff_checks.gaps.report import Gap, GapReport
from signoff_checks.trees.change import Change
from signoff_checks.trees.store import Store
from signoff_tui.panes.diff.marks import explained
from signoff_tui.panes.diff.patch import FileDiff, read_diff
from signoff_tui.panes.diff.rows import GapMessage, Part, Spot, diff_lines
from signoff_tui.panes.view import Annotation, Source
from signoff_tui.text import one_line
from signoff_tui.widgets.layout import set_title
from signoff_tui.widgets.line import Line, Wrappable, text_lines
from signoff_tui.widgets.lines import Lines


class DiffPane(Lines):
    BORDER_TITLE = "3 Diff"
    has_cursor = True

    def __init__(self) -> None:
        super().__init__(id="diff", classes="pane")
        self.files: list[FileDiff] = []
        self.change: Change | None = None
        self.gaps: GapReport | None = None
        self.dropped: set[Part] = set()
        self.side_by_side = False
        self._store: Store | None = None
        self._annotations: Sequence[Annotation] = ()
        self._unfolded: set[str] = set()
        self._text: tuple[str, str] | None = None
        self._trouble = ""
        self._starts: dict[str, list[int]] = {"file": [], "hunk": [], "gap": []}
        self._subtitle = Content()

    @property
    def spot(self) -> Spot | None:
        return self.target if isinstance(self.target, Spot) else None

    def show_text(self, title: str, text: str, style: str = "bold") -> None:
        """Shows a proposed command, grant or plan in full. The request bar has room only for its start."""
        if self._text != (title, text):
            self._text, self.change, self.files = (title, text), None, []
            self.border_title = f"3 {title}"
            self.show(list(text_lines(text, style)))
            self._find_starts()
            self.moved()

    def update(
        self,
        store: Store,
        change: Change,
        caption: str,
        annotations: Sequence[Annotation] = (),
        gaps: GapReport | None = None,
    ) -> None:
        has_new_gaps, self.gaps = gaps != self.gaps, gaps
        if (change, annotations) != (self.change, self._annotations):
            same_start = self.change is not None and self.change.before == change.before
            self._store, self._annotations, self._text = store, annotations, None
            if change != self.change:
                self.change, self.dropped = change, set()
                self._read()
            self._rebuild(keep_place=same_start and self.cursor > 0)
        elif has_new_gaps:
            self._mark_again()
        added, removed = sum(file.added for file in self.files), sum(file.removed for file in self.files)
        set_title(self, f"3 Diff ─ {caption}" + f" ─ +{added} -{removed}" * bool(self.files))

    def _read(self) -> None:
        assert self._store and self.change
        try:
            self.files, self._trouble = read_diff(self._store, self.change, self._unfolded), ""
        except SignoffError as error:
            self.files, self._trouble = [], f"These snapshots cannot be read: {one_line(str(error))}"

    def _rebuild(self, *, keep_place: bool = True) -> None:
        was, above = self.spot, self.rows_above_cursor
        self.show(self._lines())
        self._find_starts()
        if keep_place and was and not was.is_listed:
            near = [
                (spot.hunk != was.hunk, abs(spot.number - was.number), spot.row != was.row, index)
                for index, spot in self._spots()
                if spot.file.path == was.file.path and not spot.is_listed
            ]
            self.go_to(min(near)[-1] if near else 0, above=above)
        self.moved()

    def _mark_again(self) -> None:
        """Gaps come in while the person reads, so the cursor and the view stay on their lines."""
        lines = self._lines()
        before, after = (
            [index for index, line in enumerate(side) if not isinstance(line, GapMessage)]
            for side in (self.lines, lines)
        )
        self.renumber(lambda index: after[bisect_right(before, index) - 1])
        self.replace(lines)
        self._find_starts()
        self.moved()

    def _lines(self) -> list[Wrappable]:
        lines = list(diff_lines(self.files, self._annotations, self.gaps, self.dropped, side_by_side=self.side_by_side))
        return lines or [Line(self._trouble or "No changes.", "$error" if self._trouble else "$text-muted")]

    def _spots(self) -> Iterator[tuple[int, Spot]]:
        return ((index, line.target) for index, line in enumerate(self.lines) if isinstance(line.target, Spot))

    def _find_starts(self) -> None:
        files, hunks, gaps = dict[str, int](), dict[Part, int](), dict[Gap, int]()
        for index, spot in self._spots():
            if not spot.is_listed:
                files.setdefault(spot.file.path, index)
            if spot.row[:1] in ("+", "-"):
                hunks.setdefault((spot.file.path, spot.hunk), index)
            if isinstance(spot.mark, Gap):
                gaps.setdefault(spot.mark, index)
        self._starts = {"file": list(files.values()), "hunk": list(hunks.values()), "gap": list(gaps.values())}

    def moved(self) -> None:
        """The lower border says where the cursor is, and what the tests make of its line."""
        passed = {kind: sum(start <= self.cursor for start in starts) for kind, starts in self._starts.items()}
        where = [f"{kind} {max(1, passed[kind])}/{len(all_)}" for kind, all_ in self._starts.items() if len(all_) > 1]
        mark = self.spot and self.spot.mark
        subtitle = Content(" · ").join([*([explained(mark)] if mark else []), *map(Content, where)])
        if subtitle != self._subtitle:
            self._subtitle = subtitle
            self.border_subtitle = subtitle or ""

    def jump(self, kind: str, step: int) -> None:
        """To the next or the previous "hunk" or "file"."""
        ahead = [start for start in self._starts[kind][::step] if (start - self.cursor) * step > 0]
        if ahead:
            self.go_to(ahead[0], above=0 if kind == "file" else min(4, self.size.height // 3))

    def next_gap(self) -> bool:
        """After the last comes the first. False if there is none."""
        if starts := self._starts["gap"]:
            ahead = (start for start in starts if start > self.cursor)
            self.go_to(next(ahead, starts[0]), above=min(4, self.size.height // 3))
        return bool(starts)

    def go_to_new_code(self, paths: Collection[str]) -> None:
        """To the first line that the patch adds to one of these files, or else to its first change."""
        added = (index for index, spot in self._spots() if spot.row.startswith("+") and spot.file.path in paths)
        if (first := next(added, None)) is None:
            self.jump("hunk", 1)
        else:
            self.go_to(first, above=self.size.height // 2)

    def go_to_file(self, index: int) -> None:
        self.go_to(self._starts["file"][index], above=0)

    def switch_layout(self) -> None:
        self.side_by_side = not self.side_by_side
        if self.change:
            self._rebuild()

    def switch_dropped(self, spot: Spot, *, whole_file: bool) -> None:
        path, hunk = spot.file.path, spot.hunk
        if whole_file or not spot.file.is_divisible or (path, None) in self.dropped:
            hunk = None
            self.dropped -= {(path, index) for index in range(len(spot.file.hunks))}
        self.dropped ^= {(path, hunk)}
        self._rebuild()

    def keep_all(self) -> None:
        if self.dropped:
            self.dropped = set()
            self._rebuild()

    def action_open(self) -> None:
        if not (spot := self.spot) or not self.change:
            return
        file = spot.file
        if spot.is_listed:
            self.go_to_file(self.files.index(file))
        elif file.is_folded:
            self._unfolded.add(file.path)
            self._read()
            self._rebuild()
        elif spot.row.startswith("-"):
            self.post_message(self.Opened(Source(self.change.before, file.old_path, spot.number)))
        elif spot.row:
            self.post_message(self.Opened(Source(self.change.after, file.path, spot.number)))

    def copied(self) -> tuple[str, bytes | Path]:
        if self._store and self.change and self.files:
            return "diff.patch", self._store.diff(self.change)
        return super().copied()
