"""An export on disk: a zip file, which any tool can inspect, that ends in a SHA-256 of all before it.

That seal shows damage and careless edits. It is no signature, so what is read from here is still untrusted.
"""

import hashlib
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Literal

from msgspec import Meta

from signoff_checks.errors import UsageError
from signoff_checks.limits import EXPORT_BYTES, EXPORT_MEMBER_BYTES, EXPORT_MEMBERS, EXPORT_UNPACKED_BYTES, MB
from signoff_checks.trees.git import is_git_folder

FORMAT = 1
MANIFEST, JOURNAL = "manifest.json", "journal.json"

_SEAL, _DIGEST_LENGTH = b"signoff export, sha256:", 64


class Unusable(Exception):
    """The file is not an export that can be taken in. The message completes "Nothing was imported: ..."."""


def write_archive(file: Path, members: Iterable[tuple[str, bytes]]) -> None:
    """The file appears whole or not at all, and only if an import would take its size."""
    draft = file.with_name(f".{file.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("w+b") as stream:
            with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.comment = _SEAL + b"0" * _DIGEST_LENGTH
                for name, content in members:
                    archive.writestr(name, content)
            size = stream.seek(0, os.SEEK_END)
            if excess := _excess(size, archive.infolist()):
                raise UsageError(f"Nothing was exported: {excess}. Leave out --whole, or ignore the large files.")
            seal = _digest(stream, size)
            stream.write(seal)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Archive:
    zip: zipfile.ZipFile
    digest: str

    def names(self, folder: str) -> list[str]:
        return [name for name in self.zip.namelist() if name.startswith(f"{folder}/")]

    def read(self, name: str) -> bytes:
        try:
            member = self.zip.getinfo(name)
            with self.zip.open(member) as stream:
                return stream.read(member.file_size)  # without a size, zipfile inflates more than was declared
        except (KeyError, EOFError, ValueError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error):
            raise Unusable(f"its {name} is missing or was altered") from None

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name), parse_float=_finite, parse_constant=_finite)
        except (ValueError, RecursionError):
            raise Unusable(f"its {name} is not JSON") from None


@contextmanager
def open_archive(file: Path) -> Iterator[Archive]:
    if not file.is_file():
        raise UsageError(f"There is no file {file}. Give the one that `signoff export` wrote.")
    with file.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        if excess := _excess(size, []):
            raise Unusable(excess)
        try:
            opened = zipfile.ZipFile(stream)
        except (zipfile.BadZipFile, ValueError, OSError, NotImplementedError):
            raise Unusable("it is cut short, or is no export") from None
        with opened:
            archive = Archive(opened, _digest(stream, size).decode())
            is_sealed = stream.read() == archive.digest.encode()
            _check_members(size, opened)
            _check_format(archive)  # before the seal, which a newer format may make differently
            if not is_sealed:
                raise Unusable("it was altered after it was written")
            yield archive


def _check_members(size: int, archive: zipfile.ZipFile) -> None:
    if excess := _excess(size, archive.infolist()):
        raise Unusable(excess)
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise Unusable("it was altered after it was written")  # zipfile does not bound the other methods
    names = archive.namelist()
    if MANIFEST not in names and (inner := next((name for name in names if name.endswith(".signoff")), None)):
        raise UsageError(f"That is a zip file with the export inside. Unzip it, and import {inner}.")


def _check_format(archive: Archive) -> None:
    match archive.json(MANIFEST):
        case {"format": int(version)} if version > FORMAT:
            raise UsageError(f"That export has format {version}, from a newer Signoff. Upgrade to import it.")
        case {"format": 1}:
            return
    raise Unusable("it is no export")


def _excess(size: int, members: list[zipfile.ZipInfo]) -> str:
    sizes = [member.file_size for member in members]
    for what, amount, most in (
        ("the file", size, EXPORT_BYTES),
        ("its content", sum(sizes), EXPORT_UNPACKED_BYTES),
        ("a file in it", max(sizes, default=0), EXPORT_MEMBER_BYTES),
    ):
        if amount > most:
            return f"{what} is too large ({math.ceil(amount / MB)} MB, and the limit is {most // MB})"
    return f"it holds more than {EXPORT_MEMBERS} files" if len(sizes) > EXPORT_MEMBERS else ""


def _digest(stream: IO[bytes], size: int) -> bytes:
    """Of everything before the place where the digest is kept. The stream is left at that place."""
    stream.seek(0)
    hashed = hashlib.sha256()
    while (left := size - _DIGEST_LENGTH - stream.tell()) > 0 and (chunk := stream.read(min(left, MB))):
        hashed.update(chunk)
    return hashed.hexdigest().encode()


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


RunId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}\Z")]
ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40}\Z")]
Files = dict[str, tuple[Literal["100644", "100755", "120000"], ObjectId] | None]
"""Each path's mode and blob; None if the path is absent."""

BLOBS, LOGS = "blobs", "logs"
"""The archive's folders: file contents by their git id, and what the checks wrote."""


@dataclass(frozen=True)
class Manifest:
    format: int
    journal_format: int
    run: RunId
    base: ObjectId
    files: Files
    """Of the base."""
    trees: Annotated[dict[ObjectId, Files], Meta(max_length=5000)]
    """Every snapshot that the journal names, as its difference from the base."""
    withheld: tuple[str, ...] = ()
    """The base's secrets files, which are in none of these snapshots."""
    notes: tuple[str, ...] = ()
    """What else stayed behind."""


def is_plain_path(path: str) -> bool:
    """Whether it stays inside the folder that it is written to, and out of git's own data."""
    parts = path.split("/")
    return not (any(map(is_git_folder, parts)) or "\0" in path or {"", ".", ".."} & set(parts))
