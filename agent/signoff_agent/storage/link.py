"""What this machine knows of a run's place in the team's database. Only a shared run has a link."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from signoff_agent.storage.folder import UNSETTLED
from signoff_checks.errors import UsageError
from signoff_checks.home import home, write_atomically
from signoff_checks.locks import lock

_FILE = "team.json"


@dataclass
class Link:
    team: str = ""
    """The database's id, once it has been reached."""
    copy: str = field(default_factory=lambda: os.urandom(8).hex())
    """Tells this copy of the run from those on other machines."""
    fence: int = 0
    """The database raises its own at each hand-over, and takes nothing from a copy with a lower one."""
    version: int = 0
    """Of the export that this copy has sent or received last."""
    seq: int = 0
    """How much of the journal that export holds."""
    is_ours: bool = True
    """This copy is the one that carries the run on."""
    offered: str = ""
    """The last request that others may have seen."""
    elsewhere: str = ""
    """`queued` or `running_elsewhere`, while there is nothing for this copy to do."""
    trouble: str = ""
    """Why the team may not have its latest state."""


def link_of(folder: Path) -> Link | None:
    try:
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=Link)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError:
        raise UsageError(f"{folder / _FILE} is damaged. Move that folder away, and the run is fetched again.") from None


@contextmanager
def linked(folder: Path) -> Iterator[Link]:
    """To be changed, by one process at a time. It is saved even if the block fails."""
    with lock(folder / "team.lock"):
        link = link_of(folder) or Link()
        unsettle(folder.name)
        try:
            yield link
        finally:
            write_atomically(folder / _FILE, msgspec.json.encode(link))


def unsettled_runs() -> list[str]:
    """The shared runs that may still change, here or elsewhere."""
    return sorted(marker.name for marker in _unsettled().glob("*"))


def unsettle(run: str) -> None:
    _unsettled().mkdir(exist_ok=True)
    (_unsettled() / run).touch()


def settle(run: str) -> None:
    (_unsettled() / run).unlink(missing_ok=True)


def _unsettled() -> Path:
    return home() / UNSETTLED
