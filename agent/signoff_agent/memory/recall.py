"""Picks the lessons that bear on a task."""

import re
from collections.abc import Collection, Sequence

from signoff_agent.memory.lesson import Lesson
from signoff_checks.home import digest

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
