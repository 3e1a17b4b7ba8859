"""Runs a patch's tests with the changed functions made to record how they are called."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import msgspec

from signoff_checks.check_runner import CheckRunner
from signoff_checks.disagreements.functions import Function, is_function
from signoff_checks.disagreements.script import Script, parsed
from signoff_checks.edits.edit import Edit, tree_with
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.patch import Patch
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.python import PythonRunner
from signoff_checks.runners.result import CheckResult, Selection
from signoff_checks.syntax.definitions import definitions
from signoff_checks.trees.change import FileChange

_QUICK = 4  # a suite is run whole if it fits into its time this many times


class Recorded(msgspec.Struct, frozen=True):
    """One call, as execution/injected/signoff_inputs.py notes it."""

    source: str = ""
    imports: dict[str, str] = {}
    parameters: tuple[str, ...] = ()
    obstacle: str = ""
    """An argument that cannot be rebuilt."""
    import_path: tuple[str, ...] = ()
    settings: str = ""
    """Django's."""


@dataclass
class Recording:
    calls: list[Script] = field(default_factory=list)
    obstacles: dict[str, str] = field(default_factory=dict)
    """By function."""
    surroundings: dict[str, Recorded] = field(default_factory=dict)
    """For each check, a call that shows how its tests import the code."""
    notes: list[str] = field(default_factory=list)

    def add(self, result: CheckResult) -> None:
        for call in result.calls:
            with suppress(ValueError, msgspec.DecodeError):  # the project's code can write there too
                row = msgspec.json.decode(call.outcome, type=Recorded)
                if row.obstacle:
                    self.obstacles[call.function] = row.obstacle
                elif isinstance(parsed(row.source).body[-1], ast.Expr):
                    test = (result.name, result.case(call.test).path, call.test)
                    self.calls.append(Script(call.function, row.source, (*row.imports.items(),), row.parameters, test))
                    self.surroundings[result.name] = row


def python_suites(goal: Goal) -> list[PlannedCheck]:
    return [check for check in goal.checks if any(isinstance(runner, PythonRunner) for runner in check.runners)]


def record(
    goal: Goal, baseline: Results, patch: Patch, runner: CheckRunner, functions: Sequence[Function], seconds: float
) -> Recording:
    """Tests that run out of time still give the calls that they have made."""
    paths, checks, found = sorted({function.path for function in functions}), python_suites(goal), Recording()
    contents = patch.store.read_many(patch.change.after, paths)
    edits = [edit for path in paths for edit in _decorators(path, contents[path], functions)]
    tree, seconds = tree_with(patch.store, patch.change.after, edits), seconds / max(1, len(checks))
    for check in checks:
        known = baseline[check.name]
        only = _naming(patch, check, known, functions) if known.duration * _QUICK > seconds else None
        hurried = replace(check, spec=check.spec.model_copy(update={"timeout_seconds": seconds}))
        found.add(result := runner.run(hurried, tree, "comparison", RunOptions(only, watch_lines=paths)))
        if result.exit_code is None:
            found.notes.append(f"Time ran out for {check.name}, so only some of its tests' calls were used.")
        elif result.problem or (result.has_uncollected and not known.has_uncollected):
            found.notes.append(f"Some of {check.name}'s tests could not be run with their calls being recorded.")
        elif only:
            found.notes.append(f"{check.name} is slow, so only the test files that name a changed function were run.")
    return found


def _decorators(path: str, content: bytes, functions: Sequence[Function]) -> Iterator[Edit]:
    """A function's goes below its own decorators and a class's above them, which is where each sees a plain call."""
    file, keys = FileChange(path, None, None, b"", content), {function.key for function in functions}
    for item in definitions(path, content):
        if is_function(item) and (key := f"{path}::{'.'.join(item.key)}") in keys:
            at, decorator = item.core.start, b"recorded(%s)" % ascii(key).encode()
        elif item.kind == "type":
            at, decorator = item.node.start, b"remembered"
        else:
            continue
        indent = content[content.rfind(b"\n", 0, at) + 1 : at].removeprefix(b"\xef\xbb\xbf")
        if not item.within:  # in Python 3.8 a decorator cannot import its module itself
            yield Edit(file, item.node.start, item.node.start, b"import signoff_inputs as _signoff\n" + indent)
        yield Edit(file, at, at, b"@_signoff.%s\n%s" % (decorator, indent))


def _naming(patch: Patch, check: PlannedCheck, known: CheckResult, functions: Sequence[Function]) -> Selection | None:
    """The test files that name one of the functions, or its class. None if all do, or none."""
    names = "|".join({function.name.partition(".")[0] for function in functions})
    paths = patch.store.grep(patch.change.after, rf"\b({names})\b")
    found = {path: path for path in paths if patch.contract.is_test(path) and check.may_run(path)}
    return found if found and any(case.path not in found for case in (known.tests or {}).values()) else None
