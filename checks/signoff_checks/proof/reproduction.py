"""Says whether a new test reproduces a fault: it fails on the base, for a reason in the project's code."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from signoff_checks.contract.discover import PlannedCheck
from signoff_checks.goal import Goal
from signoff_checks.proof.flaky import differing
from signoff_checks.runners.origin import importable
from signoff_checks.runners.pytest import Selection
from signoff_checks.runners.result import CheckResult
from signoff_checks.sampler import Sampler
from signoff_checks.trees.change import Change
from signoff_checks.trees.store import Store
from signoff_checks.trees.syntax import bound_names, parse

_FRAME = re.compile(r"""(?m)^(?:E?\s*File ")?([^\s":][^":\n]*\.py)(?:", line |:)\d+""")
_MISSING_NAME = re.compile(
    r"\b(Import|ModuleNotFound|Name|Reference|Syntax|Indentation)Error\b|AttributeError: (?!'NoneType')"
    r"|unexpected keyword argument|is not a function|Cannot find module"
)
_READS_SOURCE = {"getsource", "getsourcelines", "__file__", "__code__"}


@dataclass
class Reproductions:
    confirmed: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)
    """Tests that fail on the base for another reason, each with that reason."""


def watching_calls(check: PlannedCheck) -> PlannedCheck:
    """The same check, which also reports the files whose functions each test runs."""
    return replace(check, spec=check.spec.model_copy(update={"env": check.spec.env | {"SIGNOFF_WATCH_CALLS": "1"}}))


def with_tests_only(store: Store, goal: Goal, base: str, tree: str) -> str:
    return store.graft(base, tree, filter(goal.contract.is_test, store.paths(Change(base, tree))))


def try_on_base(
    sampler: Sampler, goal: Goal, check: PlannedCheck, unfixed: str, tests: Collection[str], only: Selection | None
) -> Reproductions:
    """`unfixed` is the base with the new tests."""
    first = sampler.run(watching_calls(check) if goal.is_repair else check, unfixed, "new tests on the base", only)
    found = Reproductions()
    for test in filter(lambda test: first.case(test).red, tests):
        if goal.is_repair and (why := _objection(sampler.executor.store, goal, unfixed, first, test)):
            found.refused[test] = why
        else:
            found.confirmed.add(test)
    if found.confirmed:
        found.flaky = differing(first, sampler.run(check, unfixed, "rerun", only), found.confirmed)
        found.confirmed -= found.flaky
    return found


def _objection(store: Store, goal: Goal, tree: str, result: CheckResult, test: str) -> str:
    case, entries = result.case(test), store.entries(tree)
    frames = (path for given in _FRAME.findall(case.detail) for path in (given, f"{goal.project}/{given}"))
    if any(path in entries and not goal.contract.judges(path) for path in frames):
        return ""
    how = case.message.partition("\n")[0][:200]
    if case.phase != "call" or _MISSING_NAME.search(how):
        return f"it fails on the base in its own code, or for want of a name ({how})"
    called = any(not goal.contract.judges(path) for path in result.called.get(test, ()))
    if called or not result.selectable or _uses_project(store, goal, tree, case.path, test):
        return ""
    return f"it fails on the base without using the project's code ({how})"


def _uses_project(store: Store, goal: Goal, tree: str, path: str, test: str) -> bool:
    """A test of a constant, or of a program that it starts, calls none of the project's functions."""
    if not (module := parse(store.read(tree, path) or b"")):
        return False
    sources = importable([file for file in store.entries(tree) if not goal.contract.judges(file)])
    packages = {"subprocess", *(name.partition(".")[0] for name in sources)}
    imported = {
        name.partition(".")[0]
        for node in ast.walk(module)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias, name in zip(node.names, bound_names(node), strict=True)
        if (getattr(node, "module", None) or alias.name).partition(".")[0] in packages
    }
    name = test.partition("[")[0].rpartition("::")[2]
    functions = [node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    words = {function.name: _words(function) for function in functions}
    used = words.get(name, set()).union(*(words.get(helper, ()) for helper in words.get(name, ())))
    return bool(used & imported) and not used & _READS_SOURCE


def _words(function: ast.AST) -> set[str]:
    return {getattr(node, key, "") for node in ast.walk(function) for key in ("id", "attr")}
