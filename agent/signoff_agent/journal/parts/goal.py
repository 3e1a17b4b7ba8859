"""What a run has to achieve, and what was learnt about that before the work began."""

from dataclasses import dataclass, field
from typing import assert_never

from msgspec import structs

from signoff_agent.journal import events as e
from signoff_checks.task_kinds import Kind

GoalEvent = (
    e.TaskScreened | e.BaselineMeasured | e.TargetsChosen | e.TargetWaived | e.Reproduced | e.PlanSet
    | e.HistorySearched | e.MemoryRecalled | e.RunResumed | e.RunImported | e.KindChosen
)  # fmt: skip


@dataclass
class RunGoal:
    named_targets: tuple[str, ...]
    kind: Kind = "fix"
    is_kind_given: bool = False
    """A person chose it, so the proposer cannot name another."""
    added_targets: tuple[str, ...] = ()
    reproductions: tuple[str, ...] = ()
    waived_targets: list[e.TargetWaived] = field(default_factory=list)
    excused: tuple[str, ...] = ()
    """The failures of a run for which the person chose no target."""
    targets: tuple[str, ...] = ()
    """All that must pass, as it stands after additions and waivers."""
    screened: bool = False
    baseline: e.BaselineMeasured | None = None
    history: e.HistorySearched | None = None
    recalled: tuple[e.Lesson, ...] = ()

    def fold(self, event: GoalEvent) -> None:
        match event:
            case e.TaskScreened():
                self.screened = True
            case e.BaselineMeasured(targets):
                self.baseline, self.targets = event, targets
            case e.TargetsChosen(targets, excused=excused):
                self.targets, self.named_targets, self.added_targets, self.excused = targets, targets, (), excused
                self.reproductions = tuple(test for test in self.reproductions if test in targets)
            case e.TargetWaived(target):
                self.waived_targets.append(event)
                self.reproductions = tuple(test for test in self.reproductions if test != target)
                self.targets = tuple(other for other in self.targets if other != target)
            case e.KindChosen(kind, who):
                if who or not self.is_kind_given:  # a candidate that worked ahead did not know of the person's choice
                    self.kind, self.is_kind_given = kind, bool(who)
            case e.Reproduced(tests):
                self.reproductions += tests
                self.targets = tuple(dict.fromkeys((*self.targets, *tests)))
            case e.PlanSet(targets=targets):
                self.added_targets = tuple(dict.fromkeys((*self.added_targets, *targets)))
            case e.HistorySearched():
                self.history = event
            case e.MemoryRecalled(entries):
                self.recalled = entries
            case e.RunResumed():
                if self.baseline and self.baseline.errors:  # the person may have fixed them
                    self.baseline, self.targets = None, ()
            case e.RunImported():
                self.baseline = self.baseline and structs.replace(self.baseline, packages="")
            case _:
                assert_never(event)
