"""Times `signoff list` and the inbox's first paint with 10,000 stored runs against ten.

    python benchmarks/inbox.py

The runs are copies of the demo's four, and take about 500 MB of temporary space. Exits 1 if a ratio is over its limit.
Run it on an idle machine.
"""

import os
import pty
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Callable
from pathlib import Path

from signoff_agent.demo.stories import STORIES

SIGNOFF = str(Path(sys.executable).with_name("signoff"))
FEW, MANY, ROUNDS, LIMIT = 10, 10_000, 15, 2
PATIENCE_SECONDS = 20


def at(home: Path) -> dict[str, str]:
    own = {"SIGNOFF_HOME": str(home), "SIGNOFF_CONFIG": str(home / "config.toml"), "PYTHONDONTWRITEBYTECODE": ""}
    return os.environ | own


def store(samples: list[Path], home: Path, runs: int) -> None:
    for number in range(runs):
        (folder := home / f"runs/{number:08x}").mkdir(parents=True)
        shutil.copy(samples[number % len(samples)], folder)


def listing(home: Path, runs: int) -> float:
    began = time.perf_counter()
    printed = subprocess.check_output([SIGNOFF, "list"], env=at(home))
    seconds = time.perf_counter() - began
    if len(printed.splitlines()) != runs:
        sys.exit(f"`signoff list` did not print {runs} runs")
    return seconds


def first_paint(home: Path, runs: int) -> float:
    """From starting the command until a terminal has been sent the count of all runs, and a run's row."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (40, 120))
    began, seen = time.perf_counter(), b""
    with subprocess.Popen([SIGNOFF, "inbox"], env=at(home), stdin=theirs, stdout=theirs, stderr=theirs) as inbox:
        os.close(theirs)
        while not (f"All {runs} ".encode() in seen and b"$0.00" in seen):
            if not select.select([ours], [], [], PATIENCE_SECONDS)[0]:
                inbox.kill()
                sys.exit(f"The inbox did not show {runs} runs")
            seen += os.read(ours, 1 << 16)
        seconds = time.perf_counter() - began
        inbox.kill()
    os.close(ours)
    return seconds


def compare(name: str, measure: Callable[[Path, int], float], homes: dict[int, Path]) -> float:
    rounds = [[measure(home, runs) for runs, home in homes.items()] for _ in range(ROUNDS + 1)]
    few, many = (statistics.median(times) for times in zip(*rounds[1:], strict=True))  # 0 warms caches
    print(f"{name:<12} {FEW} runs {few:.3f} s   {MANY:,} runs {many:.3f} s   {many / few:.2f}x  limit {LIMIT}")
    return many / few


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        demos = Path(folder, "demos")
        for story in STORIES:
            subprocess.run([SIGNOFF, "demo", story, "--headless", "--accept"], env=at(demos), capture_output=True)
        homes = {runs: Path(folder, str(runs)) for runs in (FEW, MANY)}
        for runs, home in homes.items():
            store(sorted(demos.glob("runs/*/journal.sqlite")), home, runs)
        print(f"Indexing {MANY:,} runs that were never listed took {listing(homes[MANY], MANY):.1f} s, once.")
        ratios = compare("list", listing, homes), compare("first paint", first_paint, homes)
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
