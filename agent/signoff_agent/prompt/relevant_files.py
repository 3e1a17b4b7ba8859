"""Picks the source to show first: a traceback's files, what the failing tests import, and what the task names."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping

from signoff_checks.goal import Results
from signoff_checks.paths import is_secret
from signoff_checks.runners.origin import importable
from signoff_checks.syntax.nodes import parse_python
from signoff_checks.trees.change import text_of
from signoff_checks.trees.store import Store

_PLACE = re.compile(r"""([\w./@-]+\.\w+)(?:", line |[:(])(\d+)""")
_TESTS_FOLLOWED = 5
_AROUND = 20
_FILE_NAME = re.compile(r"[\w/.-]*\w\.[A-Za-z]\w*")
_AS_CODE = re.compile(r"(?<=`)\w+|\w+(?=[(`])|\b\w+_\w+|\b\w*[a-z][A-Z]\w*", re.ASCII)
_WORDS_SOUGHT, _FILES_NAMED = 60, 3
Places = dict[str, list[int]]
"""Paths, each with the lines that point to it."""


def relevant_files(
    store: Store, tree: str, folder: str, results: Results, targets: Mapping[str, list[str]], named: Places
) -> Places:
    """The most telling first. `named` is what the task names, which counts for more than an import."""
    entries, places = store.entries(tree), dict[str, list[int]]()
    tests: dict[str, None] = {}
    for name, ids in targets.items():
        result = results[name]
        texts = [f"{d.path}:{d.line}" for d in (result.diagnostics or ())[:_TESTS_FOLLOWED]]
        for case in map(result.case, ids[:_TESTS_FOLLOWED]):
            tests[case.path] = None
            texts.append(case.detail)
        for text in texts:
            for given, line in reversed(_PLACE.findall(text)):  # the innermost frame first
                path = next((p for p in (posixpath.normpath(f"{folder}/{given}"), given) if p in entries), None)
                if path:
                    places.setdefault(path, []).append(int(line))
    modules = importable(entries)
    direct = [path for test in tests if test in entries for path in _imports(store, tree, test, modules)]
    # A package's __init__ often only passes on what its modules define.
    passed_on = [p for path in direct if _is_package(path) for p in _imports(store, tree, path, modules)]
    traced = (path for path in places if path not in tests)
    ordered = [*traced, *named, *sorted(direct, key=_is_package), *tests, *passed_on]
    return {p: places.get(p) or named.get(p, []) for p in ordered if p in entries and not is_secret(p)}


def suspect(places: Places, is_test: Callable[[str], bool]) -> str | None:
    """The source to start on. A package that was merely imported is none, if it has modules that could be the cause."""
    sources = [path for path in places if not is_test(path)]
    if not sources or (_is_package(sources[0]) and not places[sources[0]] and len(sources) > 1):
        return None
    return sources[0]


def _is_package(path: str) -> bool:
    return path.endswith("__init__.py")


def named_files(store: Store, tree: str, task: str, is_test: Callable[[str], bool], *, guesses: bool = True) -> Places:
    """Source that the task names, or whose function or class it names. A name that fits several files picks none."""
    sources = {path for path in store.entries(tree) if not (is_test(path) or is_secret(path))}
    fitting = (
        [path for path in sources if f"/{path}".endswith(f"/{name}")]
        for name in list(dict.fromkeys(_FILE_NAME.findall(task)))[:_WORDS_SOUGHT]
    )
    places = {paths[0]: list[int]() for paths in fitting if len(paths) == 1}
    # An everyday word is often some function's name by chance, so it counts only when nothing else does.
    defined = _definitions(store, tree, _AS_CODE.findall(task), sources)
    if guesses and not (places or defined):
        defined = _definitions(store, tree, re.findall(r"\w{3,}", task, re.ASCII), sources)[:1]
    for path, line in defined:
        places.setdefault(path, []).append(line)
    return dict(list(places.items())[:_FILES_NAMED])


def _definitions(store: Store, tree: str, words: list[str], sources: Collection[str]) -> list[tuple[str, int]]:
    if not (words := list(dict.fromkeys(words))[:_WORDS_SOUGHT]):
        return []
    pattern = f"(def|class) ({'|'.join(words)})[(:[]"
    found = defaultdict[str, dict[str, int]](dict)
    for row in text_of(store.git("grep", "-nIzoE", "-e", pattern, tree, ok=(0, 1))).split("\n"):
        path, *hit = row.removeprefix(f"{tree}:").split("\0")
        if hit and path in sources and path.endswith(".py"):
            found[hit[1].partition(" ")[2][:-1]].setdefault(path, int(hit[0]))
    return [place for word in words if len(found[word]) == 1 for place in found[word].items()]


def _imports(store: Store, tree: str, path: str, modules: Mapping[str, str]) -> Iterator[str]:
    module = parse_python(store.read(tree, path) or b"") if path.endswith(".py") else None
    folder, entries = posixpath.dirname(path), store.entries(tree)
    for node in ast.walk(module) if module else ():
        if isinstance(node, ast.Import):
            names, level = [[alias.name] for alias in node.names], 0
        elif isinstance(node, ast.ImportFrom):
            names, level = (
                [[f"{node.module or ''}.{a.name}".lstrip("."), node.module or ""] for a in node.names],
                node.level,
            )
        else:
            continue
        for choices in names:
            found = (_beside(entries, folder, name, level) or (not level and modules.get(name)) for name in choices)
            if first := next(filter(None, found), None):
                yield first


def _beside(entries: Collection[str], folder: str, name: str, level: int) -> str | None:
    stem = posixpath.normpath(posixpath.join(folder, *[".."] * (level - 1), *name.split(".")))
    return next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in entries), None)


def excerpt(lines: list[str], numbers: list[int]) -> tuple[int, int]:
    """The first and last line to show of a file that is too long to show whole."""
    return max(1, numbers[0] - _AROUND), min(len(lines), numbers[0] + _AROUND // 2)
