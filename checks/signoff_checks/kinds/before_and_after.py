"""Runs the suites before and after a refactoring, with probes on its statements, and compares the recorded calls."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from signoff_checks.edits.edit import applied
from signoff_checks.edits.probes import probed, probes
from signoff_checks.goal import Results
from signoff_checks.kinds.calls import Calls, differences, recording
from signoff_checks.kinds.logic import Logic, Version
from signoff_checks.kinds.protocol import Passed, Proven
from signoff_checks.proof.new_tests import fails_for_a_name
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.syntax.statements import Statement
from signoff_checks.trees.change import Entry, FileChange
from signoff_checks.words import counted, first_few

_ADD_A_TEST = "Add a test that runs it, and that passes before the refactoring too."
_IF_MEANT = "If the change is meant, use --kind fix or --kind feature."


@dataclass(frozen=True)
class BeforeAndAfter:
    passed: Passed
    logic: Logic
    hash_seed: int

    def prove(self, same: str) -> Proven:
        passed, logic = self.passed, self.logic
        patch, old, new = passed.patch, logic.old, logic.new
        # The patch's tests can run on the old source too, unless they use its new names.
        unfixed = patch.change.before if logic.renames.names else patch.on_old_source()
        before, after = passed.on_base.each(
            partial(self._run, old, unfixed), partial(self._run, new, patch.change.after)
        )
        if unfixed != patch.change.before and any(self._disturbed(before, passed.baseline)):
            before = self._run(old, unfixed := patch.change.before)
        for runs, plain in ((before, passed.baseline), (after, passed.measured.results)):
            if broken := list(self._disturbed(runs, plain)):
                return Proven(missing=(f"calls could not be recorded, as that makes {first_few(broken, 3)} fail",))
        if fixed := tuple(self._turned_green(before, after)):
            return Proven(missing=fixed, advice=_IF_MEANT)
        shared = self._on_both_sides(before, after)
        if unrun := (*self._not_run(new, after, shared), *self._not_run(old, before, shared)):
            return Proven(missing=unrun, advice=_ADD_A_TEST)
        calls = [self._calls(version, runs, shared) for version, runs in ((old, before), (new, after))]
        found = list(differences(calls[0], calls[1], logic.renames.applied_to))
        unsteady = set()
        if found:  # a call that involves the time or chance differs between two runs of the old code too
            again = self._calls(old, self._run(old, unfixed), shared)
            unsteady = {(each.test, each.function) for each in differences(calls[0], again)}
        if real := [each for each in found if (each.test, each.function) not in unsteady]:
            advice = f"Make it give what it gave before. {_IF_MEANT}"
            return Proven(missing=tuple(dict.fromkeys(map(str, real))), advice=advice)
        steady = {key: made for key, made in calls[1].items() if key not in unsteady}
        if erratic := sorted({name for _, name in unsteady} - {name for _, name in steady}):
            advice = "Add a test in which it gives the same result every time."
            return Proven(
                missing=tuple(f"`{name}` gives another result in each run" for name in erratic), advice=advice
            )
        count = sum(map(len, steady.values()))
        results = f"{counted(count, 'call')} give{'s' * (count == 1)} the same results as before"
        if not logic.is_changed:
            return Proven((f"{same}, and the code was only renamed or moved" + f"; {results}" * bool(count),))
        if not count and self._both & logic.names:
            missing = "the tests make no call into the changed code that both versions have, so none can be compared"
            return Proven(missing=(missing,), advice=_ADD_A_TEST)
        return Proven((f"{same} and run every changed line of logic" + f", and {results}" * bool(count),))

    @property
    def _both(self) -> set[str]:
        return self.logic.old.names & self.logic.new.names

    def _run(self, version: Version, tree: str) -> Results:
        runner, store = self.passed.on_base if version.is_old else self.passed.on_patch, self.passed.patch.store
        changed, entries = self.logic.changed(version), {}
        for side in (side for side in version.sides if side.path.endswith(".py") and side.content):
            file = FileChange(side.path, None, None, b"", side.content)
            own = (part for place, s in changed if place is side for part in (s, s.function) if part)
            content = applied(side.content, probes(file, side.statements or (), list(own)))
            recorded = recording(
                content,
                lambda name: version.renamed(name) in self.logic.names,
                lambda name: version.renamed(name) in self._both,
            )
            entries[side.path] = Entry(store.entries(tree)[side.path].mode, store.put(recorded or b"raise SyntaxError"))
        tree, options = store.edit(tree, entries), RunOptions(watch_lines=list(entries))
        with runner.with_hash_seed(self.hash_seed).unobserved() as quiet:
            return {check.name: quiet.run(check, tree, "proof", options) for check in self.passed.suites}

    def _disturbed(self, runs: Results, plain: Results) -> Iterator[str]:
        """What passes in the plain run, and not in this one."""
        for name, result in runs.items():
            lost = (test for test, case in plain[name].cases.items() if case.green and result.case(test).red)
            yield from [name] if result.problem else (test or name for test in lost)

    def _turned_green(self, before: Results, after: Results) -> Iterator[str]:
        """A test that only lacks a new name on the old code does not count."""
        for name, result in before.items():
            for test, case in (result.tests or {}).items():
                if case.red and not fails_for_a_name(case) and after[name].case(test).green:
                    yield f"{test} fails before the patch and passes with it, so the behaviour changed"

    def _on_both_sides(self, before: Results, after: Results) -> dict[str, str]:
        """The new id of each test that passes on both sides, by its old id and by its new one."""
        old, new = ([t for r in runs.values() for t, case in r.cases.items() if case.green] for runs in (before, after))
        by_name = {test.partition("::")[2]: test for test in set(new) - set(old)}  # its file may have moved
        same, renamed = set(new), self.logic.renames.applied_to
        found = {test: test if test in same else by_name.get(renamed(test).partition("::")[2]) for test in old}
        return {name: now for test, now in found.items() if now is not None for name in (test, now)} | {"": ""}

    def _not_run(self, version: Version, runs: Results, shared: Mapping[str, str]) -> Iterator[str]:
        def is_run(path: str, statement: Statement) -> bool:
            probe = probed(statement)
            tests = (t for run in runs.values() if probe for t in run.ran.get(path, {}).get(probe.node.line, ()))
            return not probe or any(test in shared for test in tests)

        for side, statement in self.logic.changed(version):
            is_gone = version.is_old and version.name(statement) not in self.logic.new.names
            is_dead = is_gone and not is_run(side.path, statement.function or statement)
            if not (is_run(side.path, statement) or is_dead):
                what = " (old code): no test runs this line, which is changed or gone" if version.is_old else ""
                yield f"{side.path}:{statement.node.line}{what or ': no test runs this changed line'}"

    def _calls(self, version: Version, runs: Results, shared: Mapping[str, str]) -> Calls:
        """A function that only one side has is called by changed code, unless Python itself calls it."""
        both = self._both
        found: Calls = {}
        for call in sorted((call for run in runs.values() for call in run.calls), key=lambda call: call.number):
            own, rest = re.findall(r"(\w+)(.*)", call.function)[0]
            if call.test in shared and ((name := version.renamed(own)) in both or name.startswith("__")):
                found.setdefault((shared[call.test], name + rest), []).append(call)
        return found
