"""Times `signoff verify` against the bare checks, on suites of about ten seconds with their baselines cached.

    python benchmarks/gate.py [pytest] [vitest] [go] [cargo] [node_modules] [bytecode]

Each suite has 400 tests that keep a core busy, and builds are warm. A figure is the median of three rounds after a
warm-up. The ratio is higher where the suite has to run more than once: if a check cannot run single tests, if a new
test could affect the old ones, or if the only proof is a change to something that the tests share.

Exits 1 if a ratio is over its limit. Run it on an idle machine, after .ci/run has installed the runners.
"""

import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measuring import PROJECTS, SIGNOFF, Figure, Repo, add_node_modules, ratio, seconds_of, surroundings, verdict

ROUNDS, FILES, TESTS_EACH = 3, 10, 40
VERIFY = (SIGNOFF, "verify", "--require-proof")
RUFF = str(Path(SIGNOFF).with_name("ruff"))


@dataclass(frozen=True)
class Suite:
    """The slow part of a project's tests. Each test keeps a core busy, so that no other run can hide behind it."""

    path: str
    head: str
    test: str
    bare: tuple[str, ...]
    limit: float
    comment: str = "//"

    def files(self) -> dict[str, str]:
        def tests(file: int) -> str:
            return "".join(self.test.replace("NAME", f"{file}_{n}") for n in range(TESTS_EACH))

        return {self.path.replace("NAME", str(file)): self.head + tests(file) for file in range(FILES)}


SUITES = {
    "pytest": Suite(
        "test_slow_NAME.py",
        "import time\n\nfrom calc import add\n",
        "\n\ndef test_NAME():\n    until = time.process_time() + 0.025\n"
        "    while time.process_time() < until:\n        assert add(1, 0) == 1\n",
        ("sh", "-c", f'{RUFF} check . && "$SIGNOFF_PYTHON" -m pytest'),
        1.15,
        "#",
    ),
    "vitest": Suite(
        "test/slow_NAME.test.js",
        'import { expect, it } from "vitest";\nimport { add } from "../src/calc.js";\n',
        'it("NAME", () => {\n  const start = process.cpuUsage();\n'
        "  while (process.cpuUsage(start).user < 25000) expect(add(1, 0)).toBe(1);\n});\n",
        ("npm", "test", "--", "--run"),
        1.3,
    ),
    "go": Suite(
        "slow_NAME_test.go",
        'package calc\n\nimport "testing"\n',
        "\nfunc Test_NAME(t *testing.T) {\n\tfor n, x := 0, 1; n < 5_000_000; n++ {\n"
        '\t\tif x = add(x*31%1009, 0); x == 0 {\n\t\t\tt.Fatal("zero")\n\t\t}\n\t}\n}\n',
        ("go", "test", "-count=1", "./..."),
        1.3,
    ),
    "cargo": Suite(
        "tests/slow_NAME.rs",
        "use calc::add;\n",
        "\n#[test]\nfn test_NAME() {\n    for n in 0..5_000_000 {\n        assert_eq!(add(n, 0), n);\n    }\n}\n",
        ("cargo", "test"),
        1.3,
    ),
}


def medians(**jobs: Callable[[], float]) -> dict[str, float]:
    _warming_up, *rounds = ({name: job() for name, job in jobs.items()} for _ in range(ROUNDS + 1))
    return {name: statistics.median(times[name] for times in rounds) for name in jobs}


class Timed:
    """A project whose `add` subtracts. If it `is_red`, one of its tests shows that."""

    def __init__(self, root: Path, runner: str, more: dict[str, str], *, is_red: bool) -> None:
        self.project, self.comment = PROJECTS[runner], SUITES[runner].comment
        self.tests = [self.project.case("zero", "add(4, 0)", 4), self.project.case("sum", "add(2, 3)", 5)]
        self.repo = Repo(root).write(self.project.files | more | {".gitignore": "node_modules\ntarget\nCargo.lock\n"})
        if runner == "vitest":
            add_node_modules(root)
        self.repo.commit(self.project.written("a - b", *self.tests[: 2 if is_red else 1]))

    def seconds(self, *command: str, operation: str = "a + b", expected: int = 0) -> float:
        # A patch of its own each time, so that nothing but the baseline can come from a cache.
        self.repo.write(self.project.written(f"{operation}  {self.comment} {time.time()}", *self.tests))
        return seconds_of(*command, cwd=self.repo.root, expected=expected)


def overhead(runner: str, folder: Path) -> Iterator[Figure]:
    suite = SUITES[runner]
    files = suite.files() | ({"ruff.toml": 'lint.select = ["F"]\n'} if runner == "pytest" else {})
    red, green = (Timed(folder / f"{runner}-{is_red}", runner, files, is_red=is_red) for is_red in (True, False))
    took = medians(
        bare=partial(red.seconds, *suite.bare),
        fix=partial(red.seconds, *VERIFY),
        new_test=partial(green.seconds, *VERIFY),
        wrong=partial(red.seconds, *VERIFY, operation="a ^ b", expected=1),
    )
    yield ratio(f"{runner}: a failing test is fixed", took["fix"], took["bare"], suite.limit)
    yield ratio(f"{runner}: the patch adds a test", took["new_test"], took["bare"], suite.limit)
    yield ratio(f"{runner}: a failing target is reported", took["wrong"], took["bare"], 0.2)


def many_packages(folder: Path) -> Iterator[Figure]:
    few, many = (Timed(folder / name, "vitest", {}, is_red=True) for name in ("few", "many"))
    many.repo.write({f"node_modules/more-{n}/index.js": "" for n in range(3000)})
    took = medians(few=partial(few.seconds, *VERIFY), many=partial(many.seconds, *VERIFY))
    yield ratio("3,000 more packages in node_modules", took["many"], took["few"], 1.1)


def no_bytecode(folder: Path) -> Iterator[Figure]:
    toy = Timed(folder / "toy", "pytest", {}, is_red=True)
    for name in ("compiled", "fresh"):
        shutil.copytree(folder / "python", folder / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    seconds_of(sys.executable, "-m", "compileall", "-q", str(folder / "compiled"))
    took = medians(
        **{
            name: partial(toy.seconds, "env", f"SIGNOFF_PYTHON={folder}/{name}/bin/python", *VERIFY)
            for name in ("compiled", "fresh")
        }
    )
    yield ratio("an environment with no bytecode", took["fresh"], took["compiled"], 1.1)


PARTS = {name: partial(overhead, name) for name in SUITES} | {"node_modules": many_packages, "bytecode": no_bytecode}


def main() -> int:
    with surroundings() as folder:
        return verdict(figure for name in sys.argv[1:] or PARTS for figure in PARTS[name](folder))


if __name__ == "__main__":
    sys.exit(main())
