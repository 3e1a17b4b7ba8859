"""What the supervisor and the proposers work with: the run, its repository, its gate and its clock."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO

from signoff_agent.budget import seconds_left
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Pausable
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.baseline import Baseline
from signoff_checks.contract.schema import Contract
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.findings import CheckSummary
from signoff_checks.gate import Gate
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.project import Project
from signoff_checks.trees.apply import lock_checkout
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store

_STOP_POLL_SECONDS = 0.1


class Pause(Exception):
    """The person has yet to let this step through."""

    def __init__(self, step: Pausable, caption: str) -> None:
        super().__init__(caption)
        self.step = step


class RunContext:
    """`state` moves on only between nodes. What happens during one, such as a check, is folded in after it."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.has_memory = True
        """Whether the run uses and adds to the repository's memory."""
        self.pausing: Callable[[Pausable, str], str] = lambda step, caption: caption * self.state.settings.stepping
        """Is given the next step and its usual caption. It gives the caption to pause on, or none to go on."""
        self.until_closed = ExitStack()
        """For what a proposer keeps running between its turns. It is also closed between candidates."""
        self._watch: Stopwatch | None = None
        self._gates: dict[object, Gate] = {}
        self._polled, self._is_stop_waiting, self._closed = 0.0, False, False
        self._gives_way = False
        self._background = ThreadPoolExecutor(1)
        self._baseline: Future[Baseline] | None = None
        self._turn: IO[str] | None = None

    @property
    def state(self) -> RunState:
        return self.run.state

    @property
    def store(self) -> Store:
        return self.run.store

    @cached_property
    def project(self) -> Project:
        root = Path(self.state.started.repository)
        if not root.is_dir():
            raise SignoffError(f"The repository {root} is gone. Put it back there and resume.")
        return Project(Checkout(root))

    @cached_property
    def _first_goal(self) -> Goal:
        started = self.state.started
        contract = Contract.model_validate(started.contract)
        return self.project.goal(started.base, contract, started.folder, started.targets, started.known_failures)

    @property
    def contract(self) -> Contract:
        return self._first_goal.contract

    @property
    def goal(self) -> Goal:
        state = self.state
        waived = (waiver.target for waiver in state.goal.waived_targets)
        patch = state.started.patch
        old_failures_may_stay = bool(patch and not patch.requires_proof and not state.goal.named_targets)
        return replace(
            self._first_goal,
            base=state.work.base,
            targets=state.goal.named_targets,
            known_failures=(*state.started.known_failures, *state.goal.excused, *waived),
            waivers=tuple(state.requests.waivers),
            added_targets=state.goal.added_targets,
            reproductions=state.goal.reproductions,
            kind=None if state.is_kind_open else state.goal.kind,
            targets_all_failures=state.started.kind in (None, "fix") and not old_failures_may_stay,
            counts_any_fix=old_failures_may_stay,
            task=state.started.task,
            may_set_up=state.settings.may_set_up,
        )

    @property
    def gate(self) -> Gate:
        state = self.state
        key = (state.settings.python, state.settings.grants, state.work.base, state.goal.named_targets)
        if key not in self._gates:
            left_out = state.started.left_out
            self._gates[key] = self.project.gate(
                self.goal, state.settings.python, state.settings.grants, left_out, self, self.cancelled
            )
        return self._gates[key]

    def patch(self, tree: str) -> Patch:
        return self.gate.patch(self.goal, tree)

    def perform(self, node: Iterable[e.Body], *, can_stop: bool = True) -> None:
        """Runs a node, which is a generator, and records all of its events or none."""
        if can_stop and self.state.stop_asked:
            raise Cancelled
        self._is_stop_waiting = False
        key = f"step/{self.state.seq}"
        self.run.record(list(node), key)

    def pause_before(self, step: Pausable, caption: str) -> None:
        if self.state.requests.cleared_step != step and (shown := self.pausing(step, caption)):
            raise Pause(step, shown)

    def start_baseline(self) -> Future[Baseline]:
        """Gives enough of it to start work. The rest follows in the background, and only the gate waits for that."""
        if not self._baseline:
            gate, goal = self.gate, self.goal
            measure = gate.baseline if self.state.started.logged else gate.quick_baseline
            first = self._baseline = self._background.submit(measure, goal)
            # The gate meets any error of the rest again, and reports it.
            self._background.submit(lambda: first.exception() or gate.baseline(goal))
        return self._baseline

    def forget_baseline(self) -> None:
        """It has been recorded or cut short, so the next one is measured afresh."""
        self._baseline = None

    def take_turn_to_apply(self) -> None:
        """Held through a merge's verification too, so that runs cannot overtake each other."""
        self._turn = self._turn or lock_checkout(self.project.root)

    def end_turn(self) -> None:
        if self._turn:
            self._turn.close()
            self._turn = None

    def close(self) -> None:
        self._closed = True
        self.until_closed.close()
        self.end_turn()
        self._background.shutdown(cancel_futures=True)

    def cancelled(self) -> bool:
        if time.monotonic() - self._polled > _STOP_POLL_SECONDS:
            self._polled = time.monotonic()
            if self._gives_way:
                self.run.refresh()
            self._is_stop_waiting = self.run.journal.has(e.StopAsked, after=self.state.seq)
        watch = self._watch
        is_late = bool(watch and watch.seconds > seconds_left(self.state))
        is_needed = self._gives_way and not self.state.at_rest
        return self._closed or self._is_stop_waiting or self.state.stop_asked or is_late or is_needed

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """For work between nodes, while a request waits. A decision or a question cancels it."""
        self._gives_way, self._is_stop_waiting = True, False
        try:
            yield
        finally:
            self._gives_way = False

    @contextmanager
    def on_the_clock(self) -> Iterator[Stopwatch]:
        """Work in here counts against the time budget, and is cancelled when that runs out."""
        self._watch = Stopwatch()
        try:
            yield self._watch
        finally:
            self._watch = None

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None:
        self.run.append([e.CheckStarted(name, layer, command, tree, purpose, log)])

    def finished(self, result: CheckSummary) -> None:
        self.run.append([e.CheckFinished(result)])
