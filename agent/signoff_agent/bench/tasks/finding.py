"""Finds the tasks that the command line names."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from signoff_agent.bench.tasks.own import read_task
from signoff_agent.bench.tasks.public import read_rows
from signoff_agent.bench.tasks.task import Task
from signoff_checks.errors import UsageError
from signoff_checks.limits import BENCH_TASKS
from signoff_checks.words import suggestion

SHIPPED = Path(__file__).resolve().parent.with_name("shipped")
_YAML, _JSON_LINES = (".yaml", ".yml"), (".jsonl", ".ndjson")


def load_tasks(places: Sequence[str], repositories: Path | None = None) -> list[Task]:
    """A place is a task file, a folder of them, or the word `shipped`."""
    tasks = []
    for place in dict.fromkeys(places):
        path = SHIPPED if place == "shipped" else Path(place).expanduser()
        found = [task for file in _files(path) for task in _read(file, repositories)]
        if not found:
            raise UsageError(f"{place} holds no task. Give a .yaml or .jsonl file, or a folder of them.")
        tasks += found
    for name, times in Counter(task.id for task in tasks).items():
        if times > 1:
            files = " and ".join(dict.fromkeys(str(task.kept_in) for task in tasks if task.id == name))
            raise UsageError(f"{times} tasks have the id `{name}`, in {files}. Give each its own.")
    return tasks


def listed(tasks: Sequence[Task], file: Path) -> list[Task]:
    """Those that `file` names, in its order. It has an id on each line, and # starts a comment."""
    known, chosen = {task.id: task for task in tasks}, {}
    for number, row in enumerate(_text(file).splitlines(), 1):
        if not (name := row.partition("#")[0].strip()):
            continue
        if name not in known:
            remedy = f"{suggestion(name, known)} Or add its source with --tasks."
            raise UsageError(f"{file}:{number}: there is no task `{name}`. {remedy}")
        chosen[name] = known[name]
    if not chosen:
        raise UsageError(f"{file} names no task. Put one id on each line.")
    return list(chosen.values())


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (file for file in path.iterdir() if not file.name.startswith("."))
    return sorted(file for file in visible if file.suffix.lower() in (*_YAML, *_JSON_LINES))


def _read(file: Path, repositories: Path | None) -> list[Task]:
    return [read_task(file)] if file.suffix.lower() in _YAML else read_rows(file, _text(file), repositories)


def _text(file: Path) -> str:
    content = BENCH_TASKS.read(file)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content[: error.start].count(b"\n") + 1
        raise UsageError(f"{file}:{line}: not UTF-8 text. Unpack or convert it, and save it as UTF-8.") from None
