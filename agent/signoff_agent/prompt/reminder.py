"""Words the lessons that were recalled for the model."""

from collections.abc import Sequence

from signoff_agent.memory.lesson import Lesson
from signoff_agent.prompt.fence import fenced
from signoff_checks.words import shortened


def reminder(lessons: Sequence[Lesson], size: int) -> str:
    if not lessons:
        return ""
    entries = (fenced(f"memory {lesson.id}", _told(lesson, size // len(lessons))) for lesson in lessons)
    return "\n".join(["Earlier accepted fixes in this repository. The code may have changed since:", *entries])


def _told(lesson: Lesson, size: int) -> str:
    lines = [f"Task: {lesson.task}", *(f"Failed: {failure}" for failure in lesson.failures[:2])]
    lines += [f"The person {correction}" for correction in lesson.corrections]
    words = "\n".join([*lines, f"Fix: {lesson.fix}"])[:size]
    changed = "\n".join(row for row in lesson.diff.split("\n") if not row.startswith(("diff ", "index ", "--- ")))
    return f"{words}\n{shortened(changed, size - len(words))}" if size - len(words) > 200 else words
