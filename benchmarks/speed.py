"""Times a whole repair in floors. A floor is the time to import LangGraph and langchain-openai and build a client.

    python benchmarks/speed.py

Exits 1 if a figure is over its limit. Run it on an idle Linux machine.
"""

import os
import pty
import re
import select
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measuring import (
    BUGGY,
    SIGNOFF,
    TESTS,
    ModelServer,
    Repo,
    done,
    fix,
    model_flags,
    seconds_of,
    surroundings,
    verdict,
)

ROUNDS = 7
FLOOR = "import langgraph.graph, langchain_openai, os; langchain_openai.ChatOpenAI(api_key='none'); os._exit(0)"
MEMORY = "peak memory, screen and worker, MB"
LIMITS = {"--help": 0.08, "list": 0.08, "start to the first request": 1.25, "the whole fix": 2.15, MEMORY: 250}


def one_round(folder: Path, server: ModelServer) -> dict[str, float]:
    repo = Repo(folder).commit({"calc.py": BUGGY, "test_calc.py": TESTS})  # a new one, so no baseline is cached
    asked = []
    server.says(lambda _: asked.append(time.perf_counter()) or [fix(), done()])
    times = {
        "floor": seconds_of(sys.executable, "-c", FLOOR),
        "--help": seconds_of(SIGNOFF, "--help"),
        "list": seconds_of(SIGNOFF, "list"),
    }
    began = time.perf_counter()
    times["the whole fix"] = seconds_of(SIGNOFF, "run", "--accept", *model_flags(server), cwd=repo.root)
    return times | {"start to the first request": asked[0] - began}


def peak_megabytes(folder: Path, server: ModelServer) -> float:
    """Each process's own peak, added up, when the screen asks for acceptance."""
    repo = Repo(folder).commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    server.says([fix(), done()])
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    env = os.environ | {"COLUMNS": "120", "LINES": "40", "SIGNOFF_HOME": f"{folder}-home"}
    with subprocess.Popen([SIGNOFF, "run", *model_flags(server)], cwd=repo.root, env=env, **terminal) as screen:
        try:
            shown = b""
            while b"Needs you" not in shown:
                if not select.select([ours], [], [], 120)[0]:
                    sys.exit("The screen never asked for acceptance.")
                shown += os.read(ours, 2**16)
            (worker,) = Path(f"{folder}-home").glob("runs/*/worker.pid")
            statuses = [Path(f"/proc/{pid}/status").read_text() for pid in (screen.pid, worker.read_text())]
        finally:
            screen.kill()
    return sum(int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) for status in statuses) * 1024 / 1e6


def main() -> int:
    with surroundings() as folder:
        server = ModelServer()
        _warming_up, *rounds = (one_round(folder / str(n), server) for n in range(ROUNDS + 1))
        memory = peak_megabytes(folder / "screen", server)
    print(f"floor: {statistics.median(times['floor'] for times in rounds):.2f} s")
    floors = {name: statistics.median(times[name] / times["floor"] for times in rounds) for name in rounds[0]}
    return verdict(floors | {MEMORY: memory}, LIMITS)


if __name__ == "__main__":
    sys.exit(main())
