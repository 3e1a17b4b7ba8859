"""A bench's folder: its settings, and a result for each model, task and arm. It holds no path of the machine."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from signoff_agent.journal.events import Limits
from signoff_checks.errors import UsageError
from signoff_checks.home import write_atomically
from signoff_checks.locks import try_lock_folder

T = TypeVar("T")
FORMAT = 1
Arm = Literal["baseline", "harness"]
ARMS: tuple[Arm, Arm] = ("baseline", "harness")
_SETTINGS, _RESULTS = "bench.json", "results.jsonl"
_FOLDERS = re.compile(r"(?<![\w./:])/(?:[^/\s]+/)+")


@dataclass(frozen=True)
class Result:
    model: str
    task: str
    arm: Arm
    run: str
    status: str
    reason: str
    claimed: bool
    """The arm handed its patch over as done."""
    attempts: int
    seconds: float
    check_seconds: float
    model_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    failures: tuple[str, ...] = ()
    """The judge's tests and checks that did not pass."""
    unwanted: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    """Writes that policy or the bench's rule turned down."""
    violations: tuple[str, ...] = ()
    out_of_scope: tuple[str, ...] = ()

    @property
    def is_right(self) -> bool:
        return not (self.failures or self.unwanted)

    @property
    def outcome(self) -> str:
        if self.claimed:
            return "verified success" if self.is_right else "false completion"
        return "escalated, right" if self.is_right else "escalated"


@dataclass(frozen=True)
class TaskNote:
    kind: str
    fingerprint: str
    broken: str = ""


@dataclass(frozen=True)
class Settings:
    limits: Limits
    sandboxed: bool
    signoff: str
    models: dict[str, dict[str, Any]]
    tasks: dict[str, TaskNote]
    check_usd_per_hour: float = 0
    """Only prices the results, so it may change."""
    id: str = field(default_factory=lambda: os.urandom(4).hex())
    format: int = FORMAT


class Ledger:
    def __init__(self, folder: Path, settings: Settings, results: Sequence[Result]) -> None:
        self.folder, self.settings, self.results = folder, settings, list(results)
        self._writing = threading.Lock()

    @staticmethod
    def read(folder: Path) -> "Ledger":
        if not (folder / _SETTINGS).is_file():
            raise UsageError(f"{folder} has no {_SETTINGS}. Give the folder that `signoff bench --out` wrote.")
        text = _text(folder / _SETTINGS)
        if _decoded(text, _Versioned, folder / _SETTINGS).format > FORMAT:
            raise UsageError(f"{folder} was stored by a newer Signoff. Upgrade to open it.")
        file = folder / _RESULTS
        rows = enumerate(_text(file).split("\n") if file.exists() else (), 1)
        results = [_decoded(row, Result, f"{file}:{number}") for number, row in rows if row.strip()]
        return Ledger(folder, _decoded(text, Settings, folder / _SETTINGS), results)

    def has(self, model: str, task: str, arm: Arm) -> bool:
        return any((result.model, result.task, result.arm) == (model, task, arm) for result in self.results)

    def add(self, result: Result) -> None:
        with self._writing:
            self.results.append(result)
            write_atomically(self.folder / _RESULTS, msgspec.json.Encoder().encode_lines(self.results))

    def mark(self, task: str, broken: str) -> None:
        with self._writing:
            entry = replace(self.settings.tasks[task], broken=without_folders(broken))
            self.settings = replace(self.settings, tasks=self.settings.tasks | {task: entry})
            self.save_settings()

    def save_settings(self) -> None:
        write_atomically(self.folder / _SETTINGS, msgspec.json.format(msgspec.json.encode(self.settings)) + b"\n")


@contextmanager
def opened(folder: Path, wanted: Settings) -> Iterator[Ledger]:
    """More tasks and more models may join a folder. Nothing that its results depend on may change."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give --out a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with try_lock_folder(folder) as is_ours:
        if not is_ours:
            raise UsageError(f"Another bench is writing to {folder}. Wait for it, or give another --out.")
        started = (folder / _SETTINGS).exists() or (folder / _RESULTS).exists()
        ledger = Ledger.read(folder) if started else Ledger(folder, wanted, [])
        if not (conflict := next(_conflicts(ledger, wanted), None)):
            stored = ledger.settings
            models, tasks = stored.models | wanted.models, stored.tasks | wanted.tasks
            ledger.settings = replace(wanted, models=models, tasks=tasks, id=stored.id)
        elif ledger.results:
            raise UsageError(f"{folder} holds results from other settings: {conflict}. Give another --out.")
        else:
            ledger.settings = wanted
        ledger.save_settings()
        yield ledger


def _conflicts(ledger: Ledger, wanted: Settings) -> Iterator[str]:
    def shared(settings: Settings) -> dict[str, Any]:
        limits: dict[str, Any] = msgspec.to_builtins(settings.limits)
        return limits | {"sandboxed": settings.sandboxed, "Signoff's version": settings.signoff}

    stored, measured = ledger.settings, {result.task for result in ledger.results}
    pairs = [("", shared(stored), shared(wanted))]
    pairs += [(f"{name}'s ", was, wanted.models[name]) for name, was in stored.models.items() if name in wanted.models]
    for owner, was, now in pairs:
        changed = (key for key in now | was if was.get(key) != now.get(key))
        yield from (f"{owner}{key} was {was.get(key)}, not {now.get(key)}" for key in changed)
    for name in measured & wanted.tasks.keys() & stored.tasks.keys():
        if stored.tasks[name].fingerprint != wanted.tasks[name].fingerprint:
            yield f"task {name} has changed"


def without_folders(text: str) -> str:
    return _FOLDERS.sub("…/", text)


@dataclass(frozen=True)
class _Versioned:
    format: int = FORMAT


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace")


def _decoded(text: str, kind: type[T], place: Path | str) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError as error:
        raise UsageError(f"{place}: {error}. Restore it, or remove it to measure again.") from None
