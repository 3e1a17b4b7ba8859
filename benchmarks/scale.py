"""Grows a repair tenfold in files, in tests and in model calls, and sees how time, memory and stored bytes follow.

    python benchmarks/scale.py [files] [tests] [calls]

Working copies are counted apart from what is stored, because a repository keeps one for each check that ran at the same
time, and how many did depends on timing.

Exits 1 if a figure is over its limit. Run it on an idle Linux machine.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import (
    BUGGY,
    SIGNOFF,
    TESTS,
    Figure,
    ModelServer,
    Repo,
    call,
    done,
    fix,
    model_flags,
    peak_megabytes,
    surroundings,
    verdict,
)

from signoff_checks.home import home
from signoff_checks.project import Project
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout

Job = tuple[dict[str, str], list[object]]
"""The repository's other files, and what the model says before it makes the fix."""


def with_files(count: int) -> Job:
    return {f"package/part_{n // 100}/module_{n}.py": f"VALUE = {n + 10**5}\n" * 40 for n in range(count)}, []


def with_tests(count: int) -> Job:
    tests = "".join(f"\n\ndef test_{n}():\n    assert add({n}, 0) == {n}\n" for n in range(50))
    return {f"tests/test_{n}.py": f"from calc import add\n{tests}" for n in range(count // 50)}, []


def with_calls(count: int) -> Job:
    notes = {"notes.txt": "".join(f"This is line {n} of the notes, which say little.\n" for n in range(600))}
    return notes, [call("read_file", path="notes.txt", start=n + 1, end=n + 20) for n in range(count - 1)]


DIMENSIONS: dict[str, tuple[Callable[[int], Job], int]] = {
    "files": (with_files, 2000),
    "tests": (with_tests, 500),
    "calls": (with_calls, 50),
}


def repair(job: Job) -> dict[str, float]:
    with surroundings() as folder:
        repo, server = Repo(folder / "repo"), ModelServer()
        repo.commit({"calc.py": BUGGY, "test_calc.py": TESTS, **job[0]})
        server.says(*job[1], [fix(), done()])
        budgets = ["--max-model-calls", "1000", "--max-tool-calls", "1000"]
        began, peak = time.perf_counter(), 0.0
        command = [SIGNOFF, "run", "--accept", *budgets, *model_flags(server)]
        with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.DEVNULL) as run:
            while run.poll() is None:
                peak = max(peak, worker_megabytes())
                time.sleep(0.05)
        if run.returncode:
            sys.exit(f"The repair exited with {run.returncode}.")
        seconds = time.perf_counter() - began
        copies = [megabytes_in(copy) for copy in home().glob("repositories/*/layouts/*")]
        stored = megabytes_in(home()) - sum(copies)
        print(f"{stored + sum(copies):.2f} MB in all, with working copies: {len(copies)}")
        return {"seconds": seconds, "MB of memory": peak, "MB stored": stored, "MB in a working copy": max(copies)}


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def worker_megabytes() -> float:
    """Its peak so far."""
    try:
        (pid,) = home().glob("runs/*/worker.pid")
        return peak_megabytes(pid.read_text())
    except (OSError, ValueError, IndexError):  # it has not begun, or has ended
        return 0


def later_snapshot() -> float:
    with surroundings() as folder:
        repo, ratios = Repo(folder / "repo").commit(with_files(20_000)[0]), []
        store = Project(Checkout(repo.root)).store
        for number in range(12):
            repo.write({"package/part_0/module_0.py": f"VALUE = {number}\n"})
            began = time.perf_counter()
            repo.git("status")
            between = time.perf_counter()
            capture(Checkout(repo.root), store)
            ratios.append((time.perf_counter() - between) / (between - began))
        return statistics.median(ratios[3:])


def growth(name: str) -> Iterator[Figure]:
    job, size = DIMENSIONS[name]
    small, large = repair(job(size)), repair(job(size * 10))
    for unit in small:
        detail = f"{small[unit]:.2f} to {large[unit]:.2f}"
        yield Figure(f"{size} to {size * 10} {name}: {unit}", large[unit] / small[unit], 10, detail)
    if name == "files":
        yield Figure("a later snapshot, in `git status` runs", later_snapshot(), 3)


if __name__ == "__main__":
    sys.exit(verdict(figure for name in sys.argv[1:] or DIMENSIONS for figure in growth(name)))
