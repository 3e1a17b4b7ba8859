"""What the hooks remember about one of an agent's sessions, from one call to the next."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from signoff_agent.hooks.event import HookEvent
from signoff_agent.storage.folder import SESSIONS
from signoff_checks.errors import UsageError
from signoff_checks.home import digest, repository_home, write_atomically
from signoff_checks.locks import lock
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store

FORMAT = 1


class Terms(NamedTuple):
    """What the stop hook's flags ask of an agent's work."""

    targets: tuple[str, ...] = ()
    requires_proof: bool = False
    checks: tuple[tuple[str, str], ...] = ()

    @property
    def asks_for_work(self) -> bool:
        """Then doing nothing may not be enough."""
        return bool(self.targets or self.requires_proof)

    @property
    def flags(self) -> list[str]:
        targets = (f"--target={target}" for target in self.targets)
        checks = (f"--check={name}={command}" for name, command in self.checks)
        return [*targets, *["--require-proof"] * self.requires_proof, *checks]


class Session(msgspec.Struct):
    version: int = FORMAT
    base: str = ""
    """The snapshot that its work is judged against."""
    commit: str = ""
    """The one that was checked out then."""
    folder: str = ""
    """Where it began, which says what project is meant."""
    terms: str = ""
    """A digest of the stop hook's flags."""
    run: str = ""
    """The review that holds its verdicts."""
    environment: str = ""
    """A digest of the project's packages and ignored files, when the review last began to judge."""
    passed: str = ""
    """The last snapshot that the agent was allowed to stop at with nothing wrong."""
    blocks: int = 0
    """How often the agent was sent back for this prompt."""
    sent_back_in: str = ""
    """The prompt's mark, if the last stop sent the agent back."""
    left_to_person: tuple[str, ...] = ()
    """The tests whose change or removal the agent has stood by."""

    def count_from(self, event: HookEvent) -> None:
        """A new prompt starts the count of blocks again."""
        if event.loop_count is not None:
            self.blocks = event.loop_count
        elif not (event.stop_hook_active or event.prompt_mark == self.sent_back_in):
            self.blocks = 0
        self.sent_back_in = ""


def begin_session(event: HookEvent) -> None:
    """Agents also call this when a session is resumed or compacted, and then the first snapshot stays."""
    checkout = Checkout.around(event.folder)
    store = Store.of(checkout.root)
    with open_session(checkout.root, event) as session:
        if not session.base:
            session.base, session.commit = capture(checkout, store).tree, checkout.commit("HEAD") or ""
            session.folder = str(event.folder)


def session_file(root: Path, session: str) -> Path:
    return repository_home(root) / SESSIONS.replace("*", digest(session))


@contextmanager
def open_session(root: Path, event: HookEvent) -> Iterator[Session]:
    """One process has it at a time, and it is stored however the block ends."""
    file = session_file(root, event.session)
    with lock(file.with_suffix(".lock")):
        session = _read(file) if file.exists() else Session()
        try:
            yield session
        finally:
            write_atomically(file, msgspec.json.encode(session))


def _read(file: Path) -> Session:
    try:
        session = msgspec.json.decode(file.read_bytes(), type=Session)
    except msgspec.DecodeError:
        raise UsageError(f"{file} is damaged. Delete it, or start a new session.") from None
    if session.version > FORMAT:
        raise UsageError(f"{file} was stored by a newer Signoff. Upgrade, or start a new session.")
    return session
