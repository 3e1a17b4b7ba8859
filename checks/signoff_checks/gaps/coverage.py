"""Which tests run which changed lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from signoff_checks.edits.edit import Edit
from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.edits.probes import probed, probes
from signoff_checks.edits.suite import Suite
from signoff_checks.gaps.trial import Trial
from signoff_checks.runners.coverage import SOME_TEST
from signoff_checks.syntax.statements import Statement


def probes_for(hunks: Sequence[ChangedHunk], trials: Sequence[Trial]) -> list[Edit]:
    watched: dict[str, list[Statement]] = {}
    python = {hunk.path: hunk for hunk in hunks if hunk.is_python}
    for hunk in hunks:
        watched.setdefault(hunk.path, []).extend(part for s in hunk.came for part in (s, *s.outers))
    for trial in trials:
        watched[trial.path] += trial.near
    return [e for path, hunk in python.items() for e in probes(hunk.file, hunk.after.statements or (), watched[path])]


@dataclass(frozen=True)
class Coverage:
    """It is empty until the suites have been measured."""

    suites: Sequence[Suite]

    def is_known_for(self, path: str) -> bool:
        if not all(suite.is_measured for suite in self.suites):
            return False
        if path.endswith(".py"):  # an unknown command, such as tox, may test a copy of the file
            return any(path in suite.ran for suite in self.suites) or all(suite.check.runners for suite in self.suites)
        # Coverage tools miss code that runs in a child process, so a file with no line run proves nothing.
        return any(any(suite.ran.get(path, {}).values()) for suite in self.suites)

    def runs(self, path: str, statement: Statement) -> bool:
        return any(_tests(suite, path, statement) for suite in self.suites)

    def never_ran(self, path: str, statement: Statement) -> bool:
        return self.is_known_for(path) and bool(probed(statement)) and not self.runs(path, statement)

    def lines_not_run(self, hunk: ChangedHunk) -> Iterator[int]:
        for line in hunk.changed if self.is_known_for(hunk.path) else ():
            if hunk.is_python:
                yield from [line] if all(self._is_unused(hunk, s) for s in hunk.after.on([line])) else []
            else:
                places = (line, *(statement.node.line for statement in hunk.after.on([line])))
                counted = ([s.ran[hunk.path][n] for s in self.suites if n in s.ran.get(hunk.path, ())] for n in places)
                yield from [] if any(next(filter(None, counted), [(SOME_TEST,)])) else [line]

    def _is_unused(self, hunk: ChangedHunk, statement: Statement) -> bool:
        """A `def` line runs on import. It counts as not run only with its body, when both are new."""
        if statement.kind == "function_definition" and probed(statement) not in hunk.came:
            return False
        return self.never_ran(hunk.path, statement)

    def tests_near(self, trial: Trial, suite: Suite) -> list[str]:
        """The tests most likely to notice the edit."""
        everywhere = (test for tests in suite.ran.get(trial.path, {}).values() for test in tests)
        near = (test for statement in trial.near for test in _tests(suite, trial.path, statement))
        found = dict.fromkeys(near if trial.near else everywhere)
        return [test for test in found if test != SOME_TEST and suite.known.case(test).green]

    def is_bounded(self, trial: Trial) -> bool:
        """Whether only the tests near it run the edited code."""
        tests = (test for suite in self.suites for s in trial.near for test in _tests(suite, trial.path, s))
        return bool(trial.near) and self.is_known_for(trial.path) and SOME_TEST not in tests


def _tests(suite: Suite, path: str, statement: Statement) -> tuple[str, ...]:
    watched = probed(statement)
    return suite.ran.get(path, {}).get(watched.node.line, ()) if watched else ()
