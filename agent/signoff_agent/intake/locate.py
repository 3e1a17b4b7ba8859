"""Finds what a CI log names among this machine's tests and checks, whatever paths the other machine had."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from signoff_agent.journal.events import LoggedFailure
from signoff_checks.goal import Goal, Results
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import Case
from signoff_checks.runners.steps import Step
from signoff_checks.runners.table import tool_of

Parts = tuple[str, ...]
_SCRIPTS = {"tsc": r"type|tsc", "eslint": r"^lint"}
_NPM = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)? ([\w:.-]+)")


@dataclass
class Located:
    targets: list[str] = field(default_factory=list)
    elsewhere: list[str] = field(default_factory=list)
    """Why each of the others is no failure here."""
    happens_here: bool = False

    def add(self, target: str, *, red: bool, otherwise: str = "passes") -> None:
        if target not in self.targets:
            self.targets.append(target)
            self.happens_here |= red
            self.elsewhere += [] if red else [f"{target} {otherwise}"]


def locate(logged: Sequence[LoggedFailure], goal: Goal, results: Results) -> Located:
    found, tests = Located(), _Tests(results) if logged else None
    for failure in logged:
        if failure.test and tests and (cases := tests.called(failure.test)):
            for test, case in cases.items():
                if case.green or case.red:
                    found.add(test, red=case.red)
                else:
                    found.elsewhere.append(f"{test} is {case.outcome.replace('_', ' ')}")
        elif checks := [
            check for check in goal.checks if _is_meant(check, failure) and not results[check.name].skipped
        ]:
            for check in checks:
                found.add(check.name, red=not results[check.name].clean)
        else:
            found.elsewhere.append(f"{failure} is no {'test' if failure.test else 'check'} of this checkout")
    return found


def _parts(test: str) -> Parts:
    """`/builds/x/tests/test_a.py::T::test_b[1.5]` and JUnit's `tests.test_a.T::test_b[1.5]` end alike."""
    name, bracket, parameters = test.partition("[")
    *folders, last = re.split(r"::|[/\\.]", re.sub(r"\.py(?=::|$)", "", name))
    return (*filter(None, folders), last + bracket + parameters)


class _Tests:
    def __init__(self, results: Results) -> None:
        self._by_last_part: dict[str, list[tuple[Parts, str, Case]]] = defaultdict(list)
        self._by_alias: dict[str, list[tuple[str, Case]]] = defaultdict(list)
        self._broken: list[tuple[str, str, Case]] = []
        self._cases = {test: case for result in results.values() for test, case in (result.tests or {}).items()}
        for test, case in self._cases.items():
            parts = _parts(case.path + "".join(test.partition("::")[1:]) if case.path.endswith(".py") else test)
            for name in {parts[-1], parts[-1].partition("[")[0]}:
                self._by_last_part[name].append((parts[:-1], test, case))
            for alias in {case.alias, case.alias.rpartition("::")[2]} - {""}:
                self._by_alias[alias].append((test, case))
            if case.phase == "collect":
                self._broken.append((parts[-1], test, case))

    def _by_their_runners_names(self, logged: str) -> dict[str, Case]:
        """Go's and Cargo's logs name no file, and a JavaScript test's title may hold anything."""
        file, _, name = logged.partition("::")
        found = {
            test: case
            for test, case in self._by_alias.get(name, [])
            if not file or f"/{case.path}".endswith(f"/{file}") or f"/{file}".endswith(f"/{case.path}")
        }
        return {test: case for test, case in found.items() if case.red} or found

    def called(self, logged: str) -> dict[str, Case]:
        """The tests whose names agree best from the end. One name may be the tail of the other."""
        if logged in self._cases:
            return {logged: self._cases[logged]}
        if known := self._by_their_runners_names(logged):
            return known
        *wanted, name = _parts(logged)
        candidates = [(_agreeing(wanted, parts), test, case) for parts, test, case in self._by_last_part[name]]
        best = max((count for count, _, _ in candidates), default=-1)
        if best >= 0:
            return {test: case for count, test, case in candidates if count == best}
        broken = {test: case for module, test, case in self._broken if module in wanted}
        # A file that could not be collected there may load here.
        inside = {t: case for t, case in self._cases.items() if "::" not in logged and _parts(case.path)[-1] == name}
        return broken or dict(list(inside.items())[:1])


def _agreeing(one: Sequence[str], other: Sequence[str]) -> int:
    """How many parts are the same, from the end; -1 unless the shorter name is wholly matched, or its last two."""
    count = next((n for n, (a, b) in enumerate(zip(one[::-1], other[::-1], strict=False)) if a != b), None)
    if count is None:
        return min(len(one), len(other))
    return count if count >= 2 else -1


def _is_meant(check: PlannedCheck, failure: LoggedFailure) -> bool:
    if failure.tool:
        if failure.tool in ("ruff", "mypy"):
            return any(tool.name == failure.tool for tool in map(tool_of, check.steps) if tool)
        return failure.tool in check.spec.run or bool(re.search(_SCRIPTS.get(failure.tool, failure.tool), check.name))
    words, ours = failure.command.split(), check.spec.run.split()
    if not words:
        return False
    scripts = {*_NPM.findall(failure.command)} & {check.name, *_NPM.findall(check.spec.run)}
    same_tool = check.tool == "mypy" and check.tool in words
    same_tool = same_tool or any(runner.recognises(Step(tuple(words), ".")) for runner in check.runners)
    same_tool = same_tool or (check.tool == "ruff" and "ruff" in words and "format" not in words)
    return bool(scripts) or same_tool or f" {' '.join(ours)} " in f" {' '.join(words)} "
