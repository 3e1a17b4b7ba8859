"""The tool that searches the workspace, or an installed library."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from signoff_agent.prompt.fence import fenced
from signoff_agent.prompt.output_budget import fitting
from signoff_agent.proposers.builtin.tools.libraries import Installed, installed
from signoff_agent.proposers.builtin.tools.schemas import Search
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_checks.paths import is_secret, matches
from signoff_checks.trees.change import text_of
from signoff_checks.trees.git import NO_CONFIG, GitError, git

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_GROUPS = 4


class _Row(NamedTuple):
    path: str
    number: int
    text: str


def search(workspace: Workspace, arguments: Search) -> Result:
    if library := installed(workspace, arguments.path):
        source, folder, grep = f"search results in {library.path}", "", partial(_in_library, library)
    else:
        source, folder = "search results", workspace.resolve(arguments.path)
        grep = partial(
            _in_workspace, workspace, folder if workspace.under(folder) else workspace.existing(arguments.path)
        )
    is_wanted = glob_filter(arguments.glob, folder)

    def rows(context: int) -> list[_Row]:
        options = ("-nIz", f"-C{context}", "-e", arguments.pattern)
        try:
            found = grep("-P", *options)
        except GitError:  # `total(` is meant as it stands
            found = grep("-F", *options)
        return [row for row in found if is_wanted(row.path) and not is_secret(row.path)]

    if not (hits := rows(0)):
        return Result("No line matches.")
    around, is_hit = rows(arguments.context) if arguments.context else hits, set(hits).__contains__
    lines = [f"{row.path}:{row.number}{':' if is_hit(row) else '-'} {row.text.rstrip()[:300]}" for row in around]
    shown = fitting(lines, workspace.budget // 2)
    left = sum(map(is_hit, around[len(shown) :]))
    more = f"\n{left} more lines match. Narrow the pattern or the path." if left else ""
    return Result(fenced(source, "\n".join(shown)) + more)


def glob_filter(glob: str, folder: str) -> Callable[[str], bool]:
    """A glob is written as in .gitignore, with braces, from the root or from the folder."""
    if glob.count("{") > _MOST_GROUPS or len(glob) > 200:
        raise Refused("that glob is too long. Give a simpler one.")
    patterns = tuple(_expanded(glob.strip().removeprefix("./")))
    patterns = ("*", *patterns) if patterns[0].startswith("!") or not patterns[0] else patterns
    try:
        matches("", patterns)
    except (ValueError, re.error):
        raise Refused(f"{glob} is not a glob. Write it like *.py or src/**/*.{{ts,tsx}}.") from None
    return lambda path: matches(path, patterns) or matches(path.removeprefix(f"{folder}/"), patterns)


def _expanded(glob: str) -> Iterator[str]:
    if not (group := _BRACES.search(glob)):
        yield glob
        return
    for choice in group[1].split(","):
        yield from _expanded(glob[: group.start()] + choice.strip() + glob[group.end() :])


def _in_workspace(workspace: Workspace, folder: str, *options: str) -> list[_Row]:
    tree = workspace.state.work.tree
    return _rows(workspace.store.git("grep", *options, tree, "--", folder or ".", ok=(0, 1)), f"{tree}:")


def _in_library(library: Installed, *options: str) -> list[_Row]:
    folder, name = (library.path, ".") if library.path.is_dir() else (library.path.parent, library.path.name)
    output = git(folder, "grep", "--no-index", *options, "--", name, env=NO_CONFIG, ok=(0, 1))
    return [row for row in _rows(output) if library.shows(folder / row.path)]


def _rows(output: bytes, prefix: str = "") -> list[_Row]:
    fields = (row.removeprefix(prefix).split("\0", 2) for row in text_of(output).split("\n") if row.count("\0") >= 2)
    return [_Row(path, int(number), text) for path, number, text in fields]
