"""Times a whole repair in floors. A floor is the time to import LangGraph and langchain-openai and build a client.

    python benchmarks/speed.py [ROUNDS]

Exits 1 if a figure is over its limit. Run it on an idle Linux machine.
"""

import os
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from measuring import (
    BUGGY,
    FLOOR,
    SIGNOFF,
    TESTS,
    Figure,
    ModelServer,
    Repo,
    acp_command,
    done,
    fix,
    model_flags,
    peak_megabytes,
    seconds_of,
    surroundings,
    verdict,
)
from terminal import Program

ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 7
LIMITS = {"--help": 0.08, "list": 0.08, "start to the first request": 1.0, "the whole fix": 1.5}
LIMITS["start to an outside agent's first request"] = 1.0
LIMITS |= {"inbox: enter to the first request": 0.3, "inbox: enter to the acceptance request": 0.9}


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
    times["start to the first request"] = asked[0] - began
    repo = Repo(folder.with_suffix(".acp")).commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    server.says(lambda _: asked.append(time.perf_counter()) or "fix()")
    began = time.perf_counter()
    seconds_of(SIGNOFF, "run", "--accept", "--acp", acp_command(server), cwd=repo.root)  # its own start is counted too
    times["start to an outside agent's first request"] = asked[1] - began
    return times | from_the_inbox(folder.with_suffix(".inbox"), server)


def from_the_inbox(folder: Path, server: ModelServer) -> dict[str, float]:
    """The task is sent once the screen and its spare worker have stopped loading, as they do while a person types."""
    repo = Repo(folder).commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    asked = []
    server.says(lambda _: asked.append(time.perf_counter()) or [fix(), done()])
    own = {"SIGNOFF_HOME": f"{folder}-home", "SIGNOFF_MODEL": "gpt-5-mini", "OPENAI_BASE_URL": server.url}
    with patch.dict(os.environ, own), closing(Program(SIGNOFF, cwd=repo.root)) as screen:
        screen.until("New task")
        screen.press("Fix test_add").until_idle()
        screen.press("\r")
        began = time.perf_counter()
        waited = screen.until("Needs approval")
    return {"inbox: enter to the first request": asked[0] - began, "inbox: enter to the acceptance request": waited}


def memory(folder: Path, server: ModelServer) -> float:
    """Each process's own peak, added up, once the screen has asked for acceptance and all is loaded."""
    repo = Repo(folder).commit({"calc.py": BUGGY, "test_calc.py": TESTS})
    server.says([fix(), done()])
    os.environ["SIGNOFF_HOME"] = f"{folder}-home"
    with closing(Program(SIGNOFF, "run", *model_flags(server), cwd=repo.root)) as screen:
        screen.until("Needs approval")
        screen.until_idle()
        worker, *spares = map(peak_megabytes, screen.workers())
        return screen.megabytes() + worker + sum(spares)


def main() -> int:
    with surroundings() as folder:
        server = ModelServer()
        _warming_up, *rounds = (one_round(folder / str(n), server) for n in range(ROUNDS + 1))
        peak = Figure("peak memory, screen and worker", memory(folder / "screen", server), 200, "MB")
    print(f"floor: {statistics.median(times['floor'] for times in rounds):.2f} s")
    floors = {name: statistics.median(times[name] / times["floor"] for times in rounds) for name in LIMITS}
    return verdict([*(Figure(name, floors[name], limit, "floors") for name, limit in LIMITS.items()), peak])


if __name__ == "__main__":
    sys.exit(main())
