"""Keeps a repository's lessons, and picks those that bear on a task. Each has its own file, so runs never clash."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from signoff_agent.journal.events import Lesson
from signoff_checks.errors import UsageError
from signoff_checks.home import digest, repository_home, write_atomically

FORMAT = 1


def _folder(root: Path) -> Path:
    return repository_home(root) / "memory"


def remember(root: Path, lesson: Lesson) -> None:
    record = {"version": FORMAT, **msgspec.to_builtins(lesson)}
    write_atomically(_folder(root) / f"{lesson.id}.json", json.dumps(record, indent=1).encode())


def lesson_ids(root: Path) -> list[str]:
    return sorted(file.stem for file in _folder(root).glob("*.json"))


def lessons(root: Path) -> tuple[list[Lesson], list[str]]:
    """Newest first, and a message for each entry that cannot be read."""
    found, faults = [], []
    for name in lesson_ids(root):
        try:
            record = json.loads((_folder(root) / f"{name}.json").read_bytes())
            if record["version"] > FORMAT:
                faults.append(f"Memory entry {name} was stored by a newer Signoff. Upgrade to use it.")
            else:
                found.append(msgspec.convert(record, Lesson))
        except (OSError, ValueError, KeyError, TypeError, msgspec.ValidationError):
            faults.append(f"Memory entry {name} is damaged. Remove it with `signoff memory forget {name}`.")
    return sorted(found, key=lambda lesson: -lesson.time), faults


def find_lesson(root: Path, prefix: str) -> str:
    found = [name for name in lesson_ids(root) if re.fullmatch(r"\w+", prefix) and name.startswith(prefix.lower())]
    if len(found) != 1:
        how = f"starts {len(found)} entries' ids" if found else "is no entry of this repository's memory"
        raise UsageError(f"`{prefix}` {how}. `signoff memory` lists them.")
    return found[0]


def forget(root: Path, lesson: str) -> None:
    (_folder(root) / f"{lesson}.json").unlink(missing_ok=True)


MOST = 3
_COMMON = {"the", "and", "when", "with", "for", "not", "that", "this", "fix", "make", "failing", "checks", "pass"}
_ALIKE = 0.4


def relevant(lessons: Sequence[Lesson], task: str, failures: tuple[str, ...], paths: Collection[str]) -> list[Lesson]:
    """The same failure first, then the same tests, a task in much the same words, and the same files."""

    def likeness(lesson: Lesson) -> tuple[bool, int, float, int]:
        ours, theirs = _words(task), _words(lesson.task)
        shared = len(ours & theirs) / len(ours | theirs) if ours else 0
        return (
            bool(failures) and lesson.signature == digest(failures),
            len(_tests(failures) & _tests(lesson.failures)),
            shared if shared >= _ALIKE else 0,
            len(set(paths) & set(lesson.paths)),
        )

    return sorted((lesson for lesson in lessons if any(likeness(lesson))), key=likeness, reverse=True)[:MOST]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower())) - _COMMON


def _tests(failures: Sequence[str]) -> set[str]:
    return {failure.partition(": ")[0] for failure in failures}
