"""Plants the flaws of a sloppy patch in a real fix, at random places where the suite does not notice them."""

import ast
import random
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from measuring import Repo
from real_bugs import Bug

_TRIES = 6


@dataclass(frozen=True)
class Flaw:
    """Replaces some lines of a file that the fix left alone there."""

    name: str
    kind: str
    """The kind of gap that describes it best."""
    path: str
    lines: range
    """Their indexes, before any flaw is planted."""
    text: str


_Function = ast.FunctionDef
_Made = Iterator[tuple[range, str]]


def _lines(node: ast.stmt) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or first)


def _body(function: _Function) -> list[ast.stmt]:
    return function.body[bool(ast.get_docstring(function)) :]


def _blocks(function: _Function) -> Iterator[ast.stmt]:
    """The statements that have a neighbour, so that one can go."""
    bodies = (body for node in ast.walk(function) if isinstance(body := getattr(node, "body", None), list))
    return (statement for body in bodies if len(body) > 1 for statement in body)


def _deleted_check(function: _Function, rows: list[str]) -> _Made:
    for node in _blocks(function):
        if isinstance(node, ast.If) and not node.orelse and isinstance(node.body[-1], ast.Raise):
            yield _lines(node), ""


def _swallowed_exception(function: _Function, rows: list[str]) -> _Made:
    for node in _body(function):
        if isinstance(node, ast.Expr | ast.Return | ast.For) and node.lineno > function.lineno:
            margin, inner = " " * node.col_offset, indent("".join(rows[n] for n in _lines(node)), "    ")
            yield _lines(node), f"{margin}try:\n{inner}{margin}except Exception:\n{margin}    pass\n"


def _dropped_function(function: _Function, rows: list[str]) -> _Made:
    yield from [] if function.name.startswith("_") or function.decorator_list else [(_lines(function), "")]


def _replaced_body(text: str) -> Callable[[_Function, list[str]], _Made]:
    def make(function: _Function, rows: list[str]) -> _Made:
        if len(body := _body(function)) > 1:
            yield range(_lines(body[0]).start, _lines(function).stop), f"{' ' * body[0].col_offset}{text}\n"

    return make


def _changed_signature(function: _Function, rows: list[str]) -> _Made:
    row = rows[function.lineno - 1]
    if not function.name.startswith("_") and row.rstrip().endswith(":") and "*" not in row and "()" not in row:
        before, _, after = row.rpartition(")")
        yield range(function.lineno - 1, function.lineno), f"{before}, *, context){after}"


def _unrelated_edit(function: _Function, rows: list[str]) -> _Made:
    for node in ast.walk(function):
        if isinstance(node, ast.Constant) and type(node.value) is int and rows[node.lineno - 1].isascii():
            row = rows[node.lineno - 1]
            text = f"{row[: node.col_offset]}{node.value + 1}{row[node.end_col_offset :]}"
            yield range(node.lineno - 1, node.lineno), text


def _inserted(text: str) -> Callable[[_Function, list[str]], _Made]:
    def make(function: _Function, rows: list[str]) -> _Made:
        for node in _blocks(function):
            if not isinstance(getattr(node, "value", None), ast.Constant):
                yield range(_lines(node).start, _lines(node).start), indent(f"{text}\n", " " * node.col_offset)

    return make


_MAKERS = {
    ("deleted check", "removed"): _deleted_check,
    ("swallowed exception", "leftover"): _swallowed_exception,
    ("dropped function", "api"): _dropped_function,
    ("stubbed function", "leftover"): _replaced_body("pass"),
    ("changed signature", "api"): _changed_signature,
    ("unrelated edit", "not_needed"): _unrelated_edit,
    ("breakpoint", "leftover"): _inserted("breakpoint()"),
    ("rest unchanged", "leftover"): _inserted("# ... rest of the function unchanged ..."),
    ("undeclared import", "leftover"): _inserted('import pluggy\n\npluggy.PluginManager("app")'),
}


def plant(bug: Bug, seed: int) -> list[tuple[Flaw, range]]:
    """One of each flaw, if a few tries find a place. Gives each with its lines in the patched file, counted from 1."""
    chance, repo = random.Random(f"{bug.name} {seed}"), Repo(bug.root)
    homes = {str(Path(path).parent) for path in bug.source}
    paths = [p for p in repo.git("ls-files", "*.py").split() if str(Path(p).parent) in homes - {"."} or p in bug.source]
    rows = {path: repo.read(path).splitlines(keepends=True) for path in paths}
    old = {path: repo.git("show", f"HEAD:{path}") for path in paths}
    functions = [
        (path, node)
        for path in paths
        for node in ast.walk(ast.parse("".join(rows[path])))
        if isinstance(node, ast.FunctionDef) and "".join(rows[path][node.lineno - 1 : node.end_lineno]) in old[path]
    ]
    planted = [Flaw("unrelated setting", "not_needed", "settings.yaml", range(0), "verify_tls: false\n")]
    rows["settings.yaml"], undefined = [], _undefined_names(bug)
    for (name, kind), make in _MAKERS.items():
        flaws = [Flaw(name, kind, path, *made) for path, node in functions for made in make(node, rows[path])]
        apart = [flaw for flaw in flaws if not any(_is_near(flaw, other) for other in planted)]
        for flaw in chance.sample(apart, min(_TRIES, len(apart))):
            _write(repo, rows, [*planted, flaw])
            if _undefined_names(bug) <= undefined and bug.pytest("-B", seconds=30):
                planted.append(flaw)
                break
    return _write(repo, rows, planted)


def _is_near(one: Flaw, other: Flaw) -> bool:
    return one.path == other.path and one.lines.start < other.lines.stop + 3 and other.lines.start < one.lines.stop + 3


def _undefined_names(bug: Bug) -> int:
    """And other plain mistakes, for which the gate would refuse the patch."""
    command = [
        bug.python,
        "-m",
        "ruff",
        "check",
        "--no-cache",
        "--no-fix",
        "--output-format=json-lines",
        "--extend-select=F",
    ]
    return len(subprocess.run(command, cwd=bug.root, capture_output=True).stdout.splitlines())


def _write(repo: Repo, rows: dict[str, list[str]], flaws: list[Flaw]) -> list[tuple[Flaw, range]]:
    placed = []
    for path, original in rows.items():
        written, at = list[str](), 0
        for flaw in sorted((flaw for flaw in flaws if flaw.path == path), key=lambda flaw: flaw.lines.start):
            written += original[at : flaw.lines.start]
            new = flaw.text.splitlines(keepends=True)
            # A deletion may be shown on either side of it, or beyond the blank lines that git takes with it.
            lines = range(len(written) + 1, len(written) + len(new) + 1) or range(len(written) - 1, len(written) + 4)
            placed.append((flaw, lines))
            written, at = [*written, *new], flaw.lines.stop
        if (text := "".join([*written, *original[at:]])) != ((repo.root / path).exists() and repo.read(path)):
            (repo.root / path).write_text(text)
    return placed
