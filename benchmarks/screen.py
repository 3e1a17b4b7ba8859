"""Times the run screen against a bare Textual application, each on a real pseudo-terminal. Linux only.

    python benchmarks/screen.py

First paint is the median of nine starts. Key times are the 95th percentile of 100 presses, with a 20,000-line diff open
and while a check prints a million lines.

The two take turns, so that they meet the same load. Exits 1 if a figure is over its limit.
"""

import os
import re
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain

from measuring import BUGGY, SIGNOFF, TESTS, Figure, ModelServer, Repo, Waits, call, ratio, surroundings, verdict
from terminal import Program

STARTS, KEYS, DOWN, HOME = 9, 100, "\x1b[B", "\x1b[H"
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


def first_paint(run: str) -> Figure:
    def once(marker: str, *words: str) -> float:
        with closing(Program(*words)) as program:
            return program.until(marker)

    pairs = [
        (once("Needs approval: write", SIGNOFF, "attach", run), once("ready", sys.executable, "-c", BARE))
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
        yield Figure("escape stops the model", screen.press("\x1b").until("Stopped"), 1, "s")
        yield Figure("memory with the diff", screen.megabytes(), 200, "MB")


def with_a_flood(repo: Repo, model: ModelServer) -> Iterator[Figure]:
    model.says(Waits())  # it is first asked while the baseline runs
    repo.commit({"flood.py": FLOOD})
    with closing(Program(SIGNOFF, "run", "--check", "pytest=python flood.py", cwd=repo.root)) as screen:
        screen.until("of the output")
        screen.press("i").until("back to the keys")
        letters = [chr(0x400 + n) for n in range(KEYS)]
        yield key_to_paint("typing under 1,000,000 lines, p95", screen, [(letter, letter) for letter in letters])
        screen.press("\x1b").until("interrupt")
        screen.press("2").until("next output")
        screen.press("\t").rest(0.5)
        yield key_to_paint("scrolling 1,000,000 lines, p95", screen, scrolling(screen))
        screen.press("G").until("line_999999_")
        yield Figure("escape stops a check", screen.press("\x1b").until("Stopped"), 1, "s")
        yield Figure("memory with the output", screen.megabytes(), 200, "MB")


def main() -> int:
    with surroundings() as folder:
        model, repo = ModelServer(), Repo(folder / "repo").commit({"calc.py": BUGGY, "test_calc.py": TESTS})
        os.environ |= {"SIGNOFF_MODEL": "scripted", "OPENAI_BASE_URL": model.url}
        return verdict(chain(with_a_long_diff(repo, model), with_a_flood(repo, model)))


if __name__ == "__main__":
    sys.exit(main())
