"""Confirms a claim that the problem is not there: a reproduction passes, and really runs the project's code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from signoff_checks.check_runner import CheckRunner
from signoff_checks.findings import Finding, Judgement, Severity, Verdict
from signoff_checks.goal import Goal, Results
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.proof.check_state import CheckOnSnapshot
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import CheckResult, names
from signoff_checks.trees.change import lines_of
from signoff_checks.verdict import Measurements


def without_style(measured: Measurements, baseline: Results) -> Measurements:
    """Uses the base's lint results. The reproduction is never applied, so its style does not matter."""
    static = {name: result for name, result in baseline.items() if result.layer == "static"}
    evidence = {name: found for name, found in measured.evidence.items() if name not in static}
    return replace(measured, results={**measured.results, **static}, evidence=evidence)


@dataclass(frozen=True)
class NoChangeClaim:
    check_runner: CheckRunner
    goal: Goal
    edits: TestEdits
    baseline: Results
    results: Results
    cited: Sequence[str]

    def judged(self, judgement: Judgement) -> Judgement:
        """`judgement` is the gate's usual one, of a snapshot that may add the reproduction and nothing else."""
        if judgement.blocking:
            return judgement
        if objections := list(self._objections(judgement)):
            return _refused(judgement, "failed", [Finding("behavioral", "no-change", words) for words in objections])
        if self.goal.reproductions:
            words = "it failed on this very code, and passes only since it was rewritten"
            return _refused(judgement, "suspect", _about(self.goal.reproductions, words, "suspect"))
        cited = ((test, result) for result in self.results.values() for test in self._tests(result))
        if not any(self._is_of_the_task(test, result) for test, result in cited):
            words = "it passed all along and the task does not name it, so it does not show that no change is needed"
            return _refused(judgement, "unproven", _about(self.cited, words, "note"))
        return replace(judgement, verdict="verified", proof=(), no_change=tuple(self.cited))

    def _tests(self, result: CheckResult) -> list[str]:
        return [test for test, case in result.cases.items() if any(names(item, test, case) for item in self.cited)]

    def _objections(self, judgement: Judgement) -> Iterator[str]:
        patch = self.edits.patch
        if not self.goal.contract.completion.allow_verified_noop:
            yield "the contract does not allow a run to end without a change"
        source = patch.store.paths(replace(patch.change, after=patch.under_old_tests()))
        settings = (path for path in self.edits.paths if not patch.has_test_code(path))
        for path in (*source, *sorted(settings)):
            yield f"{path} was changed, so this is not a run without a change"
        flaky = (finding.test or finding.check for finding in judgement.findings if finding.code == "flaky")
        yield from (f"{name} is flaky, so it may still be broken" for name in flaky)
        unfound = set(self.cited)
        for check in self.goal.checks:
            result = self.results[check.name]
            if not (only := result.selection(tests := self._tests(result))):
                continue
            unfound -= {item for item in self.cited if any(names(item, test, result.case(test)) for test in tests)}
            runs = CheckOnSnapshot(self.check_runner, check, judgement.tree)
            again = runs.run("reproduction", result, RunOptions(only, watch_calls=True))
            for test in tests:
                if not (result.case(test).green and again.case(test).green):
                    yield f"the reproduction {test} does not pass"
                elif not self._calls_the_code(test, again):
                    yield f"the reproduction {test} calls none of the project's code"
        yield from (f"the reproduction {item} is no test that can be run alone" for item in sorted(unfound))

    def _calls_the_code(self, test: str, result: CheckResult) -> bool:
        patch = self.edits.patch
        if test in result.called:
            return not all(patch.contract.is_test_or_config(name.partition("::")[0]) for name in result.called[test])
        code = self.edits.new_code(test, result)
        calls = {name for item in code for name in item.calls} - {item.name for item in code}
        return any(map(patch.is_source_name, calls))

    def _is_of_the_task(self, test: str, result: CheckResult) -> bool:
        """Whether it was written for the task, or the person named it."""
        case, goal = result.case(test), self.goal
        mentioned = {test.partition("[")[0].rpartition("::")[2], case.path.rpartition("/")[2]} - {""}
        if any(names(target, test, case) for target in goal.targets) or result.name in goal.targets:
            return True
        distinct = (name for name in mentioned if re.search(r"[ _.]|^Test", name))  # not a word that any task may hold
        if any(re.search(rf"(?<!\w){re.escape(name)}(?!\w|::)", goal.task) for name in distinct):
            return True
        return self.edits.is_edited(test, self.baseline[result.name], result) and not self._is_a_copy(test, result)

    def _is_a_copy(self, test: str, result: CheckResult) -> bool:
        patch, code = self.edits.patch, self.edits.new_code(test, result)
        if not (code and code[0].assertions) or result.case(test).family:
            return False
        lines = lines_of(patch.store.read(patch.change.after, result.case(test).path) or b"")
        holders = patch.store.grep(patch.change.before, lines[code[0].assertions[0].line - 1].strip(), syntax="-F")
        old = (item for path in holders for item in self.edits.definitions(patch.change.before, path))
        return any(item.body and code[0].body and item.body.shape == code[0].body.shape for item in old)


def _about(tests: Sequence[str], words: str, severity: Severity) -> list[Finding]:
    return [Finding("behavioral", "no-change", words, severity, test=test) for test in tests]


def _refused(judgement: Judgement, verdict: Verdict, why: Sequence[Finding]) -> Judgement:
    return replace(judgement, verdict=verdict, proof=(), findings=(*judgement.findings, *why))
