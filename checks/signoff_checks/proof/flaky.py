"""Runs a check again, to tell a flaky test from one that merely depends on the rest of its suite."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from signoff_checks.execution.executor import Side
from signoff_checks.purposes import Purpose
from signoff_checks.runners.identity import under_ids_of
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.protocol import EVERYTHING, Orders
from signoff_checks.runners.result import CheckResult
from signoff_checks.sampler import Sampler


def differing(first: CheckResult, second: CheckResult, tests: Iterable[str]) -> set[str]:
    return {test for test in tests if first.case(test).green != second.case(test).green}


@dataclass(frozen=True)
class Runs:
    """One check on one snapshot, to be run as often as it takes."""

    sampler: Sampler
    check: PlannedCheck
    tree: str
    side: Side = "patch"
    changed: Collection[str] = ()
    """The files between which tests may have moved."""

    def run(self, purpose: Purpose, like: CheckResult, orders: Orders = EVERYTHING) -> CheckResult:
        """The tests of the result have the ids that they have in `like`."""
        if orders.only:
            entries = self.sampler.executor.store.entries(self.tree)
            present = {name: path for name, path in orders.only.items() if not path or path in entries}
            orders = replace(orders, only=present or None)
        return under_ids_of(like, self.sampler.run(self.check, self.tree, purpose, orders, self.side), self.changed)

    def flaky(self, first: CheckResult, tests: Iterable[str], alone: CheckResult | None = None) -> set[str]:
        """Those of `tests` on which two runs of the same command disagree. `alone` is a run of just them."""
        tests = {test for test in tests if not first.case(test).timed_out}  # too slow to wait for again
        if not tests:
            return set()
        just_them = Orders(first.selection(tests))
        alone = alone or self.run("rerun", first, just_them)
        odd = differing(first, alone, tests)
        if not odd or just_them.only is None:
            return odd
        flaky = differing(alone, self.run("rerun", first, just_them), odd)
        return flaky | (differing(first, self.run("rerun", first), odd) if odd - flaky else set())
