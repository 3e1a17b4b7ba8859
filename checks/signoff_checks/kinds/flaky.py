"""A flaky test is fixed if it passes so many times in a row that its old rate of failure cannot explain that."""

import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from signoff_checks.check_runner import CheckRunner, in_parallel, shown_as_one
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal, Results
from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.proof.check_state import CheckOnSnapshot
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import WHOLE, Case, CheckResult

_LUCK = 1 / 1000
_ENOUGH_FAILURES = 8  # about the number that needs the fewest runs in all
_MOST_ON_BASE, _MOST_WITHOUT_A_FAILURE, _MOST_ON_PATCH = 300, 100, 1000
_MOST_TESTS = 10
_AT_ONCE = 4


def prove(passed: Passed) -> Proven:
    named = named_tests(passed.goal, passed.baseline)
    if not 0 < len(named) <= _MOST_TESTS:
        how = f"{len(named)} tests are named, and at most {_MOST_TESTS} are repeated" if named else "no test is named"
        return Proven(missing=(f"nothing broke, but {how}",), advice="Name the flaky test with --target.")
    with shown_as_one(passed.on_patch, "flaky", "repeat the named tests", passed.patch.change.after) as outcome:
        each = [_Repeats(passed, check, test).prove() for check, test in named]
        shown = tuple(line for one in each for line in one.shown)
        missing = tuple(line for one in each for line in one.missing if one.advice or not shown)
        findings = tuple(finding for one in each for finding in one.findings)
        lines = [line for one in each for line in (*map(str, one.findings), *one.missing, *one.shown)]
        outcome.record(lines, failed=bool(missing or findings))
    advice = next((one.advice for one in each if one.advice), "If it needs other tests to fail, name its check.")
    return Proven(shown, missing, advice, findings)


def named_tests(goal: Goal, baseline: Results) -> list[tuple[PlannedCheck, str]]:
    """By the targets, or else by the task's words."""
    words = set(re.findall(r"\w+", goal.task))
    ran = [
        (check, test, case)
        for check in goal.suites(baseline)
        for test, case in baseline[check.name].cases.items()
        if case.green or case.red
    ]
    targets = [(c, t) for c, t, case in ran if goal.is_named(t, case) or (t == WHOLE and c.name in goal.targets)]
    return targets or [(check, test) for check, test, _ in ran if test.partition("[")[0].rpartition("::")[2] in words]


def luck(failures: int, runs: int, passes: int) -> float:
    """The chance that all the failures fall in the base's runs, if the patch changed nothing (Fisher's exact test)."""
    return math.comb(runs, failures) / math.comb(runs + passes, failures)


def passes_needed(failures: int, runs: int) -> int:
    """It is more than the measured rate alone would ask for, as that rate may be too high by chance."""
    return next(passes for passes in count(1) if passes > _MOST_ON_PATCH or luck(failures, runs, passes) < _LUCK)


@dataclass(frozen=True)
class _Repeats:
    passed: Passed
    check: PlannedCheck
    test: str

    @property
    def _before(self) -> CheckResult:
        return self.passed.baseline[self.check.name]

    def prove(self) -> Proven:
        passed, name, failures, runs = self.passed, self.test or self.check.name, 0, 0
        if TestEdits(passed.patch).is_weakened(self.test, self._before, passed.measured.results[self.check.name]):
            advice = "Keep its assertions, and take away the cause of the failures."
            return Proven(missing=(f"{name} now asserts less, so its passing proves nothing",), advice=advice)
        for case in self._outcomes(passed.on_base, passed.goal.base):
            failures, runs = failures + case.red, runs + 1
            if failures >= _ENOUGH_FAILURES or runs >= (_MOST_ON_BASE if failures else _MOST_WITHOUT_A_FAILURE):
                break
        on_base = f"failed {failures} of {runs} runs before the patch"
        if not failures:
            return Proven(missing=(f"{name} {on_base}, so there is no flakiness to see fixed",))
        if (needed := passes_needed(failures, runs)) > _MOST_ON_PATCH:
            advice = "Add a test that makes it fail every time, and use --kind fix."
            return Proven(
                missing=(f"{name} {on_base}, too rarely for {_MOST_ON_PATCH} passes to prove a fix",), advice=advice
            )
        for number, case in zip(
            range(1, needed + 1), self._outcomes(passed.on_patch, passed.patch.change.after), strict=False
        ):
            if not case.green:
                how = case.message.partition("\n")[0] or case.outcome.replace("_", " ")
                message = f"{on_base}, and again in run {number} of {needed} with the patch: {how}"
                place = (self.check.name, self.test, case.path, case.line)
                return Proven(findings=(Finding(self.check.layer, "target", message, "failure", *place),))
        odds = f"{1 / luck(failures, runs, needed):,.0f}"
        return Proven((f"{name} {on_base}, and passed {needed} in a row with the patch; luck is 1 in {odds}",))

    def _outcomes(self, runner: CheckRunner, tree: str) -> Iterator[Case]:
        """Each run is a new process, with its own order of sets."""
        changed, options = self.passed.measured.changed, RunOptions(self._before.selection([self.test]))
        with runner.unobserved() as quiet:

            def once(seed: int) -> Case:
                runs = CheckOnSnapshot(quiet.with_hash_seed(seed), self.check, tree, "patch", changed)
                return runs.run("rerun", self._before, options).case(self.test)

            while True:
                yield from in_parallel(once, random.sample(range(1, 2**32), _AT_ONCE))
