"""A feature is proven by new tests that fail on the base, and that fail again when its functions are broken."""

from collections.abc import Collection
from dataclasses import dataclass

from signoff_checks.check_runner import in_parallel, shown_as_one
from signoff_checks.edits.edit import Edit, tree_with
from signoff_checks.edits.suite import Suite
from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.kinds.sabotage import emptied, with_wrong_results, without_results
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.syntax.definitions import Definition
from signoff_checks.trees.change import FileChange
from signoff_checks.words import counted

_COMPILED = (".go", ".rs")


def prove(passed: Passed) -> Proven:
    was_red = [test for check, test in passed.passing() if passed.baseline[check.name].case(test).red]
    if not (passed.judgement.proof or was_red):
        advice = "Add a test function of its own, which calls the new code and checks its result."
        return Proven(missing=("nothing broke, but no new test fails on the old code",), advice=advice)
    functions, tree = _functions(passed), passed.patch.change.after
    doing = f"break {counted(len(functions), 'function')}, and run the new tests"
    with shown_as_one(passed.on_patch, "feature", doing, tree) as outcome, passed.on_patch.unobserved() as runner:
        suites = [Suite(runner, passed.goal, check, passed.baseline[check.name], tree) for check in passed.suites]
        trials = _Trials(passed, {suite: tests for suite in suites if (tests := _new_tests(passed, suite))})
        missing = trials.not_held(functions)
        outcome.record(missing or [f"the new tests check {counted(len(functions), 'function')}"], failed=bool(missing))
    if missing:
        return Proven(missing=tuple(missing), advice="Add a test that calls it and checks exactly what it does.")
    names = " or ".join(dict.fromkeys(f"`{function.name}`" for _, function in functions[:5]))
    names += " or another new function" * (len(functions) > 5)
    held = f", and the tests fail again if {names} is emptied or gives wrong results"
    count = len(passed.judgement.proof) or len(was_red)
    return Proven((f"{counted(count, 'test')} went from failing to passing{held if functions else ''}",))


def _functions(passed: Passed) -> list[tuple[FileChange, Definition]]:
    """The new public functions. A private one is held through them, so it counts only if there is no other."""
    patch = passed.patch
    files = {file.path: file for file in patch.sources}
    new, changed = (
        [(files[path], item) for path, item in found if item.kind == "function" and item.body and not item.is_stub]
        for found in (patch.new_code(), patch.changed_code())
    )
    public = [pair for pair in new if not any(name.startswith("_") and name != "__init__" for name in pair[1].key)]
    return public or new or changed


def _new_tests(passed: Passed, suite: Suite) -> list[str]:
    """Those that the patch added, edited or turned green."""
    before, after = passed.baseline[suite.check.name], passed.measured.results[suite.check.name]
    suite.learn_from(after)
    green = (test for test, case in after.cases.items() if case.green and (test or after.tests is None))
    edits = TestEdits(passed.patch)
    return [test for test in green if not before.case(test).green or edits.is_edited(test, before, after)]


@dataclass(frozen=True)
class _Trials:
    passed: Passed
    tests: dict[Suite, list[str]]

    def not_held(self, functions: Collection[tuple[FileChange, Definition]]) -> list[str]:
        edits = [edit for pair in functions for edit in (next(emptied(*pair), None), with_wrong_results(*pair)) if edit]
        noticed = {(edit.file.path, edit.start, edit.text) for edit in self._noticed_in_forks(edits)}

        def is_noticed(edit: Edit) -> bool | None:
            return (edit.file.path, edit.start, edit.text) in noticed or self._is_noticed(edit)

        def fault(pair: tuple[FileChange, Definition]) -> str:
            place = f"{pair[0].path}:{pair[1].core.line}: the new tests still pass if `{pair[1].name}`"
            outcomes = (outcome for outcome in map(is_noticed, emptied(*pair)) if outcome is not None)
            if not next(outcomes, False):
                return f"{place} is emptied"
            wrong, nothing = with_wrong_results(*pair), without_results(*pair)
            # Tests that ignore its result, and yet notice when it is emptied, check what else it does.
            is_weak = wrong and not is_noticed(wrong) and (not nothing or is_noticed(nothing))
            return f"{place} gives wrong results" if is_weak else ""

        return list(filter(None, in_parallel(fault, functions)))

    def _noticed_in_forks(self, edits: Collection[Edit]) -> list[Edit]:
        """This settles most of them in one start of pytest."""
        noticed, python = [], [edit for edit in edits if edit.file.path.endswith(".py")]
        for suite, tests in self.tests.items():
            if python and suite.can_swap and (only := suite.known.selection(tests)):
                suite.forks.start(1, only)
                try:
                    noticed += [edit for edit in python if suite.swap(edit, tests).outcome == "noticed"]
                finally:
                    suite.forks.stop()
        return noticed

    def _is_noticed(self, edit: Edit) -> bool | None:
        """None if it does not compile, which says nothing about the tests."""
        tree = tree_with(self.passed.patch.store, self.passed.patch.change.after, [edit])
        for suite, tests in self.tests.items():
            failed = suite.failures(tree, tests)
            if failed and len(suite.trusted(failed)) < len(failed):
                failed = suite.failures(tree)
            if failed and edit.file.path.endswith(_COMPILED) and not any("::" in test for test in failed):
                return None
            if failed:
                return True
        return False
