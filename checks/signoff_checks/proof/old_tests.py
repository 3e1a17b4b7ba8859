"""Runs the base's tests on the patch's source, wherever the patch's test changes could have hidden a failure."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial

from signoff_checks.proof.check_state import CheckState
from signoff_checks.proof.new_tests import fails_for_a_name
from signoff_checks.run_reason import UNDER_BASE
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import WHOLE, CheckResult
from signoff_checks.syntax.nodes import CODE_SUFFIXES
from signoff_checks.trees.change import FileChange


@dataclass
class OldTests:
    state: CheckState
    _result: CheckResult | None = None

    @cached_property
    def _tree(self) -> str:
        return self.state.patch.under_old_tests()

    @cached_property
    def _additions(self) -> list[FileChange]:
        """The test changes that need no approval. Nobody reviews these, so they must not affect other tests."""
        return [file for file in self.state.patch.tests_and_config if file.path not in self.state.approvals]

    @cached_property
    def _counting(self) -> set[str]:
        before = self.state.before
        return {test for test, case in before.cases.items() if case.green} | self.state.targets

    @property
    def _is_needed(self) -> bool:
        return bool(self.state.patch.tests_and_config) and self.state.runs_on_the_base

    def begin(self) -> None:
        """Starts early, with the tests that can be chosen before the patch's results are in."""
        state = self.state
        if self._is_needed:
            in_changed_files = {t for t, case in state.before.cases.items() if case.path in state.edits.paths}
            self._run(self._wanted(state.before, in_changed_files))

    def finish(self) -> None:
        state, before, after = self.state, self.state.before, self.state.after
        if not self._is_needed or after.problem:
            return
        edited = {test for test in after.tests or () if state.edits.is_edited(test, before, after)}
        lost = {test for test in after.not_passing(self._counting) if not after.case(test).red}
        self._run(self._wanted(after, edited) | lost)
        if unloadable := self._unloadable():
            self._tree, self._result = state.patch.under_old_tests(keeping=unloadable), None
            self._run({WHOLE})
        if self._result and self._result.only is not None and self._only_fail_here(self._result) - edited:
            self._run({WHOLE})  # they may just need the rest of their suite
        if result := self._result:
            if self._tree != state.goal.base:
                doubted = self._only_fail_here(result) - edited
                state.evidence.flaky |= state.with_new_source(self._tree).flaky(result, doubted)
            state.evidence.old_tests = result
            state.evidence.without_additions = self._without_additions(result)
        for test in sorted(edited & self._counting):
            if after.case(test).green and state.edits.is_weakened(test, before, after):
                state.note("test-weakened", "it may assert less than it did", test)

    def _unloadable(self) -> set[str]:
        """The test files that were only tidied, and whose old version imports a name which is gone."""
        tidied = {file.path for file in self._additions if file.old and file.new}
        cases = (self._result.tests or {}).values() if self._result else ()
        return {case.path for case in cases if case.red and case.phase == "collect"} & tidied

    def _wanted(self, result: CheckResult, edited: set[str]) -> set[str]:
        state, check = self.state, self.state.check
        if not (check.runners and state.before.selectable) or not all(map(self._is_quiet, self._loaded(result))):
            return {WHOLE}
        grep = partial(state.patch.store.grep, state.patch.change.after)
        free = {test for test in edited if result.case(test).path not in state.approvals}
        exposed = {test for runner in check.runners if free for test in runner.affected_by(free, result, grep)}
        protected = {test for test in edited if state.before.case(test).path in state.approvals}
        return (exposed | protected) & self._counting | state.targets

    def _loaded(self, result: CheckResult) -> list[FileChange]:
        """The added test code, and the changed source that only the patch's run imports."""
        state = self.state
        own = [file for file in self._additions if file.new and state.check.may_run(file.path)]
        brought_in = result.imported.keys() - state.before.imported.keys() if own else set()
        return [*own, *(file for file in state.patch.sources if file.path in brought_in)]

    def _is_quiet(self, file: FileChange) -> bool:
        # A new module among the tests can be imported in place of the project's own.
        is_new_module = file in self._additions and file.path.endswith(".py") and not file.old and file.after.strip()
        could_stand_in = is_new_module and not re.search(r"test_[^/]*$|(_test|tests)\.py$", file.path)
        return not could_stand_in and self.state.edits.loads_quietly(file)

    def _run(self, tests: set[str]) -> None:
        state, before, known = self.state, self.state.before, self._result
        if self._tree == state.goal.base and state.on_base is state.on_patch:
            self._result = before
        elif tests and not (known and all(known.covers(test, before.case(test)) for test in tests)):
            only = None if tests >= self._counting - {WHOLE} else before.selection(tests)
            self._result = state.with_new_source(self._tree).run(UNDER_BASE, before, RunOptions(only))

    def _only_fail_here(self, result: CheckResult) -> set[str]:
        before, after = self.state.before, self.state.after
        ran = (test for test in self._counting if result.covers(test, before.case(test)) and after.case(test).green)
        return {test for test in result.not_passing(ran) if result.case(test).phase != "collect"}

    def _without_additions(self, old: CheckResult) -> CheckResult | None:
        """Reruns without the unreviewed test additions, to see whether they are what makes a test pass."""
        state = self.state
        if not state.approvals:
            return old
        code = [file.path for file in self._additions if file.path.endswith(CODE_SUFFIXES)]
        failing = self._only_fail_here(old) - {WHOLE}
        tests = {test for test in failing if state.after.case(test).path not in state.approvals}
        if not (code and tests):
            return None
        runs = state.with_new_source(state.patch.under_old_tests(keeping=state.edits.paths - set(code)))
        result = runs.run(UNDER_BASE, state.before)
        red = {test: case for test in tests if (case := result.case(test)).red and not fails_for_a_name(case)}
        return replace(result, tests=red, only=tuple(red), problem="") if red else None
