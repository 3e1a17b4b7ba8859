"""The tools that only look."""

import itertools

from signoff_agent.prompt.feedback import LOG_PREFIX
from signoff_agent.prompt.fence import fenced
from signoff_agent.prompt.output_budget import fitting, path_list
from signoff_agent.proposers.builtin.tools.schemas import ListFiles, ReadFile, Search
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_checks.execution.logs import without_colour
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import lines_of, text_of
from signoff_checks.trees.git import GitError

LINE_CUT = "[line cut]"
_LONGEST_LINE = 2000


def list_files(workspace: Workspace, arguments: ListFiles) -> Result:
    folder = workspace.resolve(arguments.path)
    paths = workspace.under(folder) or [workspace.existing(arguments.path)]
    return Result(fenced("file names", path_list(paths, folder, workspace.budget)))


def search(workspace: Workspace, arguments: Search) -> Result:
    folder = workspace.resolve(arguments.path)
    if not workspace.under(folder):
        workspace.existing(arguments.path)
    tree = workspace.state.work.tree

    def grep(syntax: str) -> bytes:
        return workspace.store.git(
            "grep", "-nIz", syntax, "-e", arguments.pattern, tree, "--", folder or ".", ok=(0, 1)
        )

    try:
        output = grep("-P")
    except GitError:  # `total(` is meant as it stands
        output = grep("-F")
    rows = [row.removeprefix(f"{tree}:").split("\0", 2) for row in text_of(output).split("\n") if row.count("\0") >= 2]
    found = [f"{path}:{number}: {text.rstrip()[:300]}" for path, number, text in rows if not is_secret(path)]
    if not found:
        return Result("No line matches.")
    shown = fitting(found, workspace.budget // 2)
    more = f"\n{len(found) - len(shown)} more lines match. Narrow the pattern or the path." if shown != found else ""
    return Result(fenced("search results", "\n".join(shown)) + more)


def read_file(workspace: Workspace, arguments: ReadFile) -> Result:
    start, end = max(1, arguments.start), arguments.end if arguments.end > 0 else None
    if arguments.path.startswith(LOG_PREFIX):
        return _read_log(workspace, arguments.path, start, end)
    path = workspace.existing(arguments.path)
    lines = lines_of(workspace.content(path))
    return Result(_page(path, lines[start - 1 : end], start, len(lines), workspace.budget), files=(path,))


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
