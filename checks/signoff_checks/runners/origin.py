"""Where the files that a run loaded came from: the snapshot, the checkout or an installed copy."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from signoff_checks.findings import Finding
from signoff_checks.runners.protocol import Job
from signoff_checks.runners.result import CheckResult


def project_modules(job: Job, loaded: Mapping[str, str]) -> dict[str, str]:
    """The snapshot's file for each loaded module. The value is "", or the other copy that was loaded instead."""
    root, entries = job.snapshot.root, job.entries
    by_name = importable(entries)
    standard = Path(os.path.realpath(job.snapshot.executor.environment.python.base_prefix))
    found = {}
    for name, file in loaded.items():
        seen = os.path.relpath(file, root)
        if not (seen in entries or name in by_name):
            continue
        # A strict editable install is a farm of links, made with the checkout's path.
        real = Path(os.path.realpath(file))
        if seen in entries or (real.is_relative_to(root) and (seen := str(real.relative_to(root))) in entries):
            found[seen] = ""
        elif "-packages/" in file or not real.is_relative_to(standard):
            found.setdefault(by_name[name], file)
    return found


def ignored_files(job: Job, loaded: Iterable[str]) -> tuple[str, ...]:
    """The loaded files that git ignores, that came from the checkout, and that the check did not rebuild."""
    inside = {job.path_of(file) for file in loaded if file.startswith(f"{job.snapshot.root}/")}
    return tuple(sorted(path for path in inside - job.entries.keys() if job.snapshot.is_as_in_checkout(path)))


def readers_in(job: Job, reads: Iterable[Mapping[str, Any]]) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {}
    for read in reads:
        if (path := job.path_of(read["file"])) in job.entries and read["by"]:
            found.setdefault(path, set()).add(job.path_of(read["by"]))
    return {path: tuple(sorted(readers)) for path, readers in found.items()}


def importable(paths: Collection[str]) -> dict[str, str]:
    """Module names with their files, for packages and modules at the root or under a `src` folder."""
    names: dict[str, str] = {}
    for path in paths:
        if path.endswith(".py"):
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            starts = [0, *(n + 1 for n, part in enumerate(parts) if part == "src")]
            for n in range(1, len(parts)):  # the top of a package in a sub-project
                if f"{'/'.join(parts[:n])}/pyproject.toml" in paths or f"{'/'.join(parts[:n])}/setup.py" in paths:
                    starts.append(n)
            names |= {".".join(parts[start:]): path for start in starts}
    return names


def wrong_code(result: CheckResult, changed: Collection[str] | None) -> Iterator[Finding]:
    """Finds tests that imported an installed copy. At the baseline `changed` is None, and only packages count."""
    for path, source in result.imported.items():
        if source and (path.endswith("/__init__.py") if changed is None else path in changed):
            remedy = "Install the project editable (pip install -e .), so that its source is what runs."
            message = f"the tests imported {source} instead of this file. {remedy}"
            yield Finding("behavioral", "wrong-code", message, "error", result.name, path=path)
            return
