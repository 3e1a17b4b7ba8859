"""Times the run screen against a bare Textual application, each on a real pseudo-terminal. Linux only.

    python benchmarks/screen.py

The two take turns, so that they meet the same load. Exits 1 if a figure is over its limit.
"""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.repo import BUGGY, SIGNOFF, TESTS, Repo
from support.server import ModelServer, Waits, call

STARTS, KEYS, IDLE_SECONDS, DOWN, HOME = 9, 100, 10, "\x1b[B", "\x1b[H"
BARE = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    keys = 0
    def compose(self):
        yield Static("ready")
    def on_key(self):
        self.keys += 1
        self.query_one(Static).update(f"key_{self.keys}_")

Bare().run()
"""
FLOOD = """
import time
for start in range(0, 1_000_000, 1000):
    print(*(f"line_{n}_ of the output" for n in range(start, start + 1000)), sep="\\n", flush=True)
    time.sleep(0.03)
time.sleep(600)
"""
LONG_FILE = "open('long.py', 'w').writelines(f'line_{n}_ = max({n}, len(\"text\"))  # note\\n' for n in range(20_000))"


class Figure(NamedTuple):
    name: str
    value: float
    limit: float
    unit: str
    detail: str = ""


class Program:
    def __init__(self, *words: str) -> None:
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.drawn, self._began = b"", time.perf_counter()
        self._process = subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def until(self, words: str) -> float:
        """Seconds from the last key, or the start."""
        while words.encode() not in self.drawn:
            if time.perf_counter() - self._began > 120:
                sys.exit(f"`{words}` was never drawn")
            self._read(1)
        return time.perf_counter() - self._began

    def press(self, keys: str) -> "Program":
        self.rest(0)
        self.drawn, self._began = b"", time.perf_counter()
        os.write(self._ours, keys.encode())
        return self

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while self._read(max(0, end - time.perf_counter())):
            pass

    def _read(self, patience: float) -> bool:
        if ready := bool(select.select([self._ours], [], [], patience)[0]):
            self.drawn += os.read(self._ours, 2**16)
        return ready

    def megabytes(self) -> float:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self._process.pid}/status").read_text())[0]) / 1000

    def percent_of_a_core(self) -> float:
        def used() -> int:
            return sum(map(int, Path(f"/proc/{self._process.pid}/stat").read_text().split()[13:15]))

        self.rest(3)
        before = used()
        self.rest(IDLE_SECONDS)
        return 100 * (used() - before) / os.sysconf("SC_CLK_TCK") / IDLE_SECONDS

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._ours)


def ratio(name: str, ours: float, bare: float, limit: float) -> Figure:
    return Figure(name, ours / bare, limit, "x", f"{ours * 1000:.1f} ms against {bare * 1000:.1f} ms")


def first_paint(run: str) -> Figure:
    def once(marker: str, *words: str) -> float:
        with closing(Program(*words)) as program:
            return program.until(marker)

    pairs = [
        (once("Needs you: write", SIGNOFF, "attach", run), once("ready", sys.executable, "-c", BARE))
        for _ in range(STARTS + 1)
    ]
    ours, bare = map(statistics.median, zip(*pairs[1:], strict=True))  # 0 warms caches
    return ratio("first paint", ours, bare, 1.5)


def key_to_paint(name: str, screen: Program, keys: Sequence[tuple[str, str]]) -> Figure:
    """Each key comes with words that only its own paint can hold."""
    with closing(Program(sys.executable, "-c", BARE)) as bare:
        bare.until("ready")
        pairs = []
        for number, (key, marker) in enumerate(keys, 1):
            pairs.append((screen.press(key).until(marker), bare.press("j").until(f"key_{number}_")))
            screen.rest(0.05)
    ours, theirs = (statistics.quantiles(times, n=20)[-1] for times in zip(*pairs, strict=True))
    return ratio(name, ours, theirs, 2)


def scrolling(screen: Program) -> list[tuple[str, str]]:
    screen.press(HOME + DOWN * 50).rest(2)
    screen.press(DOWN).rest(0.5)
    last = max(map(int, re.findall(rb"line_(\d+)_", screen.drawn)))
    return [(DOWN, f"line_{last + n}_") for n in range(1, KEYS + 1)]


def with_a_long_diff(repo: Repo, model: ModelServer) -> Iterator[Figure]:
    model.says(call("run_command", argv=["python", "-c", LONG_FILE]), Waits())
    run = repo.run("--allow-command", "python", "--ask-writes", fresh=True)["run"]
    yield first_paint(run)
    with closing(Program(SIGNOFF, "attach", run)) as screen:
        screen.until("line_0_")
        yield key_to_paint("scrolling a 20,000-line diff, p95", screen, scrolling(screen))
        yield Figure("idle at a request", screen.percent_of_a_core(), 2, "%")
        screen.press("a").until("waiting for")
        yield Figure("idle while the model thinks", screen.percent_of_a_core(), 2, "%")
        yield Figure("escape stops the model", screen.press("\x1b").until("Cancelled"), 1, " s")
        yield Figure("memory with the diff", screen.megabytes(), 200, " MB")


def with_a_flood(repo: Repo) -> Iterator[Figure]:
    repo.commit({"flood.py": FLOOD})
    os.chdir(repo.root)
    with closing(Program(SIGNOFF, "run", "--check", "pytest=python flood.py")) as screen:
        screen.until("of the output")
        screen.press("i").until("back to the keys")
        letters = [chr(0x400 + n) for n in range(KEYS)]
        yield key_to_paint("typing under 1,000,000 lines, p95", screen, [(letter, letter) for letter in letters])
        screen.press("\x1b").until("interrupt")
        screen.press("2").until("next output")
        screen.press("\t").rest(0.5)
        yield key_to_paint("scrolling 1,000,000 lines, p95", screen, scrolling(screen))
        screen.press("G").until("line_999999_")
        yield Figure("escape stops a check", screen.press("\x1b").until("Cancelled"), 1, " s")
        yield Figure("memory with the output", screen.megabytes(), 200, " MB")


def main() -> int:
    model, is_over = ModelServer(), False
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"SIGNOFF_HOME": f"{folder}/home", "SIGNOFF_CONFIG": f"{folder}/config.toml"}
        os.environ |= {"SIGNOFF_PYTHON": sys.executable, "SIGNOFF_MODEL": "scripted", "OPENAI_BASE_URL": model.url}
        os.environ |= {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        repo = Repo(Path(folder, "repo")).commit({"calc.py": BUGGY, "test_calc.py": TESTS})
        for figures in (with_a_long_diff(repo, model), with_a_flood(repo)):
            for name, value, limit, unit, detail in figures:
                print(f"{name:<36} {value:7.2f}{unit:<3}  limit {limit:<4} {detail}", flush=True)
                is_over |= value > limit
    return int(is_over)


if __name__ == "__main__":
    sys.exit(main())
