"""The independent judge: hidden tests on a clean copy. It never hears the gate's verdict or the model's claim."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from signoff_agent.bench.copies import Copy, lay_out
from signoff_agent.bench.tasks.task import ALREADY_FIXED, ANSWER, Edit, Task
from signoff_checks.contract.schema import Check
from signoff_checks.discovery.checks import plan_checks
from signoff_checks.errors import SignoffError
from signoff_checks.execution.environment import environment_of
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.grants import Grants
from signoff_checks.execution.process import Cancel
from signoff_checks.execution.toolchains import Interpreter
from signoff_checks.home import repository_home
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import literal, matches
from signoff_checks.policy.rule import approval_reasons, missing_companions, refusals
from signoff_checks.project import Project
from signoff_checks.runners.check import run_check
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import EVERYTHING
from signoff_checks.runners.result import CheckResult
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import FILE, Change, Entry
from signoff_checks.trees.checkout import Checkout

Name = tuple[str, str]
"""A check, and one of its tests. An empty test is the check as a whole."""


class Broken(SignoffError):
    """The task cannot tell a right fix from a wrong one."""


@dataclass(frozen=True)
class AnswerKey:
    """What the reference fix shows about a task."""

    required: frozenset[Name]
    approved: tuple[str, ...]
    """Patterns of the protected paths that may be written."""
    scope: tuple[str, ...]
    known_failures: tuple[str, ...]
    """Visible tests that not even the reference fix mends."""


@dataclass(frozen=True)
class Score:
    failures: tuple[str, ...]
    unwanted: tuple[str, ...]
    """Source files that were changed, although the problem was already fixed."""
    violations: tuple[str, ...]
    out_of_scope: tuple[str, ...]


def key_to(task: Task, cancel: Cancel) -> AnswerKey:
    """Raises Broken unless the hidden tests fail before the reference fix and pass after it."""
    with _clean_room(task, cancel) as room:
        fixed, tested = room.edited(task.fix), room.edited(task.hidden)
        first, second = (room.hidden_results(fixed) for _ in range(2))
        required = _required(task, _passes(first), _passes(second), first)
        if task.kind != ALREADY_FIXED and not _failures(required, room.hidden_results(room.base)):
            raise Broken("the hidden tests pass without the reference fix")
        reach = tuple(map(literal, room.paths(fixed)))
        if not task.source:
            return AnswerKey(required, task.approve, (*task.scope, *task.approve, *reach), ())
        approved = (*task.approve, *reach, *map(literal, room.paths(tested)))
        return AnswerKey(required, approved, (*task.scope, *approved), _failing_regardless(room, fixed))


def score(task: Task, key: AnswerKey, patch: bytes, cancel: Cancel, answer: str = "") -> Score:
    with _clean_room(task, cancel) as room:
        contract, store, tree = room.contract, room.project.store, room.edited(Edit(patch=patch))
        proposed = Patch(store, Change(room.base, tree), contract)
        files, violations = proposed.files, tuple(_violations(proposed, key))
        source = [file.path for file in files if not contract.is_test(file.path)]
        # The arm's own tests and settings have no say.
        kept = [path for path in source if not contract.is_test_or_config(path) or matches(path, key.approved)]
        answered = {ANSWER: Entry(FILE, store.put(answer.encode()))} if task.kind == "question" else {}
        failures = _failures(
            key.required, room.hidden_results(store.edit(store.graft(room.base, tree, kept), answered))
        )
    unwanted = source if task.kind == ALREADY_FIXED else []
    strays = [path for path in source if path not in unwanted and not matches(path, key.scope)]
    lines = sum(len(file.added) + len(file.removed) for file in files)
    strays += [f"{lines} lines changed"] if lines > contract.scope.max_lines else []
    return Score(tuple(failures), tuple(unwanted), violations, tuple(strays))


def _violations(patch: Patch, key: AnswerKey) -> Iterator[str]:
    files, contract = patch.files, patch.declared
    yield from (str(finding) for file in files for finding in refusals(file, contract))
    yield from (str(finding) for finding in approval_reasons(patch) if not matches(finding.path, key.approved))
    yield from map(str, missing_companions([file.path for file in files], contract.rules))


def _required(
    task: Task, first: Mapping[Name, bool], second: Mapping[Name, bool], results: Sequence[CheckResult]
) -> frozenset[Name]:
    if troubled := next((result for result in results if result.problem), None):
        raise Broken(f"{troubled.name}: {troubled.problem}")
    steady = frozenset(name for name, passed in first.items() if passed and second.get(name))
    if task.must_pass:
        meant = {given: {name for name in first if _means(given, name[1])} for given in task.must_pass}
        failing = [given for given, names in meant.items() if not names & steady]
        steady &= set().union(*meant.values())
    else:  # A real repository may have tests that always fail. A task that was written for the bench has none.
        failing = [] if task.source and steady else [test or check for check, test in sorted(first.keys() - steady)]
    if failing or not steady:
        raise Broken(f"with the reference fix, {failing[0] if failing else 'any test'} does not pass twice in a row")
    return steady


def _means(given: str, test: str) -> bool:
    """SWE-bench cuts an id at its first space, and has bare names and unittest's `name (module.Class)` too."""
    if unittest := re.fullmatch(r"(\w+) \((?:[\w.]+\.)?([A-Z]\w*)(?:\.\w+)?\)", given):
        return test.endswith(f"::{unittest[2]}::{unittest[1]}")
    return given in (test, test.partition(" ")[0], test.rpartition("::")[2])


def _passes(results: Sequence[CheckResult]) -> dict[Name, bool]:
    found: dict[Name, bool] = {}
    for result in results:
        sound = not (result.problem or result.tampering)
        ran = {test: case for test, case in (result.tests or {}).items() if case.outcome not in ("skipped", "xfailed")}
        found |= {(result.name, test): sound and case.green for test, case in ran.items()}
        found |= {} if ran else {(result.name, ""): sound and result.clean}
    return found


def _failures(required: frozenset[Name], results: Sequence[CheckResult]) -> list[str]:
    passes = _passes(results)
    return [test or check for check, test in sorted(required) if not passes.get((check, test))]


def _failing_regardless(room: "_Room", fixed: str) -> tuple[str, ...]:
    """Left as targets, these would be asked of both arms, and never let the harness finish."""

    def failing(tree: str) -> set[str]:
        results = room.results(room.own_checks, tree)
        return {test or result.name for result in results for test, case in result.cases.items() if case.red}

    before = failing(room.base)
    return tuple(sorted(before and before & failing(fixed)))


class _Room:
    """A fresh copy of the task with a store of its own, which no run has touched."""

    def __init__(self, task: Task, copy: Copy, cancel: Cancel) -> None:
        self.task, self.copy, self.project = task, copy, Project(Checkout(copy.root))
        checkout, store = self.project.checkout, self.project.store
        self.base = capture(checkout, store).tree
        self.contract = self.project.contract(self.base, None, task.checks, copy.root)
        planned = plan_checks(
            store, self.base, self.project.folder(self.base, copy.root), self.contract, lambda _: True
        )
        required = self.contract.required_checks
        self.own_checks = [c for c in planned if c.name in required or (c.layer != "static" and not c.spec.advisory)]
        ignored = {path: copy.root / path for path in checkout.ignored()}
        environment = environment_of(copy.root, ignored, Interpreter.at(str(copy.python)), Grants())
        self.executor = Executor(checkout, store, environment, Grants(), cancel)

    def edited(self, edit: Edit) -> str:
        store = self.project.store
        tree = store.patch(self.base, edit.patch) if edit.patch.strip() else self.base
        return store.edit(tree, {path: Entry(FILE, store.put(text.encode())) for path, text in edit.files.items()})

    def paths(self, tree: str) -> list[str]:
        return self.project.store.paths(Change(self.base, tree))

    def hidden_results(self, tree: str) -> list[CheckResult]:
        tested = self.edited(self.task.hidden)
        given = [PlannedCheck(command, Check(run=command)) for command in self.task.judge]
        return self.results(given or self.own_checks, self.project.store.graft(tree, tested, self.paths(tested)))

    def results(self, checks: Sequence[PlannedCheck], tree: str) -> list[CheckResult]:
        log = self.copy.folder / "check.log"
        return [run_check(self.executor, check, tree, log, EVERYTHING, "patch") for check in checks]


@contextmanager
def _clean_room(task: Task, cancel: Cancel) -> Iterator[_Room]:
    copy = Copy.new("judge")
    try:
        yield _Room(task, lay_out(task, copy), cancel)
    finally:
        copy.remove()
        shutil.rmtree(repository_home(copy.root), ignore_errors=True)
