"""Measures the proof of a feature and of a refactoring on the ten real repositories, against their bare suites.

Usage: kinds.py FOLDER [BUG ...]. FOLDER is as for gaps.py.
"""

import ast
import os
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import Figure, Repo, surroundings, verdict
from real_bugs import Bug, bugs

from signoff_checks.check_runner import Unobserved
from signoff_checks.findings import Judgement, Kind
from signoff_checks.verify import VerifyRequest, verify_working_tree

_FEATURE = '\n\ndef shout(text: str) -> str:\n    """Say it loudly."""\n    return text.upper() + "!"\n'
_TEST = '\n\ndef test_shout():\n    from {module} import shout\n\n    assert shout("a") == "A!"\n'
_TRIES = 8


def judged(bug: Bug, kind: Kind) -> tuple[Judgement, float]:
    request = VerifyRequest(bug.root, contract=bug.contract, kind=kind)
    began = time.perf_counter()
    return verify_working_tree(request, Unobserved(), lambda: False).report.judgement, time.perf_counter() - began


def features(bug: Bug, repo: Repo) -> Iterator[dict[str, str]]:
    """A new function in the fixed file, with a test in a file that the suite runs."""
    path = bug.source[0]
    module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    given = [word for word in bug.arguments[:1] if word.endswith(".py")]
    tests = given or [name for name in repo.git("ls-files", *bug.tests).split() if Path(name).match("test_*.py")]
    test = _TEST.format(module=module).replace("test_shout", "test_shout_Split")  # one suite selects by this word
    yield {path: repo.read(path) + _FEATURE, tests[0]: repo.read(tests[0]) + test}


def refactorings(bug: Bug, repo: Repo) -> Iterator[dict[str, str]]:
    """A returned value is given a name first. The `return` statements nearest to the fix are tried first."""
    path = bug.source[0]
    rows = repo.read(path).splitlines(keepends=True)
    fixed = int(repo.git("diff", "--unified=0", bug.buggy, path).rpartition("\n@@ ")[2].split()[1].split(",")[0])
    returns = (node for node in ast.walk(ast.parse("".join(rows))) if isinstance(node, ast.Return) and node.value)
    for node in sorted(returns, key=lambda node: abs(node.lineno - fixed))[:_TRIES]:
        first, last = node.lineno - 1, node.end_lineno or 0
        named = "".join(rows[first:last]).replace("return", "outcome =", 1)
        yield {path: "".join([*rows[:first], named, f"{rows[first][: node.col_offset]}return outcome\n", *rows[last:]])}


def measure(chosen: list[Bug]) -> Iterator[Figure]:
    ratios: dict[Kind, list[float]] = {"feature": [], "refactor": []}
    for bug in chosen:
        bug.with_its_fix()
        repo, suite = Repo(bug.root).commit(), bug.bare_seconds()
        for kind, patches in zip(ratios, (features, refactorings), strict=True):
            for files in list(patches(bug, repo)):
                repo.write(files)
                judgement = judged(bug, kind)[0]
                if is_verified := judgement.verdict == "verified":
                    ratios[kind].append(statistics.median(judged(bug, kind)[1] for _ in range(3)) / suite)
                repo.git("reset", "--hard")
                outcome = f"{ratios[kind][-1]:.2f} times {suite:.2f} s" if is_verified else judgement.headline
                print(f"{bug.name:<28}{kind:<10}{outcome}", flush=True)
                if is_verified:
                    break
    for kind, found in ratios.items():
        yield Figure(f"median {kind} against the bare suite", statistics.median(found), 3, f"at most {max(found):.2f}")


if __name__ == "__main__":
    with surroundings():
        del os.environ["SIGNOFF_PYTHON"]
        sys.exit(verdict(measure(bugs(Path(sys.argv[1]).resolve(), sys.argv[2:]))))
