"""Looks for proof among the tests that a patch adds or edits, by running them on the base's source."""

from dataclasses import dataclass, replace
from functools import cached_property

from signoff_checks.proof.flaky import differing
from signoff_checks.proof.reproduction import Reasons, twice_on_old_source
from signoff_checks.proof.subject import Subject
from signoff_checks.runners.identity import under_ids_of
from signoff_checks.runners.protocol import Orders
from signoff_checks.runners.result import CheckResult, Selection
from signoff_checks.syntax.nodes import CODE_SUFFIXES

_MOST_NOTES = 5


@dataclass(frozen=True)
class _Tried:
    """Some of the patch's tests, run twice on the base's source and once more on the patch's."""

    first: CheckResult
    second: CheckResult
    fixed: CheckResult | None


@dataclass
class NewTests:
    subject: Subject
    _early: _Tried | None = None

    @cached_property
    def _tree(self) -> str:
        return self.subject.patch.on_old_source()

    @property
    def _is_needed(self) -> bool:
        change = self.subject.patch.change
        return bool(self.subject.patch.judging) and self._tree not in (change.before, change.after)

    def begin(self) -> None:
        """With those that can be foreseen without the patch's results."""
        subject = self.subject
        can_begin = self._is_needed and subject.before.selectable
        if can_begin and (only := subject.edits.likely_ids(subject.check, subject.before)):
            self._early = self._try(only, replace(subject.before, tests=None))

    def finish(self) -> None:
        subject, after = self.subject, self.subject.after
        if not self._is_needed:
            return
        left = self._candidates()
        if (early := self._early) and early.fixed:
            fixed = under_ids_of(after, early.fixed)
            ran = {test for test in left if fixed.case(test).outcome != "not_run"}
            left -= ran
            self._judge(ran, early)
        elif early:
            first = under_ids_of(after, early.first)
            left -= {test for test in left if first.case(test).green}
        if left and not subject.evidence.reproductions:
            everything = left >= {test for test, case in (after.tests or {}).items() if case.green}
            self._judge(left, self._try(None if everything else after.selection(left), after))

    def _candidates(self) -> set[str]:
        """A change to what tests share, such as a helper or an expected file, may have changed any of them."""
        subject, before, after = self.subject, self.subject.before, self.subject.after
        green = {test for test, case in (after.tests or {}).items() if case.green}
        if self._shared:
            return green
        return {t for t in green if after.case(t).path in subject.held or subject.edits.is_edited(t, before, after)}

    @cached_property
    def _shared(self) -> list[str]:
        subject = self.subject
        with_tests = {case.path for result in (subject.before, subject.after) for case in result.cases.values()}
        changed = (file.path for file in subject.patch.judging if file.old and file.path not in with_tests)
        is_test = subject.patch.contract.is_test
        return [
            path for path in changed if is_test(path) or path in subject.patch.inner or path.endswith("conftest.py")
        ]

    def _try(self, only: Selection | None, like: CheckResult) -> _Tried:
        subject = self.subject
        unfixed = subject.with_old_source(self._tree)
        first, second = twice_on_old_source(unfixed, like, only, can_rehearse=subject.before.can_rehearse)
        if not any(case.red for case in (first.tests or {}).values()):
            return _Tried(first, second, None)
        runs = subject.with_new_source(subject.patch.change.after)
        return _Tried(first, second, runs.run("rerun", like, Orders(only, watch_calls=True)))

    def _judge(self, tests: set[str], tried: _Tried) -> None:
        subject, after = self.subject, self.subject.after
        if not tried.fixed:
            return
        first, second, fixed = (under_ids_of(after, run) for run in (tried.first, tried.second, tried.fixed))
        tests = {test for test in tests if first.case(test).red}
        if (odd := differing(after, fixed, tests)) and fixed.only is not None:
            self._judge(odd, self._try(None, after))  # they need their suite, and fail alone anywhere
        elif odd:
            subject.evidence.flaky |= odd
        reasons = Reasons(subject.goal, subject.edits, subject.before, replace(after, called=fixed.called))
        found = reasons.sort(tests - odd, first, second)
        found.refused |= {test: why for test in found.confirmed if (why := self._only_weaker(test))}
        subject.evidence.flaky |= found.flaky
        subject.evidence.reproductions |= found.confirmed - found.refused.keys()
        for test, why in sorted(found.refused.items())[:_MOST_NOTES]:
            subject.note("not-a-reproduction", f"no proof: {why}", test)

    def _only_weaker(self, test: str) -> str:
        """If it failed before and its old version still does, the patch has met a lower demand or a different one."""
        subject, old = self.subject, self.subject.evidence.old_tests
        if not subject.before.case(test).red or (old and old.case(test).green):
            return ""
        helpers = [path for path in self._shared if path.endswith(CODE_SUFFIXES) and path in subject.held]
        if helpers or subject.edits.is_weakened(test, subject.before, subject.after):
            how = f"{helpers[0]} has changed" if helpers else "the new one asserts less"
            return f"its old version still fails, and {how}"
        return ""
