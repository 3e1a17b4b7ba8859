"""The tools that list files and read them."""

import itertools
import re

from signoff_agent.prompt.feedback import LOG_PREFIX
from signoff_agent.prompt.fence import fenced
from signoff_agent.prompt.output_budget import fitting, path_list
from signoff_agent.proposers.builtin.tools.libraries import installed
from signoff_agent.proposers.builtin.tools.schemas import ListFiles, ReadFile
from signoff_agent.proposers.builtin.tools.search import glob_filter
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_checks.execution.logs import without_colour
from signoff_checks.trees.change import lines_of, text_of

LINE_CUT = "[line cut]"
LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:\t|$)")
_LONGEST_LINE = 2000


def list_files(workspace: Workspace, arguments: ListFiles) -> Result:
    if library := installed(workspace, arguments.path):
        source, folder, paths = f"file names in {library.path}", "", library.files() or [library.path.name]
    else:
        source, folder = "file names", workspace.resolve(arguments.path)
        paths = workspace.under(folder) or [workspace.existing(arguments.path)]
    if not (paths := list(filter(glob_filter(arguments.glob, folder), paths))):
        return Result("No file matches.")
    return Result(fenced(source, path_list(paths, folder, workspace.budget)))


def read_file(workspace: Workspace, arguments: ReadFile) -> Result:
    start, end = max(1, arguments.start), arguments.end if arguments.end > 0 else None
    if arguments.path.startswith(LOG_PREFIX):
        return _read_log(workspace, arguments.path, start, end)
    library = installed(workspace, arguments.path)
    name = str(library.path) if library else workspace.existing(arguments.path)
    lines = lines_of(library.content() if library else workspace.content(name))
    rows = lines[start - 1 : end]
    if not workspace.tier.is_terse:  # a small model copies the numbers into its edits
        rows = [f"{number}\t{row}" for number, row in enumerate(rows, start)]
    return Result(_page(name, rows, start, len(lines), workspace.budget), files=() if library else (name,))


def _read_log(workspace: Workspace, name: str, start: int, end: int | None) -> Result:
    log = next(
        (log for log in workspace.context.gate.check_runner.logs.glob("*.log") if LOG_PREFIX + log.stem == name), None
    )
    if not log:
        raise Refused(f"there is no {name}.")
    with log.open("rb") as stream:
        total = sum(1 for _ in stream)
        stream.seek(0)
        rows = itertools.islice(stream, start - 1, min(end or total, start + 2000))
        return Result(
            _page(name, [without_colour(text_of(row)).rstrip() for row in rows], start, total, workspace.budget)
        )


def _page(name: str, lines: list[str], start: int, total: int, size: int) -> str:
    if not lines:
        return f"{name} has {total} lines; there is nothing from line {start} in that range."
    longest = max(_LONGEST_LINE, size) if len(lines) == 1 else _LONGEST_LINE
    shown = fitting((row if len(row) <= longest else row[:longest] + LINE_CUT for row in lines), size)
    last = start + len(shown) - 1
    more = f"\nRead on with start={last + 1}." if len(shown) < len(lines) else ""
    if len(lines) > 1 and any(row.endswith(LINE_CUT) for row in shown):
        more += "\nTo see more of a line that is cut, read that line alone."
    return fenced(name if len(shown) == total else f"{name}, lines {start}-{last} of {total}", "\n".join(shown)) + more
