"""Measures one patch: targets first, then everything, then whatever it takes to trust the green."""

from dataclasses import dataclass, field, replace
from functools import partial

from signoff_checks.baseline import Baseline
from signoff_checks.contract.discover import PlannedCheck
from signoff_checks.findings import Finding
from signoff_checks.goal import Goal, Results
from signoff_checks.proof.flaky import differing, flaky_tests, selection
from signoff_checks.proof.reproduction import try_on_base, with_tests_only
from signoff_checks.proof.suppressions import without_new_suppressions
from signoff_checks.purposes import Purpose
from signoff_checks.runners.result import WHOLE, CheckResult
from signoff_checks.sampler import Sampler, side_by_side
from signoff_checks.trees.change import Change, Entry, FileChange
from signoff_checks.trees.store import Store
from signoff_checks.trees.syntax import same_code
from signoff_checks.verdict import Item, Trial, judge

_SCEPTICAL_RERUNS = 8
UNDER_BASE: Purpose = "with the base's tests and configuration"
UNSUPPRESSED: Purpose = "without the patch's suppressions and settings"


@dataclass
class Examiner:
    goal: Goal
    baseline: Baseline
    tree: str
    on_base: Sampler
    on_patch: Sampler
    """Differs from `on_base` when the patch has an environment of its own."""
    flaky: set[Item] = field(default_factory=set)
    alone: dict[str, CheckResult] = field(default_factory=dict)
    """For each check, the patch's run of just the targets."""
    base_alone: dict[str, CheckResult] = field(default_factory=dict)

    def examine(self) -> Trial:
        if self.tree == self.baseline.tree and self.on_base is self.on_patch:
            return Trial(self.tree, self.baseline.results)
        if still_red := self._try_targets():
            return Trial(self.tree, still_red, flaky=frozenset(self.flaky), partial=True)
        trial = self._run_everything()
        if self._is_green(trial):
            side_by_side(lambda check: self._confirm_red_on_base(check, trial.results[check.name]), self._deciding)
            trial = replace(trial, flaky=frozenset(self.flaky))
            if not judge(self.goal, self.baseline.results, trial).proof:
                trial = self._with_reproductions(trial)
        return trial

    @property
    def _deciding(self) -> list[PlannedCheck]:
        return [check for check in self.goal.checks if not self.goal.is_advisory(check, self._before(check))]

    @property
    def _store(self) -> Store:
        return self.on_patch.executor.store

    @property
    def _files(self) -> list[FileChange]:
        return self._store.files(Change(self.baseline.tree, self.tree))

    def _before(self, check: PlannedCheck) -> CheckResult:
        return self.baseline.results[check.name]

    def _targets(self, check: PlannedCheck) -> set[str]:
        return set(self.goal.red_targets(check, self._before(check)))

    def _is_green(self, trial: Trial) -> bool:
        return not judge(self.goal, self.baseline.results, trial).blocking

    def _note_flaky(self, check: PlannedCheck, tests: set[str]) -> None:
        self.flaky |= {(check.name, test) for test in tests}

    def _base_alone(self, check: PlannedCheck) -> CheckResult:
        before = self._before(check)
        quick = {test for test in self._targets(check) - {WHOLE} if not before.case(test).timed_out}
        if quick and check.name not in self.base_alone:
            only = selection(before, quick)
            self.base_alone[check.name] = self.on_base.cached(check, self.baseline.tree, "baseline targets", only)
        return self.base_alone.get(check.name, before)

    def _try_targets(self) -> Results:
        """The results of the checks whose targets are surely still red; nothing else need run then."""
        still_red = {}
        for check in self._deciding:
            before, targets = self._before(check), self._targets(check) - {WHOLE}
            if not (only := selection(before, targets)):
                continue
            base, result = self.on_base.each(
                partial(self._base_alone, check), partial(self.on_patch.run, check, self.tree, "targets", only)
            )
            self.alone[check.name] = result
            unsteady = flaky_tests(self.on_base, check, self.baseline.tree, before, targets, base)
            self._note_flaky(check, unsteady)
            for test in targets - unsteady:
                old, apart, new = before.case(test), base.case(test), result.case(test)
                # A test that needs the rest of its suite fails alone too, but not in the same way or place.
                same_apart = old.timed_out or (apart.red and _gist(apart.message) == _gist(old.message))
                if new.red and same_apart and new.line == old.line:
                    still_red[check.name] = result
        return still_red

    def _run_everything(self) -> Trial:
        jobs: list[tuple[Purpose | None, PlannedCheck, str]] = [(None, check, self.tree) for check in self.goal.checks]
        if (bare := self._source_only()) != self.tree:
            jobs += [(UNDER_BASE, check, bare) for check in self._deciding if check.layer != "static"]
        if (plain := self._unsuppressed()) != self.tree:
            jobs += [(UNSUPPRESSED, check, plain) for check in self._deciding if check.layer == "static"]
        runs: dict[str, dict[str, CheckResult]] = {}
        for (words, check, _), result in zip(jobs, side_by_side(lambda job: self._run(*job), jobs), strict=True):
            runs.setdefault(words or "", {})[check.name] = result
        return Trial(self.tree, runs.pop(""), variants=dict(runs), flaky=frozenset(self.flaky))

    def _run(self, variant: Purpose | None, check: PlannedCheck, tree: str) -> CheckResult:
        """Run a check whole, and again the tests whose result decides the verdict."""
        before = self._before(check)
        if before.skipped or (tree == self.baseline.tree and self.on_base is self.on_patch):
            return before
        result = self.on_patch.run(check, tree, variant or "gate")
        if result.problem or check not in self._deciding:
            return result
        targets = self._targets(check)
        doubted = {test for test, case in result.cases.items() if case.red and not before.case(test).red}
        if variant:  # it can only count against the patch
            doubted |= {test for test in targets if not result.case(test).green}
        elif alone := self.alone.get(check.name):  # the targets have their second opinion already
            self._note_flaky(check, flaky_tests(self.on_patch, check, tree, result, targets - {WHOLE}, alone))
            doubted |= targets & {WHOLE}
        else:
            doubted |= {test for test in targets if result.case(test).green}
        self._note_flaky(check, flaky_tests(self.on_patch, check, tree, result, doubted))
        return result

    def _source_only(self) -> str:
        judges = [file.path for file in self._files if self.goal.contract.judges(file.path)]
        return self._store.graft(self.tree, self.baseline.tree, judges)

    def _unsuppressed(self) -> str:
        edits: dict[str, Entry | None] = {}
        for file in self._files:
            if self.goal.contract.is_configuration(file.path) and not file.path.endswith(".py"):
                edits[file.path] = file.old
            elif file.new and (plain := without_new_suppressions(file)) != file.after:
                edits[file.path] = Entry(file.new.mode, self._store.put(plain))
        return self._store.edit(self.tree, edits)

    def _confirm_red_on_base(self, check: PlannedCheck, after: CheckResult) -> None:
        """A cached baseline may be old, and a test that fails by chance is no proof: look once more."""
        before = self._before(check)
        inert = self._is_inert(after)
        mended = {test for test in self._targets(check) if after.case(test).green}
        slow = {test for test in mended if before.case(test).timed_out}
        if not (mended := mended if inert else mended - slow):
            return
        only = selection(before, mended)
        first = self._base_alone(check) if only and not slow else before
        for _ in range(_SCEPTICAL_RERUNS if inert and only and not slow else 1):
            again = self.on_base.run(check, self.baseline.tree, "baseline rerun", only)
            if unsteady := differing(first, again, mended):
                self._note_flaky(check, unsteady)
                self.on_base.forget(check, self.baseline.tree)
            if not (mended := mended - unsteady):
                return

    def _is_inert(self, after: CheckResult) -> bool:
        """Whether the patch changes only comments, prose and Python that the tests never load."""
        return all(
            file.path not in after.imported or same_code(file.before, file.after)
            if file.path.endswith(".py")
            else file.path.endswith((".md", ".rst"))
            for file in self._files
        )

    def _with_reproductions(self, trial: Trial) -> Trial:
        """Adds the patch's new tests that fail without the rest of it."""
        unfixed = with_tests_only(self._store, self.goal, self.baseline.tree, self.tree)
        proof, notes = set[Item](), list[Finding]()
        for check in self._deciding if unfixed not in (self.tree, self.baseline.tree) else ():
            before, after = self._before(check), trial.results[check.name]
            new = {t for t, case in after.cases.items() if case.green and before.case(t).outcome == "not_run"}
            if not new:
                continue
            only = selection(after, new)
            again = self.on_patch.run(check, self.tree, "rerun", only)
            if only and differing(after, again, new):  # they need their suite, so alone they would fail anywhere
                only, again = None, self.on_patch.run(check, self.tree, "rerun")
            found = try_on_base(self.on_base, self.goal, check, unfixed, new, only)
            self._note_flaky(check, differing(after, again, new) | found.flaky)
            proof |= {(check.name, test) for test in found.confirmed}
            notes += [
                Finding(check.layer, "not-a-reproduction", f"no proof: {why}", "note", check.name, test)
                for test, why in sorted(found.refused.items())
            ]
        return replace(trial, reproductions=frozenset(proof), flaky=frozenset(self.flaky), findings=tuple(notes))


def _gist(message: str) -> str:
    """A failure's first line without addresses and paths, which differ from run to run."""
    return "".join(word for word in message.partition("\n")[0].split() if "0x" not in word and "/" not in word)
