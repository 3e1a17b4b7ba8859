"""Reads the two public formats, HumanEvalFix and SWE-bench, from JSON Lines."""

import json
import re
import shlex
from pathlib import Path

import msgspec

from signoff_agent.bench.tasks.task import Edit, Source, Task
from signoff_checks.errors import UsageError

_CONTRACT = "checks:\n  pytest: {run: python -m pytest, test_timeout_seconds: 5}\n"  # some of the bugs hang


class HumanEvalFix(msgspec.Struct):
    task_id: str
    entry_point: str
    buggy_solution: str
    canonical_solution: str
    test: str
    prompt: str = ""
    declaration: str = ""
    example_test: str = ""


class SweBench(msgspec.Struct):
    instance_id: str
    repo: str
    base_commit: str
    problem_statement: str
    patch: str
    test_patch: str
    FAIL_TO_PASS: str | list[str]
    PASS_TO_PASS: str | list[str] = "[]"
    test_cmd: str = ""


def read_rows(file: Path, text: str, repositories: Path | None) -> list[Task]:
    tasks = []
    for number, row in enumerate(text.split("\n"), 1):
        try:
            tasks += [_task(json.loads(row), file, repositories or file.parent)] if row.strip() else []
        except json.JSONDecodeError as error:
            cause = f"not valid JSON ({error.msg}, column {error.colno}). Give one whole task on each line"
            raise UsageError(f"{file}:{number}: {cause}.") from None
        except (msgspec.ValidationError, ValueError) as error:
            raise UsageError(f"{file}:{number}: {str(error).replace('`$.', '`')}.") from None
    return tasks


def _task(row: object, file: Path, repositories: Path) -> Task:
    if isinstance(row, dict) and "instance_id" in row:
        return _from_swe_bench(msgspec.convert(row, SweBench), file, repositories)
    if isinstance(row, dict) and "task_id" in row:
        return _from_humanevalfix(msgspec.convert(row, HumanEvalFix), file)
    raise ValueError("a task is an object with `task_id` (HumanEvalFix) or `instance_id` (SWE-bench)")


def _from_humanevalfix(row: HumanEvalFix, file: Path) -> Task:
    """The docstring's examples are the visible test, and the benchmark's own test is the hidden one."""
    name, head = row.entry_point, (row.prompt or row.declaration).lstrip()
    if not head:
        raise ValueError("`prompt` and `declaration` are both missing")
    if not name.isidentifier():
        raise ValueError(f"`entry_point` is `{name}`, which is no function's name")
    start = "from solution import *\n\n\n"

    def as_pytest(checks: str) -> str:
        checks = checks.strip().removesuffix(f"check({name})").strip()
        return f"{start}{checks}\n\n\ndef test_{name}():\n    check({name})\n"

    no_examples = f"{start}def test_{name}_exists():\n    assert callable({name})\n"
    files = {
        "solution.py": head + row.buggy_solution,
        "test_solution.py": as_pytest(row.example_test) if row.example_test.strip() else no_examples,
        "signoff.yaml": _CONTRACT,
    }
    return Task(
        row.task_id,
        "humanevalfix",
        f"Fix the bug in {name}.",
        Edit({"test_solution.py": as_pytest(row.test)}),
        Edit({"solution.py": head + row.canonical_solution}),
        files,
        kept_in=file.resolve(),
    )


def _from_swe_bench(row: SweBench, file: Path, repositories: Path) -> Task:
    names = (row.instance_id, row.repo.replace("/", "__"), row.repo, row.repo.rpartition("/")[2])
    places = [repositories / name for name in (names[0], *names[1 + row.repo.startswith("/") :])]
    repository = next((place for place in places if (place / ".git").exists()), places[1])
    tests = (*_ids(row.FAIL_TO_PASS, "FAIL_TO_PASS"), *_ids(row.PASS_TO_PASS, "PASS_TO_PASS"))
    files = [test.partition("::")[0] for test in tests if "::" in test]
    files = files or re.findall(r"(?m)^\+\+\+ b/(.+\.py)\s*$", row.test_patch)
    return Task(
        row.instance_id,
        "swe-bench",
        row.problem_statement.strip(),
        Edit(patch=row.test_patch.encode()),
        Edit(patch=row.patch.encode()),
        source=Source(repository.resolve(), row.base_commit),
        judge=(row.test_cmd or shlex.join(["python", "-m", "pytest", *dict.fromkeys(files)]),),
        must_pass=() if row.test_cmd else tests,
        kept_in=file.resolve(),
    )


def _ids(given: str | list[str], key: str) -> list[str]:
    """The published data holds each list as a string of JSON."""
    try:
        return msgspec.json.decode(given, type=list[str]) if isinstance(given, str) else given
    except msgspec.DecodeError:
        raise ValueError(f"`{key}` is not a list of test ids") from None
