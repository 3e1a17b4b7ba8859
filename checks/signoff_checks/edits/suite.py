"""One check's tests on edited code: with short time limits, and until one fails."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from signoff_checks.check_runner import CheckRunner
from signoff_checks.edits.edit import Edit
from signoff_checks.edits.forks import Forks
from signoff_checks.goal import Goal
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import WHOLE, CheckResult, Coverage
from signoff_checks.runners.swaps import Swapped, Tests

_SPARE_SECONDS, _SLOWDOWN = 2, 3  # edited code hangs if a test takes this much longer than the whole check did
_SLOW_SECONDS, _SLOW_SHARE = 0.05, 1 / 50  # a test is slow if it takes more than both
_START_SECONDS = 60  # for a whole run, which may have to compile


class Suite:
    def __init__(self, runner: CheckRunner, goal: Goal, check: PlannedCheck, baseline: CheckResult, tree: str) -> None:
        self.runner, self.check, self.tree = runner, check, tree
        red = goal.red_targets(check, baseline)
        self.targets = list(red) if baseline.selection(red) else []
        """Tests that are known to pass on the patch before it has been run again."""
        self.known = baseline
        self.tolerated = {test for test, case in baseline.cases.items() if case.red and test not in red}
        """The tests that fail on the patch as it is."""
        self.ran: Coverage = {}
        self.is_measured = False
        """Whether a line that `ran` lacks really does not run."""
        self.problem = ""
        self.forks = Forks(runner, check, tree)
        self._passes_alone: dict[str, bool] = {}

    @property
    def seconds(self) -> float:
        """How long it takes when no test hangs."""
        hung = sum(case.timed_out for case in (self.known.tests or {}).values())
        return max(0.0, self.known.duration - hung * self.check.spec.test_timeout_seconds)

    @property
    def quick_targets(self) -> list[str]:
        slow = self._slow_seconds
        return [test for test in self.targets if self.known.case(test).seconds <= slow]

    def slow_ones_last(self, tests: Iterable[str]) -> list[str]:
        """The others keep their order, which they may need."""
        slow = self._slow_seconds
        return sorted(tests, key=lambda test: max(slow, self.known.case(test).seconds))

    @property
    def _slow_seconds(self) -> float:
        return max(_SLOW_SECONDS, _SLOW_SHARE * self.seconds)

    def measure(self, probed: str, paths: Collection[str]) -> None:
        """Runs it all with coverage. If that makes tests fail, a plain run says what passes on the patch."""
        result = self.runner.run(self.check, probed, "gaps", RunOptions(watch_lines=paths))
        self.ran, self.is_measured = result.ran, not (result.problem or self._newly_red(result))
        if not self.is_measured:
            result = self.runner.run(self.check, self.tree, "gaps")
        self.problem = result.problem or ("it now fails on the patch" if WHOLE in self._newly_red(result) else "")
        self.learn_from(result)

    def learn_from(self, result: CheckResult) -> None:
        """`result` is a whole run of the patch."""
        self.known, self.tolerated = result, {test for test, case in result.cases.items() if case.red}

    def _newly_red(self, result: CheckResult) -> list[str]:
        return [test for test, case in result.cases.items() if case.red and test not in self.tolerated]

    def failures(self, tree: str, tests: Collection[str] | None = None) -> list[str]:
        """What fails on `tree` and not on the patch, among `tests` or all."""
        only = None if tests is None else self.known.selection(tests)
        tolerated = {test: self.known.case(test).path for test in self.tolerated}
        result = self.runner.run(self._hurried, tree, "gaps", RunOptions(only, tolerated=tolerated))
        red = self._newly_red(result)
        if only is None:
            return [test or self.check.name for test in red] or ([self.check.name] if result.problem else [])
        return [test for test in red if test and test != "(coverage threshold)"]

    def trusted(self, tests: Collection[str]) -> set[str]:
        """Those that pass on the patch without the rest of the suite. The others fail whatever the edit."""
        unknown = [test for test in tests if test not in self._passes_alone and self.known.selection([test])]
        if unknown:
            result = self.runner.run(self._hurried, self.tree, "gaps", RunOptions(self.known.selection(unknown)))
            self._passes_alone |= {test: not result.case(test).red for test in unknown}
        return {test for test in tests if self._passes_alone.get(test, True)}

    @property
    def can_swap(self) -> bool:
        return [runner.name for runner in self.check.runners] == ["pytest"]

    @property
    def runs_alone(self) -> bool:
        return self.runner.runs_share_state or bool(self.check.spec.lock)

    def swap(self, edit: Edit, tests: Iterable[str], *, watch: bool = False) -> Swapped:
        cases = {test: self.known.case(test) for test in tests}
        slowest = max((case.seconds for case in cases.values() if not case.timed_out), default=0)
        return self.forks.try_edit(edit, Tests({test: case.path for test, case in cases.items()}, slowest, watch))

    @property
    def _hurried(self) -> PlannedCheck:
        spec, limit = self.check.spec, _SPARE_SECONDS + _SLOWDOWN * self.seconds
        start = _START_SECONDS if any(runner.name in ("go", "cargo") for runner in self.check.runners) else limit
        limits = {
            "test_timeout_seconds": min(spec.test_timeout_seconds, limit),
            "timeout_seconds": min(spec.timeout_seconds, start + limit),
        }
        return replace(self.check, spec=spec.model_copy(update=limits))
