"""Makes an export a live run of this clone. The file is checked whole before anything is stored, and nothing runs."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from signoff_agent.handoff import rebinding, snapshots, vetting
from signoff_agent.handoff.archive import LOGS, Archive, Manifest, Unusable, open_archive
from signoff_agent.journal import events as e
from signoff_agent.journal.rewrite import FILE_FIELDS, TREE_FIELDS, rewritten
from signoff_agent.journal.store import Journal
from signoff_agent.runs.starting import Order
from signoff_agent.storage.folder import CHECKPOINT, JOURNAL, runs_folder, take_lock
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.home import write_atomically
from signoff_checks.project import Project
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.layout import remove

Outcome = Literal["imported", "updated", "unchanged"]


@dataclass(frozen=True)
class Imported:
    run: Run
    outcome: Outcome


def import_run(file: Path, order: Order, *, shared_as: str = "") -> Imported:
    """`order` holds the importer's own choices of clone, models, checks and grants.

    `shared_as` is the run's id in the team's database, whose copy takes the place of any that is here.
    """
    checkout = Checkout.around(order.cwd)
    with _opened(file, shared_as) as archive:
        return _take_in(archive, checkout, order, shared_as)


def run_in(file: Path) -> str:
    with _opened(file) as archive:
        return vetting.read_manifest(archive).run


def start_in(file: Path) -> tuple[str, e.RunStarted]:
    """The run's id, and how the export says that it began."""
    with _opened(file) as archive:
        manifest = vetting.read_manifest(archive)
        return manifest.run, vetting.replayed(manifest.run, vetting.read_journal(archive, manifest)[:1]).started


@contextmanager
def _opened(file: Path, shared_as: str = "") -> Iterator[Archive]:
    try:
        with open_archive(file) as archive:
            yield archive
    except Unusable as error:
        if shared_as:
            raise UsageError(f"The team's copy of run {shared_as} cannot be used: {error}.") from None
        raise UsageError(f"Nothing was imported from {file}: {error}. Export or download it again.") from None


def _take_in(archive: Archive, checkout: Checkout, order: Order, shared_as: str) -> Imported:
    manifest = vetting.read_manifest(archive)
    if shared_as not in ("", manifest.run):
        raise Unusable("it is another run")
    theirs = vetting.read_journal(archive, manifest)
    state = vetting.replayed(manifest.run, theirs)
    folder = runs_folder() / manifest.run
    ours = Run(manifest.run) if (folder / JOURNAL).exists() else None
    is_later = ours is None or bool(shared_as) or _continues(ours, theirs)
    if ours and not is_later and _milestones(ours.journal.read()) != _milestones(theirs):
        return Imported(ours, "unchanged")
    logs = {name: archive.read(name) for name in archive.names(LOGS)}
    with snapshots.rebuilt(archive, manifest, checkout, state.started.head) as staged:
        here = rebinding.started_here(state, order, checkout)
        if ours and not is_later and rebinding.is_bound_alike(ours.state, here):
            return Imported(ours, "unchanged")
        project = Project(checkout)
        snapshots.copy_snapshots(staged, project.store, manifest.trees)
    events = _localised(theirs, manifest, project, here, folder)
    arrival = rebinding.arrival(vetting.replayed(manifest.run, events), here, project, manifest.notes, archive.digest)
    events += [e.Event(len(events) + n, time.time(), body) for n, body in enumerate(arrival, 1)]
    if ours and (kept := _milestones(ours.journal.read())) != _milestones(theirs)[: len(kept)]:
        shutil.copy(folder / JOURNAL, aside := folder / f"superseded-{int(time.time())}.sqlite")
        told = f"the team's copy has replaced what had happened here since. The old journal is {aside}"
        events.append(e.Event(len(events) + 1, time.time(), e.Noted(told, warning=True)))
    _store(folder, events, logs, ours)
    return Imported(Run(manifest.run), "updated" if ours else "imported")


def _milestones(events: Sequence[e.Event]) -> list[object]:
    """What tells two copies of a journal apart. Text and ids may differ by what an export leaves out."""
    return [
        (event.time, type(body), isinstance(body, e.PersonDecided) and body.decision.answer)
        for event in events
        if not isinstance(body := event.body, e.RunImported | e.Noted)
    ]


def _continues(run: Run, events: Sequence[e.Event]) -> bool:
    """Whether the export goes further than the copy here. If both have gone on, neither may replace the other."""
    ours, theirs = _milestones(run.journal.read()), _milestones(events)
    shared = min(len(ours), len(theirs))
    if ours[:shared] != theirs[:shared]:
        raise UsageError(
            f"Nothing was imported: run {run.id} has changed both here and in that export. "
            "To look at that one too, import it with another SIGNOFF_HOME."
        )
    return len(theirs) > len(ours)


def _localised(
    events: Sequence[e.Event], manifest: Manifest, project: Project, here: e.RunStarted, folder: Path
) -> list[e.Event]:
    """Files point into the run's folder, and snapshots get this clone's own copies of the withheld files."""
    store = project.store
    own = rebinding.own_secrets(manifest.withheld, project, here)
    trees = {tree: store.edit(tree, own) for tree in manifest.trees}

    def local(field: str, text: str) -> str:
        if field in TREE_FIELDS:
            return trees[text]
        return str(folder / text) if field in FILE_FIELDS else text

    events = [replace(event, body=rewritten(event.body, local)) for event in events]
    if asked := next((event for event in reversed(events) if isinstance(event.body, e.PersonAsked)), None):
        assert isinstance(asked.body, e.PersonAsked)
        honest = rebinding.as_asked_here(asked.body.request, store, here)
        events[asked.seq - 1] = replace(asked, body=e.PersonAsked(honest))
    return events


def _store(folder: Path, events: Sequence[e.Event], logs: dict[str, bytes], ours: Run | None) -> None:
    """The journal comes last, and a folder without one is no run."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = take_lock(folder)
    if not lock:
        raise UsageError(f"Nothing was imported: run {folder.name} is running here. Let it stop, and import again.")
    with lock:
        if ours and ours.refresh():
            raise UsageError(f"Nothing was imported: run {folder.name} has just changed here. Import again.")
        try:
            for name, content in logs.items():
                write_atomically(folder / name, content)
            (folder / CHECKPOINT).unlink(missing_ok=True)
            Journal(folder / JOURNAL).restore(events)
        finally:
            if not (folder / JOURNAL).exists():
                remove(folder)
