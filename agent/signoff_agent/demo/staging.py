"""How a demo is shown. That is kept beside its journal, because it is no part of the run and is not exported."""

from dataclasses import dataclass

import msgspec

from signoff_agent.storage.run import Run
from signoff_checks.home import write_atomically

_FILE = "demo.json"


@dataclass(frozen=True)
class Staging:
    speed: float | None = None
    """Times the usual pace. None is as fast as it goes."""
    stops: bool = False
    """It waits for a key whenever the gate refutes a claim."""


def stage(run: Run, staging: Staging) -> None:
    write_atomically(run.folder / _FILE, msgspec.json.encode(staging))


def staging_of(run: Run) -> Staging:
    file = run.folder / _FILE
    return msgspec.json.decode(file.read_bytes(), type=Staging) if file.exists() else Staging()
