"""What the worker's nodes work with: the run, its repository and its gate."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from threading import Thread
from typing import IO

from signoff_agent.journal import events as e
from signoff_agent.journal.run import Run
from signoff_agent.journal.state import RunState
from signoff_agent.models.profile import Profile
from signoff_agent.models.reply import Model
from signoff_agent.progress.budget import seconds_left
from signoff_checks.contract.schema import Contract
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.findings import CheckSummary
from signoff_checks.gate import Gate
from signoff_checks.goal import Goal
from signoff_checks.patch.patch import Patch
from signoff_checks.project import Project
from signoff_checks.trees.apply import turn_to_write
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store

_STOP_POLL_SECONDS = 0.1


class Workbench:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.connected: tuple[Profile, Model] | None = None
        """The model that was last called, with its open connection."""
        self._watch: Stopwatch | None = None
        self._gates: dict[object, Gate] = {}
        self._polled, self._closed = 0.0, False
        self._background: Thread | None = None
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
        return replace(
            self._first_goal,
            base=state.base,
            targets=state.named_targets,
            known_failures=(*state.started.known_failures, *(waiver.target for waiver in state.waived_targets)),
            waivers=tuple(state.waivers),
            added_targets=state.added_targets,
            reproductions=state.reproductions,
            is_repair=True,
            task=state.started.task,
            may_set_up=state.may_set_up,
        )

    @property
    def gate(self) -> Gate:
        state = self.state
        key = (state.python, state.grants, state.base, state.named_targets)
        if key not in self._gates:
            left_out = state.started.left_out
            self._gates[key] = self.project.gate(self.goal, state.python, state.grants, left_out, self, self.cancelled)
        return self._gates[key]

    def patch(self, tree: str) -> Patch:
        return self.gate.patch(self.goal, tree)

    def finish_baseline_in_background(self) -> None:
        """The model need not wait for the whole suite. The gate will, and will meet any error again."""

        def measure(gate: Gate, goal: Goal) -> None:
            with suppress(Cancelled, SignoffError):
                gate.baseline(goal)

        self._background = Thread(target=measure, args=(self.gate, self.goal))
        self._background.start()

    def take_turn_to_apply(self) -> None:
        """Held through a merge's verification too, so that runs cannot overtake each other."""
        self._turn = self._turn or turn_to_write(self.project.root)

    def end_turn(self) -> None:
        if self._turn:
            self._turn.close()
            self._turn = None

    def close(self) -> None:
        self._closed = True
        self.end_turn()
        if self._background:
            self._background.join()

    def cancelled(self) -> bool:
        if time.monotonic() - self._polled > _STOP_POLL_SECONDS:
            self._polled = time.monotonic()
            self.run.refresh()
        watch = self._watch
        return self._closed or self.state.stop_asked or bool(watch and watch.seconds > seconds_left(self.state))

    @contextmanager
    def on_the_clock(self) -> Iterator[Stopwatch]:
        """Work in here counts against the time budget, and is cancelled when that runs out."""
        self._watch = Stopwatch()
        try:
            yield self._watch
        finally:
            self._watch = None

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None:
        self.run.record([e.CheckStarted(name, layer, command, tree, purpose, log)])

    def finished(self, result: CheckSummary) -> None:
        self.run.record([e.CheckFinished(result)])
