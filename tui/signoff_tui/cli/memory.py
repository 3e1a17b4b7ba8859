"""`signoff memory`: list or forget this repository's lessons."""

import json
import time
from argparse import Namespace
from pathlib import Path

import msgspec

from signoff_agent.journal.events import Lesson
from signoff_agent.memory.lessons import find_lesson, forget, lesson_ids, lessons
from signoff_checks.errors import UsageError
from signoff_checks.trees.checkout import Checkout
from signoff_tui.terminal import complain
from signoff_tui.text import one_line


def main(arguments: Namespace) -> int:
    root = Checkout.around(Path.cwd()).root
    if (arguments.action == "forget") != (bool(arguments.entries) != arguments.all):
        raise UsageError("Give `signoff memory forget ID`, or `signoff memory forget --all`.")
    if arguments.action == "forget":
        names = lesson_ids(root) if arguments.all else [find_lesson(root, name) for name in arguments.entries]
        for name in names:
            forget(root, name)
        print(json.dumps({"forgotten": names}) if arguments.json else f"Forgot {', '.join(names) or 'nothing'}.")
        return 0
    found, faults = lessons(root)
    for fault in faults:
        complain(fault)
    for lesson in found:
        print(json.dumps(msgspec.to_builtins(lesson)) if arguments.json else _described(lesson))
    if not (found or faults or arguments.json):
        print("Nothing is remembered about this repository yet. Accepting a verified patch adds an entry.")
    return 0


def _described(lesson: Lesson) -> str:
    rows = [("failed", failure) for failure in lesson.failures[:3]]
    rows += [
        (lesson.kind, f"{lesson.fix} ({', '.join(lesson.paths)})"),
        *(("you", words) for words in lesson.corrections),
    ]
    heading = f"{lesson.id}  {time.strftime('%Y-%m-%d', time.localtime(lesson.time))}  {one_line(lesson.task, 100)}"
    return "\n".join([heading, *(f"  {label:<7} {one_line(text, 160)}" for label, text in rows)])
