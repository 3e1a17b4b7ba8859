"""Times the hooks in floors, where they have nothing new to judge. An agent waits for them at each turn.

    python benchmarks/hook.py

Exits 1 if a figure is over its limit. Run it on an idle Linux machine.
"""

import json
import statistics
import sys
from pathlib import Path

from measuring import BUGGY, FIXED, FLOOR, SIGNOFF, TESTS, Figure, Repo, seconds_of, surroundings, verdict

ROUNDS = 7
LIMIT = 0.15


def one_round(folder: Path) -> dict[str, float]:
    repo = Repo(folder).commit({"calc.py": BUGGY, "test_calc.py": TESTS})

    def hook(action: str, session: str = "one") -> float:
        return seconds_of(SIGNOFF, "hook", action, given=json.dumps({"session_id": session, "cwd": str(folder)}))

    floor = seconds_of(sys.executable, "-c", FLOOR)
    times = {
        "the session's start": hook("start"),
        "a stop, with nothing changed": hook("stop"),
        "the same, with no start hook": hook("stop", "two"),
    }
    repo.write({"calc.py": FIXED})
    hook("stop")
    if repo.signoff("show", "--json", fresh=True)["verdict"] != "verified":
        sys.exit("The stop hook did not verify the fix.")
    times["a stop, with nothing changed since a pass"] = hook("stop")
    return {name: seconds / floor for name, seconds in times.items()}


def main() -> int:
    with surroundings() as folder:
        first, *rounds = (one_round(folder / str(n)) for n in range(ROUNDS + 1))  # the first warms up
    return verdict(Figure(name, statistics.median(each[name] for each in rounds), LIMIT, "floors") for name in first)


if __name__ == "__main__":
    sys.exit(main())
