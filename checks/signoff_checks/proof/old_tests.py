"""Runs the base's tests on the patch's source, wherever the patch's own tests could have made a difference."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial

from signoff_checks.proof.reproduction import fails_for_a_name
from signoff_checks.proof.subject import Subject
from signoff_checks.purposes import UNDER_BASE
from signoff_checks.runners.protocol import Orders
from signoff_checks.runners.result import WHOLE, CheckResult
from signoff_checks.syntax.nodes import CODE_SUFFIXES
from signoff_checks.trees.change import FileChange


@dataclass
class OldTests:
    subject: Subject
    _result: CheckResult | None = None

    @cached_property
    def _tree(self) -> str:
        return self.subject.patch.under_old_tests()

    @cached_property
    def _additions(self) -> list[FileChange]:
        """The changes to tests that need no approval. Nobody vouches for these, so they must not affect other tests."""
        return [file for file in self.subject.patch.judging if file.path not in self.subject.held]

    @cached_property
    def _counting(self) -> set[str]:
        before = self.subject.before
        return {test for test, case in before.cases.items() if case.green} | self.subject.targets

    @property
    def _is_needed(self) -> bool:
        return bool(self.subject.patch.judging) and self.subject.runs_on_the_base

    def begin(self) -> None:
        """With those that can be foreseen without the patch's results."""
        subject = self.subject
        if self._is_needed:
            in_changed_files = {t for t, case in subject.before.cases.items() if case.path in subject.edits.paths}
            self._run(self._wanted(subject.before, in_changed_files))

    def finish(self) -> None:
        subject, before, after = self.subject, self.subject.before, self.subject.after
        if not self._is_needed or after.problem:
            return
        edited = {test for test in after.tests or () if subject.edits.is_edited(test, before, after)}
        lost = {test for test in after.went_wrong(self._counting) if not after.case(test).red}
        self._run(self._wanted(after, edited) | lost)
        if unloadable := self._unloadable():
            self._tree, self._result = subject.patch.under_old_tests(keeping=unloadable), None
            self._run({WHOLE})
        if self._result and self._result.only is not None and self._only_fail_here(self._result) - edited:
            self._run({WHOLE})  # they may just need the rest of their suite
        if result := self._result:
            if self._tree != subject.goal.base:
                doubted = self._only_fail_here(result) - edited
                subject.evidence.flaky |= subject.with_new_source(self._tree).flaky(result, doubted)
            subject.evidence.old_tests = result
            subject.evidence.without_additions = self._without_additions(result)
        for test in sorted(edited & self._counting):
            if after.case(test).green and subject.edits.is_weakened(test, before, after):
                subject.note("test-weakened", "it may assert less than it did", test)

    def _unloadable(self) -> set[str]:
        """The test files that were only tidied, and whose old version imports a name which is gone."""
        tidied = {file.path for file in self._additions if file.old and file.new}
        cases = (self._result.tests or {}).values() if self._result else ()
        return {case.path for case in cases if case.red and case.phase == "collect"} & tidied

    def _wanted(self, result: CheckResult, edited: set[str]) -> set[str]:
        subject, check = self.subject, self.subject.check
        if not (check.runners and subject.before.selectable) or not all(map(self._is_quiet, self._loaded(result))):
            return {WHOLE}
        holding = partial(subject.patch.store.holding, subject.patch.change.after)
        free = {test for test in edited if result.case(test).path not in subject.held}
        exposed = {test for runner in check.runners if free for test in runner.exposed_to(free, result, holding)}
        held = {test for test in edited if subject.before.case(test).path in subject.held}
        return (exposed | held) & self._counting | subject.targets

    def _loaded(self, result: CheckResult) -> list[FileChange]:
        """The additions, and the source that perhaps only they bring in."""
        subject = self.subject
        own = [file for file in self._additions if file.new and subject.check.may_hold(file.path)]
        brought_in = result.imported.keys() - subject.before.imported.keys() if own else set()
        return [*own, *(file for file in subject.patch.sources if file.path in brought_in)]

    def _is_quiet(self, file: FileChange) -> bool:
        # A new module among the tests can be imported in place of the project's own.
        is_new_module = file in self._additions and file.path.endswith(".py") and not file.old and file.after.strip()
        could_stand_in = is_new_module and not re.search(r"test_[^/]*$|(_test|tests)\.py$", file.path)
        return not could_stand_in and self.subject.edits.loads_quietly(file)

    def _run(self, tests: set[str]) -> None:
        subject, before, known = self.subject, self.subject.before, self._result
        if self._tree == subject.goal.base and subject.on_base is subject.on_patch:
            self._result = before
        elif tests and not (known and all(known.covers(test, before.case(test)) for test in tests)):
            only = None if tests >= self._counting - {WHOLE} else before.selection(tests)
            self._result = subject.with_new_source(self._tree).run(UNDER_BASE, before, Orders(only))

    def _only_fail_here(self, result: CheckResult) -> set[str]:
        before, after = self.subject.before, self.subject.after
        ran = (test for test in self._counting if result.covers(test, before.case(test)) and after.case(test).green)
        return {test for test in result.went_wrong(ran) if result.case(test).phase != "collect"}

    def _without_additions(self, old: CheckResult) -> CheckResult | None:
        """What fails under the old tests may pass because of a change that needs approval, or because of another."""
        subject = self.subject
        if not subject.held:
            return old
        code = [file.path for file in self._additions if file.path.endswith(CODE_SUFFIXES)]
        failing = self._only_fail_here(old) - {WHOLE}
        tests = {test for test in failing if subject.after.case(test).path not in subject.held}
        if not (code and tests):
            return None
        runs = subject.with_new_source(subject.patch.under_old_tests(keeping=subject.edits.paths - set(code)))
        result = runs.run(UNDER_BASE, subject.before)
        red = {test: case for test in tests if (case := result.case(test)).red and not fails_for_a_name(case)}
        return replace(result, tests=red, only=tuple(red), problem="") if red else None
