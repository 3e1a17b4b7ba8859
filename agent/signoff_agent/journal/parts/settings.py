"""Who works on a run, within which limits, and with what access."""

from dataclasses import dataclass, replace
from typing import assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Models, Profile

SettingsEvent = e.ModelChanged | e.ModeChanged | e.AccessGranted | e.RunResumed | e.RunImported


@dataclass
class RunSettings:
    limits: e.Limits
    models: Models
    model: Profile
    """The model or agent that proposes now."""
    python: str
    grants: tuple[str, ...]
    allowed_commands: tuple[tuple[str, ...], ...]
    asks_writes: bool
    stepping: bool
    model_change: str = ""
    """Why `model` is not the first one."""
    runs_on: bool = False
    """A person has turned stepping off, so no pause waits for them."""
    may_set_up: bool = False
    allows_all_commands: bool = False
    """A person has said so. It holds only in the sandbox, and while that has no grant."""

    @staticmethod
    def of(run: e.RunStarted) -> "RunSettings":
        access = run.grants, run.allowed_commands
        who, modes = (run.models, run.models.first), (run.asks_writes, run.stepping)
        return RunSettings(run.limits, *who, run.python, *access, *modes, allows_all_commands=run.allows_all_commands)

    def fold(self, event: SettingsEvent) -> None:
        match event:
            case e.ModelChanged(profile, why):
                self.model, self.model_change = profile, why
            case e.ModeChanged(asks_writes, stepping, allows_all):
                self.runs_on = not stepping and (self.stepping or self.runs_on)
                self.asks_writes, self.stepping, self.allows_all_commands = asks_writes, stepping, allows_all
            case e.AccessGranted(grants, prefix, setup):
                self.grants += grants
                self.allowed_commands += (prefix,) if prefix else ()
                self.may_set_up |= setup
            case e.RunResumed(limits, models, grants, python):
                self.limits, self.python = limits, python or self.python
                self.grants = tuple(dict.fromkeys((*self.grants, *grants)))
                if models and models.candidates:  # each keeps its own proposer
                    self.models = replace(models, first=self.models.first)
                elif models:
                    self.models, self.model, self.model_change = models, models.first, ""
            case e.RunImported(here):
                self.limits, self.python = here.limits, here.python
                self.grants, self.allowed_commands, self.may_set_up = here.grants, here.allowed_commands, False
                self.allows_all_commands = here.allows_all_commands
                self.models, self.model, self.model_change = here.models, here.models.first, ""
            case _:
                assert_never(event)
