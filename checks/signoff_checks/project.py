"""Opens a repository for the gate: its store, its contract, its checks and its environment."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from signoff_checks.check_runner import CheckRunner, Observer
from signoff_checks.contract.load import load_contract
from signoff_checks.contract.schema import Check, Contract
from signoff_checks.discovery.checks import plan_checks, project_folder
from signoff_checks.discovery.test_paths import with_discovered_paths
from signoff_checks.errors import UsageError
from signoff_checks.execution.bubblewrap import insist_if_required
from signoff_checks.execution.environment import environment_of
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.grants import Grants, confirm_grants, confirmed_grants, normal_grant
from signoff_checks.execution.process import Cancel
from signoff_checks.execution.toolchains import Interpreter, find_python, own_python
from signoff_checks.gate import Gate
from signoff_checks.goal import Goal
from signoff_checks.limits import SETTINGS
from signoff_checks.paths import CONTRACTS
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store
from signoff_checks.words import suggestion


@dataclass(frozen=True)
class Project:
    checkout: Checkout

    @property
    def root(self) -> Path:
        return self.checkout.root

    @cached_property
    def store(self) -> Store:
        return Store.of(self.root)

    def folder(self, tree: str, cwd: Path) -> str:
        """The sub-folder that holds the project which someone working in `cwd` means."""
        return project_folder(self.store.entries(tree), str(cwd.resolve().relative_to(self.root)))

    def contract(self, tree: str, file: Path | None, commands: Mapping[str, str], cwd: Path) -> Contract:
        """From `file` or else from the snapshot, with the commands of `--check` added."""
        if file:
            contract = load_contract(SETTINGS.read(file), str(file))
            if file.resolve().is_relative_to(self.root):
                protected = (*contract.protected_paths, f"/{file.resolve().relative_to(self.root)}")
                contract = contract.model_copy(update={"protected_paths": protected})
        else:
            for name in filter(self.store.entries(tree).get, CONTRACTS):
                SETTINGS.enforce(name, self.store.size(self.store.entries(tree)[name]))
            found = self.store.read_many(tree, CONTRACTS).items()
            contract = next((load_contract(content, name) for name, content in found), Contract())
        try:
            given = {name: Check(run=run, cwd=self.folder(tree, cwd)) for name, run in commands.items()}
        except ValidationError as error:
            raise UsageError(f"--check: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
        return contract.model_copy(update={"checks": contract.checks | given})

    def goal(self, base: str, contract: Contract, folder: str, targets: Sequence[str], known: Sequence[str]) -> Goal:
        def has_pytest(place: str) -> bool:
            return Interpreter.at(find_python(self.root, place, contract.python)).has("pytest")

        checks = plan_checks(self.store, base, folder, contract, has_pytest)
        names = [check.name for check in checks]
        for name in contract.required_checks:
            if name not in names:
                raise UsageError(f"required_checks names `{name}`, which is no check. {suggestion(name, names)}")
        contract = with_discovered_paths(contract, checks, self.store, base)
        return Goal(base, contract, checks, folder, tuple(targets), tuple(known))

    def grants(self, contract: Contract, given: Sequence[str]) -> tuple[str, ...]:
        """The grants from --grant, and the contract's confirmed ones. Giving a contract's grant confirms it."""
        try:
            normal = [normal_grant(grant) for grant in given]
        except ValueError as error:
            raise UsageError(f"--grant: {error}.") from None
        if confirming := set(normal) & set(contract.grants):
            confirm_grants(self.root, confirming)
        return tuple(sorted({*normal, *(set(contract.grants) & set(confirmed_grants(self.root)))}))

    def gate(
        self,
        goal: Goal,
        python: str,
        grants: Sequence[str],
        left_out: Sequence[str],
        observer: Observer,
        cancel: Cancel,
    ) -> Gate:
        insist_if_required()
        executor = self.executor(goal, python, grants, left_out, cancel)
        required = (*goal.targets, *goal.contract.required_checks)
        return Gate(CheckRunner(executor, observer, executor.home / "logs", required))

    def executor(
        self, goal: Goal, python: str, grants: Sequence[str], left_out: Sequence[str], cancel: Cancel
    ) -> Executor:
        given = Grants(tuple(grants))
        with ThreadPoolExecutor(1) as pool:
            interpreter = pool.submit(Interpreter.at, python)
            ignored = {path: self.root / path for path in (*self.checkout.ignored(), *left_out)}
        environment = environment_of(self.root, ignored, interpreter.result(), given)
        is_chosen = goal.contract.python or os.environ.get("SIGNOFF_PYTHON")
        folders = set() if is_chosen else {check.spec.cwd for check in goal.checks} - {goal.project}
        others = {folder: Interpreter.at(own) for folder in folders if (own := own_python(self.root, folder))}
        return Executor(self.checkout, self.store, replace(environment, other_pythons=others), given, cancel)
