"""The hunks of a patch that change more than comments, layout, logging, docs or tests."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from signoff_checks.edits.edit import Edit
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_support import is_inside
from signoff_checks.paths import is_documentation, is_manifest
from signoff_checks.syntax.definitions import is_import
from signoff_checks.syntax.nodes import CODE_SUFFIXES
from signoff_checks.syntax.statements import Statement, statements_of
from signoff_checks.syntax.uncommented import uncommented
from signoff_checks.trees.change import FileChange, Hunk, lines_of, with_moves_followed

_MOST_SETTINGS = 12  # a longer hunk of a data file is reverted as a whole


class Side:
    """One side of a changed file, with its lines counted from 1."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self.rows = content.splitlines(keepends=True)
        self.offsets = list(accumulate(map(len, self.rows), initial=0))

    @cached_property
    def statements(self) -> tuple[Statement, ...] | None:
        return statements_of(self.path, self.content)

    @cached_property
    def _by_line(self) -> dict[int, list[Statement]]:
        found: dict[int, list[Statement]] = {}
        for statement in self.statements or ():
            for line in statement.lines:
                found.setdefault(line, []).append(statement)
        return found

    def on(self, lines: Iterable[int]) -> list[Statement]:
        return list(dict.fromkeys(statement for line in lines for statement in self._by_line.get(line, ())))

    def functions(self, name: str) -> list[Statement]:
        return self._functions.get(name, [])

    def function_at(self, line: int, name: str) -> Statement | None:
        """The Python function of that name which starts last before the line."""
        return next((found for found in reversed(self.functions(name)) if found.node.line < line), None)

    @cached_property
    def _functions(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for statement in self.statements or ():
            if statement.kind == "function_definition":
                found.setdefault(name_of(statement), []).append(statement)
        return found

    @cached_property
    def bare(self) -> list[str]:
        """For a file that is not code: each line without its comments and spaces."""
        return uncommented(self.path, self.content)


def name_of(definition: Statement) -> str:
    name = definition.node.child("name")
    return name.text if name else ""


@dataclass(frozen=True, eq=False)
class ChangedHunk:
    file: FileChange
    before: Side
    after: Side
    hunk: Hunk
    changed: tuple[int, ...] = ()
    """Its new lines that mean something new."""
    came: tuple[Statement, ...] = ()
    went: tuple[Statement, ...] = ()

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py") and self.after.statements is not None

    @property
    def lines(self) -> tuple[int, ...]:
        """Where it is shown. A deletion is shown at the line after it."""
        return self.changed or (self.shown_at(self.hunk.new.start),)

    def shown_at(self, index: int) -> int:
        return max(1, min(index + 1, len(self.after.rows)))

    def replacing(self, rows: range, text: bytes) -> Edit:
        """An edit of whole lines, which copes with a last line that has no line end."""
        start, end, content = self.after.offsets[rows.start], self.after.offsets[rows.stop], self.after.content
        before = b"\n" if text and start and content[start - 1] not in b"\r\n" else b""
        after = b"\n" if text and end < len(content) and text[-1] not in b"\r\n" else b""
        return Edit(self.file, start, end, before + text + after)

    @property
    def taken_back(self) -> Edit:
        return self.replacing(self.hunk.new, b"".join(self.before.rows[self.hunk.old.start : self.hunk.old.stop]))

    def function_of(self, old: Statement) -> Statement | None:
        """The patched file's version of the function that an old statement was in."""
        return old.function and self.after.function_at(self.hunk.new.stop + 1, name_of(old.function))


def examined_files(patch: Patch) -> list[FileChange]:
    sources = {file.path for file in patch.sources}
    return [
        file
        for file in with_moves_followed(patch.files)
        if file.path in sources and not (is_documentation(file.path) or is_manifest(file.path))
    ]


def changed_hunks(patch: Patch, *, with_moves: bool = False) -> list[ChangedHunk]:
    found = [hunk for file in examined_files(patch) for hunk in _meaningful(patch, file)]
    return found if with_moves else _without_moves(found)


def hunks_of(file: FileChange) -> Iterator[ChangedHunk]:
    before, after = Side(file.path, file.before), Side(file.path, file.after)
    if _is_binary(file):
        yield ChangedHunk(file, before, after, Hunk(range(len(before.rows)), range(len(after.rows))), (1,))
        return
    is_data = file.old and file.new and not file.path.endswith(CODE_SUFFIXES)
    old, new = (lines_of(side) if is_data else [] for side in (file.before, file.after))
    for hunk in file.hunks:
        is_split = is_data and max(map(len, hunk)) <= _MOST_SETTINGS
        for part in _each_setting(hunk, old, new) if is_split else [hunk]:
            yield ChangedHunk(file, before, after, part)


def _is_binary(file: FileChange) -> bool:
    return b"\0" in file.before[:8000] + file.after[:8000]


def _each_setting(hunk: Hunk, old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """Splits neighbouring `key: value` lines, so that a needed one does not hide a needless one."""
    keys = [
        [re.match(r"\s*([\w\"'. -]+?)\s*[:=]", rows[n]) for n in part]
        for rows, part in ((old, hunk.old), (new, hunk.new))
    ]
    if not all(key for side in keys for key in side):
        yield hunk
        return
    old_keys, new_keys = ([key[1] for key in side if key] for side in keys)
    for how, a, b, c, d in SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes():
        if how == "equal":
            yield from (Hunk(hunk.old[a + n : a + n + 1], hunk.new[c + n : c + n + 1]) for n in range(b - a))
        else:
            yield Hunk(hunk.old[a:b], hunk.new[c:d])


def _meaningful(patch: Patch, file: FileChange) -> Iterator[ChangedHunk]:
    tests_in = patch.mixed_files.get(file.path)
    old_tests, new_tests = (tests_in(side) if tests_in else [] for side in (file.before, file.after))
    for hunk in hunks_of(file) if file.before != file.after else ():
        old, new = ([n + 1 for n in indexes] for indexes in hunk.hunk)
        if _is_binary(file):
            yield hunk
        elif hunk.before.statements is None or hunk.after.statements is None:
            was, now = [hunk.before.bare[n - 1] for n in old], [hunk.after.bare[n - 1] for n in new]
            if "".join(was) != "".join(now):
                yield replace(hunk, changed=tuple(n for n, text in zip(new, now, strict=True) if text))
        else:
            went = [s for s in _counted(hunk.before, old) if not is_inside(s.node.start, old_tests)]
            came = [s for s in _counted(hunk.after, new) if not is_inside(s.node.start, new_tests)]
            went, came = _differing(hunk, went, came)
            if went or came:
                changed = tuple(sorted({line for s in came for line in s.lines}.intersection(new)))
                yield replace(hunk, changed=changed, came=tuple(came), went=tuple(went))


def _counted(side: Side, lines: Iterable[int]) -> list[Statement]:
    return [statement for statement in side.on(lines) if not (statement.is_logging or statement.is_prose)]


def _differing(
    hunk: ChangedHunk, old: list[Statement], new: list[Statement]
) -> tuple[list[Statement], list[Statement]]:
    """Leaves out the statements that were only laid out differently, or indented under a new one."""
    old = _unless_in(old, _reaching_in(hunk.after, hunk.hunk.new, new), hunk.hunk.old)
    new = _unless_in(new, _reaching_in(hunk.before, hunk.hunk.old, old), hunk.hunk.new)
    went, came = _unless_in(old, new), _unless_in(new, old)
    if went or came:
        return went, came
    moved = [pair for pair in zip(old, new, strict=True) if _place(pair[0]) != _place(pair[1])]
    return [one for one, _ in moved], [other for _, other in moved]


def _reaching_in(side: Side, indexes: range, known: list[Statement]) -> list[Statement]:
    """The statements on the lines just before and after a hunk."""
    return [statement for statement in side.on((indexes.start, indexes.stop + 1)) if statement not in known]


def _unless_in(these: list[Statement], others: Iterable[Statement], beyond: range | None = None) -> list[Statement]:
    """Those that have no twin in `others`. With `beyond`, only one that reaches past those lines can have a twin."""
    twins, kept = Counter(other.shape for other in others), []
    for statement in these:
        if twins[statement.shape] and (beyond is None or any(line - 1 not in beyond for line in statement.lines)):
            twins[statement.shape] -= 1
        else:
            kept.append(statement)
    return kept


def _place(statement: Statement) -> tuple[int, int]:
    return statement.shape, sum(1 for _ in statement.outers)


def _without_moves(hunks: list[ChangedHunk]) -> list[ChangedHunk]:
    """Sorting imports is layout. A deletion whose statements all come back elsewhere is judged there."""
    came, went = ({(h.path, s.shape) for h in hunks for s in getattr(h, side)} for side in ("came", "went"))
    added = {shape for _, shape in came}

    def is_a_move(hunk: ChangedHunk) -> bool:
        is_sorted = all(is_import(s.node) and (hunk.path, s.shape) in went for s in hunk.came)
        return bool(hunk.came or hunk.went) and is_sorted and all(s.shape in added for s in hunk.went)

    return [hunk for hunk in hunks if not is_a_move(hunk)]
