"""Times `signoff list` and the inbox's first paint with 10,000 stored runs against ten.

    python benchmarks/inbox.py

The runs are copies of the demos, and take about 500 MB of temporary space. Exits 1 if a ratio is over its limit.
Run it on an idle machine.
"""

import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from measuring import SIGNOFF, Figure, ratio, surroundings, verdict
from terminal import Program

from signoff_agent.demo.stories import STORIES

FEW, MANY, ROUNDS = 10, 10_000, 15


def at(home: Path, verb: str) -> list[str]:
    os.environ["SIGNOFF_HOME"] = str(home)
    return [SIGNOFF, verb]


def store(samples: list[Path], home: Path, runs: int) -> None:
    for number in range(runs):
        (folder := home / f"runs/{number:08x}").mkdir(parents=True)
        shutil.copy(samples[number % len(samples)], folder)


def listing(home: Path, runs: int) -> float:
    began = time.perf_counter()
    printed = subprocess.check_output(at(home, "list"))
    seconds = time.perf_counter() - began
    if len(printed.splitlines()) != runs:
        sys.exit(f"`signoff list` did not print {runs} runs")
    return seconds


def first_paint(home: Path, runs: int) -> float:
    """From starting the command until a terminal has been sent the count of all runs, and a run's row."""
    with closing(Program(*at(home, "inbox"))) as inbox:
        inbox.until(f"All {runs} ")
        return inbox.until("$0.00")


def compare(name: str, measure: Callable[[Path, int], float], homes: dict[int, Path]) -> Figure:
    rounds = [[measure(home, runs) for runs, home in homes.items()] for _ in range(ROUNDS + 1)]
    few, many = (statistics.median(times) for times in zip(*rounds[1:], strict=True))  # 0 warms caches
    return ratio(name, many, few, 2)


def main() -> int:
    with surroundings() as folder:
        for story in STORIES:
            subprocess.run([SIGNOFF, "demo", story, "--headless", "--accept"], capture_output=True)
        samples = sorted(folder.glob("home/runs/*/journal.sqlite"))
        for sample in samples:
            with closing(sqlite3.connect(sample)) as db, db:  # demos are not listed
                db.execute("UPDATE events SET body = json_set(body, '$.purpose', 'work') WHERE seq = 1")
        homes = {runs: folder / str(runs) for runs in (FEW, MANY)}
        for runs, home in homes.items():
            store(samples, home, runs)
        print(f"Indexing {MANY:,} runs that were never listed took {listing(homes[MANY], MANY):.1f} s, once.")
        return verdict([compare("list", listing, homes), compare("first paint", first_paint, homes)])


if __name__ == "__main__":
    sys.exit(main())
