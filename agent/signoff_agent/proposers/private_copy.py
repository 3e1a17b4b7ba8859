"""Where an outside agent works: a throw-away git repository that holds the workspace, inside a sandbox."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from signoff_agent.approval.roles import permit
from signoff_agent.config.keys import SHORTEST_KEY, model_keys
from signoff_agent.config.known_agents import named_in
from signoff_agent.journal.events import Noted
from signoff_agent.journal.profile import Agent
from signoff_agent.proposers.agent_sandbox import agent_sandbox
from signoff_agent.run_context import RunContext
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.grants import Grants
from signoff_checks.execution.process import Mask
from signoff_checks.execution.uncommitted import show_as_uncommitted
from signoff_checks.trees.capture import capture
from signoff_checks.trees.change import Change
from signoff_checks.trees.layout import Layout
from signoff_checks.words import first_few

_COPIES = "agent"
_WITHHELD = ("GIT_", "SIGNOFF_", "PGPASSWORD", "SSH_AUTH_SOCK", "DBUS_", "XDG_RUNTIME_DIR", "TMPDIR", "PWD", "OLDPWD")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")


@dataclass(frozen=True)
class Launch:
    """How to start the agent's command in the copy."""

    argv: list[str]
    folder: Path
    root: Path
    """The copy, where the agent sees it."""
    variables: dict[str, str]
    mask: Mask
    scratch: Path


@dataclass(frozen=True)
class PrivateCopy:
    """It lies in the run's folder, so the agent's work outlives a killed worker."""

    context: RunContext
    name: Literal["work", "answer"] = "work"

    @contextmanager
    def open(self, task: str | None = None) -> Iterator[Launch]:
        """Lays the workspace out afresh. `task` becomes the command's standard input."""
        context, state, agent = self.context, self.context.state, self.context.state.settings.model.agent
        assert agent
        permit(state.started, "edit", "command")
        self.remove()
        with self._executor.open(state.work.tree, self._folder) as snapshot, self._watching_the_checkout():
            layout, variables, argv = snapshot.layout, self._variables(agent), ["/bin/sh", "-c", agent.command]
            show_as_uncommitted(snapshot, state.work.base)
            if task is not None:
                (layout.scratch / "task.txt").write_text(task, errors="replace")
                argv[:0] = ["/bin/sh", "-c", 'exec "$@" <"$0"', f"{layout.scratch}/task.txt"]
            if self._executor.sandboxed:
                hidden = Grants(state.settings.grants).paths("hide", context.project.root)
                argv[:0] = agent_sandbox(agent, snapshot, variables, hidden)
            secrets = {value for name, value in variables.items() if _SECRET_NAME.search(name)}
            mask = Mask({value for value in secrets if len(value) >= SHORTEST_KEY} | model_keys(state.settings.models))
            yield Launch(argv, layout.folder, snapshot.root, variables, mask, layout.scratch)

    def snapshot(self) -> str:
        """What the agent has made of it. Its commits do not count: only the files do."""
        layout = self._layout
        return self._executor.capture(layout, layout.tree()) if layout.folder.is_dir() else self.context.state.work.tree

    def hold(self, tree: str) -> None:
        """Makes the copy hold this snapshot, under the running agent."""
        self._layout.change(Change(self.snapshot(), tree))

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def _folder(self) -> Path:
        number = self.context.state.candidates.current.number
        return self.context.run.folder / _COPIES / (self.name + f"-{number}" * (number > 1))

    @property
    def _layout(self) -> Layout:
        return Layout(self.context.store, self._folder / "0", self.context.project.root.name, -1)

    @cached_property
    def _executor(self) -> Executor:
        """Without the run's grants, which are for checks."""
        context, state = self.context, self.context.state
        return context.project.executor(
            context.goal, state.settings.python, (), state.started.left_out, context.cancelled
        )

    def _variables(self, agent: Agent) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        search_path = [*os.get_exec_path(), str(Path(self.context.state.settings.python).parent)]
        for known in named_in(agent.command) if agent.acp else ():
            inherited |= known.variables
        return inherited | {"PATH": ":".join(search_path), "TERM": "dumb", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}

    @contextmanager
    def _watching_the_checkout(self) -> Iterator[None]:
        """Without a sandbox nothing keeps the agent in its copy, so the person is told if it may have left."""
        if self._executor.sandboxed:
            yield
            return
        run, checkout, name = self.context.run, self.context.project.checkout, self.context.state.settings.model.model
        run.append([Noted(f"{name} is not sandboxed: it works in a copy, but with all your rights", warning=True)])
        before = capture(checkout, run.store).tree
        try:
            yield
        finally:
            if changed := run.store.paths(Change(before, capture(checkout, run.store).tree)):
                run.append([Noted(f"your checkout changed while {name} ran: {first_few(changed)}", warning=True)])
