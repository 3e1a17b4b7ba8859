"""Writes a run into one file: its journal, snapshots, logs and evidence, without its secrets."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import structs

from signoff_agent.handoff import archive
from signoff_agent.handoff.archive import BLOBS, LOGS, Files, Manifest, is_plain_path
from signoff_agent.handoff.scrub import Scrubber
from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.rewrite import FILE_FIELDS, TREE_FIELDS, rewritten, strings
from signoff_agent.storage.run import Run
from signoff_checks.home import home
from signoff_checks.limits import EXPORT_UNPACKED_BYTES, MB
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import Change, Entry
from signoff_checks.trees.store import Store
from signoff_checks.words import counted

_SMALL_REPOSITORY, _LONGEST_LOG, _ALL_EVIDENCE = 16 * MB, 8 * MB, 128 * MB


@dataclass(frozen=True)
class Exported:
    needs_commit: str
    """The commit whose files were left out, if any were."""
    notes: tuple[str, ...]


def export_run(run: Run, file: Path, *, whole: bool = False) -> Exported:
    """`whole` includes the committed files of a repository of any size."""
    events = run.journal.read()
    named = strings(events, TREE_FIELDS)
    scrubber = Scrubber(run, named)
    trees = {tree: scrubber.tree(tree) for tree in named}
    paths = strings(events, FILE_FIELDS)
    names = _member_names(paths)
    evidence, lost = _evidence(scrubber, strings(events, ["log"]), strings(events, ["artifacts"]))
    blobs, is_partial = _blobs(scrubber, list(trees.values()), whole=whole)
    manifest = _manifest(run, trees, notes=(*_changed_by_scrubbing(scrubber), *lost))

    def portable(field: str, text: str) -> str:
        if field in TREE_FIELDS:
            return trees[text]
        return names[text] if field in FILE_FIELDS else text

    bodies = scrubber.words([rewritten(_without_endpoints(event.body), portable) for event in events], ["head"])
    journal = [[event.time, type(body).__name__, body] for event, body in zip(events, bodies, strict=True)]
    members = {archive.MANIFEST: _json(manifest), archive.JOURNAL: _json(journal)}
    members |= {f"{BLOBS}/{blob}": content for blob, content in blobs.items()}
    members |= {names[path]: content for path, content in evidence.items()}
    archive.write_archive(file, members.items())
    return Exported((run.state.started.head or "HEAD") if is_partial else "", manifest.notes)


def _json(value: object) -> bytes:
    return json.dumps(msgspec.to_builtins(value)).encode()


def _without_endpoints(body: e.Body) -> e.Body:
    """Of a model only the name travels. An address or an extra field could hold a key."""

    def name(profile: Profile) -> Profile:
        return Profile(profile.model, base_url="")

    match body:
        case e.RunStarted(models=Models(first, candidates=more)) | e.RunResumed(models=Models(first, candidates=more)):
            return structs.replace(body, models=Models(name(first), candidates=tuple(map(name, more))))
        case e.RunImported(started):
            return structs.replace(body, started=structs.replace(started, models=Models(name(started.models.first))))
        case e.ModelChanged(profile):
            return structs.replace(body, profile=name(profile))
    return body


def _manifest(run: Run, trees: Mapping[str, str], notes: tuple[str, ...]) -> Manifest:
    store, base = run.store, trees[run.state.work.base]

    def listed(tree: str, paths: Sequence[str]) -> Files:
        entries = store.entries(tree)
        rows = {path: (entry := entries.get(path)) and (entry.mode, entry.blob) for path in paths}
        return msgspec.convert(rows, Files)

    return Manifest(
        archive.FORMAT,
        e.FORMAT,
        run.id,
        base,
        files=listed(base, list(store.entries(base))),
        trees={tree: listed(tree, store.paths(Change(base, tree))) for tree in trees.values()},
        withheld=tuple(filter(is_secret, store.entries(run.state.work.base))),
        notes=notes,
    )


def _changed_by_scrubbing(scrubber: Scrubber) -> Iterator[str]:
    state = scrubber.run.state
    changes = [state.work.change, *([state.requests.pending.change] if state.requests.pending else [])]
    for path in sorted({path for change in changes for path in scrubber.run.store.paths(change) if is_secret(path)}):
        yield f"the change to {path} was left out of the export, because that is a secrets file"
    for path in sorted(scrubber.masked_paths):
        yield f"{path} held a secret, which is masked in the export"


def _blobs(scrubber: Scrubber, trees: list[str], *, whole: bool) -> tuple[dict[str, bytes], bool]:
    """The contents to carry, and whether some are left for the other clone's own history to supply."""
    store = scrubber.run.store
    everything = {entry for tree in set(trees) for entry in store.entries(tree).values()}
    committed = everything & set(scrubber.committed.values())
    carried = list(everything if whole or _size(store, committed) <= _SMALL_REPOSITORY else everything - committed)
    contents = {
        entry.blob: content
        for entry, content in zip(carried, store.contents(carried), strict=True)
        if entry not in committed or scrubber.mask.bytes(content) == content  # someone committed a key
    }
    return contents, any(entry.blob not in contents for entry in committed)


def _size(store: Store, entries: set[Entry]) -> int:
    asked = "".join(f"{entry.blob}\n" for entry in entries).encode()
    return sum(map(int, store.git("cat-file", "--batch-check=%(objectsize)", stdin=asked).split()))


def _member_names(paths: Sequence[str]) -> dict[str, str]:
    """The number keeps two files of one name apart."""
    names = {path: Path(path).name if is_plain_path(Path(path).name) else "file" for path in paths}
    return {path: f"{LOGS}/{number}/{name}" for number, (path, name) in enumerate(names.items())}


def _evidence(scrubber: Scrubber, logs: list[str], artifacts: list[str]) -> tuple[dict[str, bytes], list[str]]:
    """Logs come before artifacts, and the latest first, for as long as there is room."""
    kept, room, left_out = dict[str, bytes](), _ALL_EVIDENCE, 0
    for path in (*reversed(logs), *reversed(artifacts)):
        file = Path(path)
        if not (file.is_file() and file.resolve().is_relative_to(home())):
            continue
        content = scrubber.output(_both_ends(file)) if path in logs else _artifact(scrubber, file, room)
        if content is None or len(content) > room:
            left_out += 1
        else:
            kept[path], room = content, room - len(content)
    note = f"the export lacks {counted(left_out, 'evidence file')}, too large or holding secrets"
    return kept, [note] if left_out else []


def _both_ends(log: Path) -> bytes:
    """It is cut between lines, because half of a secret would not be recognised."""
    with log.open("rb") as stream:
        if log.stat().st_size <= _LONGEST_LOG:
            return stream.read()
        head = stream.read(MB).rpartition(b"\n")[0]
        stream.seek(MB - _LONGEST_LOG, os.SEEK_END)
        return head + b"\n[... cut for the export ...]\n" + stream.read().partition(b"\n")[2]


def _artifact(scrubber: Scrubber, file: Path, room: int) -> bytes | None:
    if is_secret(file.name) or file.stat().st_size > room:
        return None
    content = file.read_bytes()
    if zipfile.is_zipfile(file):  # such as a browser trace, which cannot be masked in place
        return None if _may_hide_a_secret(scrubber, content) else content
    return scrubber.output(content) if b"\0" not in content else scrubber.mask.bytes(content)


def _may_hide_a_secret(scrubber: Scrubber, zipped: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(zipped)) as inner:
            too_large = sum(member.file_size for member in inner.infolist()) > EXPORT_UNPACKED_BYTES
            return too_large or any(scrubber.mask.bytes(part) != part for part in map(inner.read, inner.infolist()))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):
        return True
