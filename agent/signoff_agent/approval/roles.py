"""The optional permission matrix: which role may do what, in which environment.

On one machine this guards against mistakes. It does not guard against that machine's owner.
"""

import getpass
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from signoff_agent.config.file import Config, load_config, machine_config_file
from signoff_agent.journal.events import RunStarted
from signoff_checks.errors import UsageError
from signoff_checks.words import either, suggestion

Action = Literal["edit", "command", "protected", "grant", "resume", "reject", "accept", "accept_unverified"]
ROLES = ("viewer", "engineer", "oncall", "admin")
ENVIRONMENTS = ("dev", "staging", "prod")
_ALL: tuple[Action, ...] = get_args(Action)
_WORK: tuple[Action, ...] = ("edit", "command", "resume", "reject")
Matrix = Mapping[str, Mapping[str, Sequence[str]]]
USUAL: Matrix = {
    "dev": {"engineer": _ALL, "oncall": _ALL, "admin": _ALL},
    "staging": {"engineer": (*_WORK, "accept"), "oncall": _ALL, "admin": _ALL},
    "prod": {"oncall": (*_WORK, "protected", "accept"), "admin": _ALL},
}
"""For a configuration that gives people roles, but no matrix of its own."""
_IN_WORDS: dict[Action, str] = {
    "edit": "change files",
    "command": "run commands",
    "protected": "approve a protected write",
    "grant": "give checks access",
    "resume": "steer or resume a run",
    "reject": "reject a request",
    "accept": "accept a patch",
    "accept_unverified": "accept what is not verified, or waive a target",
}


class Forbidden(UsageError):
    pass


def person() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"


def permit(started: RunStarted, *actions: Action) -> str:
    """The role in which the person at this machine may do all of these; empty where there is no matrix."""
    config = _governing()
    if not (config.people or config.permissions) or started.purpose != "work":
        return ""
    allowed, role = _matrix(config).get(started.environment, {}), config.people.get(person(), "viewer").strip().lower()
    for action in actions:
        if action not in allowed.get(role, ()):
            could = either([other for other in ROLES if action in allowed.get(other, ())])
            remedy = f"That takes the role {could}." if could else "No role may."
            raise Forbidden(f"{person()} ({role}) may not {_IN_WORDS[action]} in {started.environment}. {remedy}")
    return role


def _governing() -> Config:
    """The machine's matrix, if it has one, cannot be changed by a user's."""
    machine = load_config(machine_config_file())
    return machine if machine.people or machine.permissions else load_config()


def _matrix(config: Config) -> Matrix:
    def known(word: str, valid: Sequence[str]) -> str:
        if word.strip().lower() not in valid:
            raise UsageError(f"The permissions in the config file name `{word}`. {suggestion(word, valid)}")
        return word.strip().lower()

    for role in config.people.values():
        known(role, ROLES)
    return {
        known(environment, ENVIRONMENTS): {
            known(role, ROLES): _ALL if "*" in actions else [known(action, (*_ALL, "read")) for action in actions]
            for role, actions in roles.items()
        }
        for environment, roles in config.permissions.items()
    } or USUAL
