"""Times `signoff verify` against the bare checks, on a suite of about 11 seconds with its baseline cached.

    python benchmarks/gate.py

Exits 1 if a ratio is over its limit. Run it on an idle machine.
"""

import statistics
import sys
import time
from pathlib import Path

from measuring import BUGGY, SIGNOFF, Repo, ratio, seconds_of, surroundings, verdict

RUFF = str(Path(SIGNOFF).with_name("ruff"))
ROUNDS, MODULES, TESTS_EACH, SECONDS_EACH = 3, 40, 10, 0.025
LIMITS = {"passing gate": 1.3, "failing target": 0.2}
TEST = """
def test_{n}():
    until = time.process_time() + {seconds}
    while time.process_time() < until:
        assert add({n}, 0) == {n}
"""


def suite() -> dict[str, str]:
    tests = "".join(TEST.format(n=n, seconds=SECONDS_EACH) for n in range(TESTS_EACH))
    return {f"tests/test_{module}.py": f"import time\n\nfrom calc import add\n{tests}" for module in range(MODULES)} | {
        "tests/test_sum.py": "from calc import add\n\n\ndef test_sum():\n    assert add(2, 3) == 5\n",
        "pyproject.toml": '[tool.ruff.lint]\nselect = ["F"]\n',
        "calc.py": BUGGY,
    }


def one_round(repo: Repo, python: Path) -> dict[str, float]:
    def seconds(operator: str, *command: str, expected: int = 0) -> float:
        # A patch of its own each time, so that nothing but the baseline can come from a cache.
        repo.write({"calc.py": f"def add(a, b):\n    return a {operator} b  # {time.time()}\n"})
        return seconds_of(*command, cwd=repo.root, expected=expected)

    return {
        "bare": seconds("+", RUFF, "check", ".") + seconds("+", str(python), "-m", "pytest"),
        "passing gate": seconds("+", SIGNOFF, "verify", "--require-proof"),
        "failing target": seconds("^", SIGNOFF, "verify", "--require-proof", expected=1),
    }


def main() -> int:
    with surroundings() as folder:
        repo = Repo(folder / "repo").commit(suite())
        _warming_up, *rounds = (one_round(repo, folder / "python/bin/python") for _ in range(ROUNDS + 1))
    medians = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    return verdict(ratio(name, medians[name], medians["bare"], limit) for name, limit in LIMITS.items())


if __name__ == "__main__":
    sys.exit(main())
