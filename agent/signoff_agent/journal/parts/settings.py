"""Who works on a run, within which limits, and with what access."""

from dataclasses import dataclass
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
    may_set_up: bool = False

    @staticmethod
    def of(run: e.RunStarted) -> "RunSettings":
        access = run.grants, run.allowed_commands
        return RunSettings(run.limits, run.models, run.models.first, run.python, *access, run.asks_writes, run.stepping)

    def fold(self, event: SettingsEvent) -> None:
        match event:
            case e.ModelChanged(profile, why):
                self.model, self.model_change = profile, why
            case e.ModeChanged(asks_writes, stepping):
                self.asks_writes, self.stepping = asks_writes, stepping
            case e.AccessGranted(grants, prefix, setup):
                self.grants += grants
                self.allowed_commands += (prefix,) if prefix else ()
                self.may_set_up |= setup
            case e.RunResumed(limits, models, grants, python):
                self.limits, self.python = limits, python or self.python
                self.grants = tuple(dict.fromkeys((*self.grants, *grants)))
                if models:
                    self.models, self.model, self.model_change = models, models.first, ""
            case e.RunImported(here):
                self.limits, self.python = here.limits, here.python
                self.grants, self.allowed_commands, self.may_set_up = here.grants, here.allowed_commands, False
                self.models, self.model, self.model_change = here.models, here.models.first, ""
            case _:
                assert_never(event)
