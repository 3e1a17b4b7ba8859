"""Grants: what a person lets checks use from outside the sandbox."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from signoff_checks.errors import UsageError
from signoff_checks.home import repository_home, write_atomically

MODEL_KEY = "OPENAI_API_KEY"
_FORMAT = 1
_FORMS = "network, dotenv, env:NAME, socket:/PATH or read:PATH"


def normal_grant(text: str) -> str:
    kind, _, value = text.strip().partition(":")
    match kind.lower(), value.strip():
        case "network", "":
            return "network"
        case "dotenv" | ".env", "":
            return "dotenv"
        case "env", name if name == MODEL_KEY:
            raise ValueError(f"{MODEL_KEY} is never given to checks; export the tests' key under another name")
        case "env", name if re.fullmatch(r"\w+", name):
            return f"env:{name}"
        case "socket", path if path.startswith(("/", "~")):
            return f"socket:{path}"
        case "read", path if path:
            return f"read:{path}"
        case "hide", path if path.startswith("/"):
            return f"hide:{path}"
    raise ValueError(f"`{text}` is not a grant; use {_FORMS}")


@dataclass(frozen=True)
class Grants:
    given: tuple[str, ...] = ()

    def __contains__(self, grant: str) -> bool:
        return grant in self.given

    def _values(self, kind: str) -> list[str]:
        return [grant.removeprefix(f"{kind}:") for grant in self.given if grant.startswith(f"{kind}:")]

    def variables(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self._values("env") if name in os.environ}

    def paths(self, kind: str, root: Path) -> list[Path]:
        return [root / Path(path).expanduser() for path in self._values(kind)]

    @property
    def reach_services(self) -> bool:
        return "network" in self or bool(self._values("socket"))


class _Confirmed(msgspec.Struct):
    version: int = _FORMAT
    grants: tuple[str, ...] = ()


def confirmed_grants(root: Path) -> tuple[str, ...]:
    """The contract's grants that the user has agreed to for this repository."""
    file = repository_home(root) / "grants.json"
    try:
        stored = msgspec.json.decode(file.read_bytes(), type=_Confirmed) if file.exists() else _Confirmed()
    except msgspec.DecodeError:
        raise UsageError(f"{file} is damaged. Delete it, and confirm the grants again.") from None
    if stored.version > _FORMAT:
        raise UsageError(f"{file} was stored by a newer Signoff. Upgrade to use it.")
    return stored.grants


def how_to_confirm(grant: str) -> str:
    return f"the contract asks for {grant}; confirm it once with --grant {grant}"


def confirm_grants(root: Path, grants: Iterable[str]) -> None:
    record = _Confirmed(grants=tuple(sorted({*confirmed_grants(root), *grants})))
    write_atomically(repository_home(root) / "grants.json", msgspec.json.encode(record))
