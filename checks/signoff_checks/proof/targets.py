"""Runs a check on the patch, and reruns each test whose result changed to rule out flakiness."""

from dataclasses import dataclass, field, replace
from functools import partial

from signoff_checks.proof.check_state import CheckOnSnapshot, CheckState, differing
from signoff_checks.runners.identity import with_ids_from
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import WHOLE, CheckResult
from signoff_checks.syntax.nodes import same_code
from signoff_checks.trees.change import FileChange

_EXTRA_RERUNS = 8


@dataclass
class Targets:
    state: CheckState
    hash_seed: int
    _whole: CheckResult | None = None
    _alone: CheckResult | None = None
    """The patch's run of just the targets."""
    _on_base: list[CheckResult] = field(default_factory=list)
    """The base's runs of just the targets."""

    @property
    def _patch(self) -> CheckOnSnapshot:
        return self.state.with_new_source(self.state.patch.change.after)

    @property
    def _base(self) -> CheckOnSnapshot:
        return self.state.with_old_source(self.state.goal.base)

    def _seeded(self, runs: CheckOnSnapshot) -> CheckOnSnapshot:
        return replace(runs, check_runner=runs.check_runner.with_hash_seed(self.hash_seed))

    @property
    def _watching(self) -> RunOptions:
        edits = self.state.edits
        return RunOptions(watch_leaks={path: [item.name for item in edits.touched(path)] for path in edits.paths})

    @property
    def _quick(self) -> set[str]:
        return {test for test in self.state.targets - {WHOLE} if not self.state.before.case(test).timed_out}

    def is_still_red(self, *, in_one_start: bool) -> bool:
        """Runs the targets alone. `in_one_start` lets the rest follow in the same process, if the runner can."""
        state, before, targets = self.state, self.state.before, self.state.targets - {WHOLE}
        if not (only := before.selection(targets)):
            return False
        if in_one_start and before.can_rehearse:
            options = replace(self._watching, rehearse=only, stop_at={test: before.case(test).line for test in targets})
            on_patch = partial(self._seeded(self._patch).run, "gate", before, options)
        else:
            on_patch = partial(self._seeded(self._patch).run, "targets", before, RunOptions(only))
        base, result = state.on_base.each(self._alone_on_base, on_patch)
        self._whole, self._alone = (result, result.as_rehearsed) if result.only is None else (None, result)
        state.after = result
        unsteady = self._base.flaky(before, self._quick, base)
        self._is_flaky_on_base(unsteady)
        required = (targets - unsteady).intersection(state.goal.red_targets(state.check, before))
        for test in required if result.only is not None else ():
            old, apart, new = before.case(test), base.case(test), result.case(test)
            # A test that depends on its suite also fails alone, but with another message or at another line.
            same_apart = old.timed_out or (apart.red and _gist(apart.message) == _gist(old.message))
            if new.red and same_apart and (new.line, new.phase) == (old.line, old.phase):
                return True
        return False

    def _alone_on_base(self) -> CheckResult:
        state, before = self.state, self.state.before
        if not (only := before.selection(self._quick)):
            return before
        if before.can_rehearse:
            result = self._seeded(self._base).run("baseline targets", before, RunOptions(only, rehearse=only))
            if (first := result.as_rehearsed) and not differing(first, result, self._quick):
                self._on_base += [first, result]
                return result
        cached = state.on_base.cached(state.check, state.goal.base, "baseline targets", only)
        self._on_base.append(with_ids_from(before, cached))
        return self._on_base[0]

    def run_whole(self) -> None:
        state = self.state
        if state.before.skipped:
            state.after = state.before
            return
        result = self._whole or self._seeded(self._patch).run("gate", state.before, self._watching)
        rehearsed = result.as_rehearsed
        is_in_doubt = bool(rehearsed and differing(rehearsed, result, result.rehearsal or ()))
        flaky = set() if is_in_doubt else self._unsteady(result)
        if is_in_doubt or (rehearsed and flaky):  # the rehearsal may have left something behind
            self._alone, result = None, self._patch.run("gate", state.before, self._watching)
            flaky = self._unsteady(result)
        state.after = result
        state.evidence.flaky |= flaky

    def _unsteady(self, result: CheckResult) -> set[str]:
        state, alone = self.state, self._alone
        if result.problem or not state.is_blocking:
            return set()
        tried = {test for test in state.targets - {WHOLE} if alone and alone.case(test).outcome != "not_run"}
        doubted = {test for test, case in result.cases.items() if case.red and not state.before.case(test).red}
        doubted |= {test for test in state.targets - tried if result.case(test).green}
        return self._patch.flaky(result, tried, alone) | self._patch.flaky(result, doubted)

    def begin_confirming(self) -> None:
        if len(self._on_base) == 1:
            self._on_base.append(self._again_on_base(self._quick, self._seeded(self._base)))

    def confirm_red_on_base(self) -> None:
        """Reruns the fixed targets on the base: the cached baseline may be old, and a chance failure is not proof."""
        state, before = self.state, self.state.before
        is_inert = self._is_inert()
        fixed = {test for test in state.targets if state.after.case(test).green}
        fixed = {test for test in fixed if is_inert or not before.case(test).timed_out}
        is_known = fixed <= self._quick and bool(self._on_base)
        first, *later = self._on_base if is_known else [before]
        for number in range(1 + _EXTRA_RERUNS if is_inert and is_known else 1):
            if not fixed:
                return
            again = later[number] if number < len(later) else self._again_on_base(fixed, self._base)
            self._is_flaky_on_base(unsteady := differing(first, again, fixed))
            fixed -= unsteady

    def _again_on_base(self, tests: set[str], runs: CheckOnSnapshot) -> CheckResult:
        return runs.run("baseline rerun", self.state.before, RunOptions(self.state.before.selection(tests)))

    def _is_flaky_on_base(self, tests: set[str]) -> None:
        if tests:
            self.state.evidence.flaky |= tests
            self.state.on_base.forget(self.state.check, self.state.goal.base)

    def _is_inert(self) -> bool:
        """Whether the patch's source changes only in comments, prose and Python that the tests never load."""
        imported = self.state.after.imported

        def is_inert(file: FileChange) -> bool:
            if file.path.endswith(".py") and imported and file.path not in imported:
                return True
            return file.path.endswith((".md", ".rst")) or same_code(file.path, file.before, file.after)

        return all(map(is_inert, self.state.patch.sources))


def _gist(message: str) -> str:
    """A failure's first line without addresses and paths, which differ from run to run."""
    return "".join(word for word in message.partition("\n")[0].split() if "0x" not in word and "/" not in word)
