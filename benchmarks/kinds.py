"""Measures the proof of a feature and of a refactoring on the ten real repositories, against their bare suites.

Usage: kinds.py FOLDER [BUG ...]. FOLDER is as for gaps.py.

The feature is a new function with its test, and the refactoring names a returned value near the fix. Each time is the
median of three. A refactoring costs more when the tests call the changed function often.
"""

import ast
import os
import re
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import Figure, Repo, surroundings, verdict
from real_bugs import Bug, bugs

from signoff_checks.check_runner import Unobserved
from signoff_checks.findings import CheckSummary, Judgement
from signoff_checks.task_kinds import Kind
from signoff_checks.verify import VerifyRequest, verify_working_tree

_FEATURE = '\n\ndef shout(text: str) -> str:\n    """Say it loudly."""\n    return text.upper() + "!"\n'
_TEST = '\n\ndef test_shout():\n    from {module} import shout\n\n    assert shout("a") == "A!"\n'
_TRIES = 12


class _ProofTime(Unobserved):
    seconds = 0.0

    def finished(self, result: CheckSummary) -> None:
        self.seconds += result.duration * (result.name in ("feature", "refactoring"))


def judged(bug: Bug, kind: Kind) -> tuple[Judgement, float, float]:
    """With the seconds of the kind's own proof, and of all that `verify` does."""
    request, began = VerifyRequest(bug.root, contract=bug.contract, kind=kind), time.perf_counter()
    judgement = verify_working_tree(request, proof := _ProofTime(), lambda: False).report.judgement
    return judgement, proof.seconds, time.perf_counter() - began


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
    fixed = [int(line) for line in re.findall(r"(?m)^@@ \S+ \+(\d+)", repo.git("diff", "--unified=0", bug.buggy, path))]
    returns = (node for node in ast.walk(ast.parse("".join(rows))) if isinstance(node, ast.Return) and node.value)
    for node in sorted(returns, key=lambda node: min(abs(node.lineno - line) for line in fixed))[:_TRIES]:
        first, last = node.lineno - 1, node.end_lineno or 0
        named = "".join(rows[first:last]).replace("return", "outcome =", 1)
        yield {path: "".join([*rows[:first], named, f"{rows[first][: node.col_offset]}return outcome\n", *rows[last:]])}


def _ratios(bug: Bug, kind: Kind, patches: list[dict[str, str]], suite: float) -> Iterator[tuple[float, float]]:
    """Of the first patch that is verified."""
    repo = Repo(bug.root)
    for files in patches:
        repo.git("reset", "--hard")
        repo.write(files)
        if (judgement := judged(bug, kind)[0]).verdict == "verified":
            times = [judged(bug, kind)[1:] for _ in range(3)]
            proof, whole = (statistics.median(each) / suite for each in zip(*times, strict=True))
            print(f"{bug.name:<28}{kind:<10}proof {proof:.2f}, all {whole:.2f} times {suite:.2f} s", flush=True)
            yield proof, whole
            return
        print(f"{bug.name:<28}{kind:<10}{judgement.headline}", flush=True)


def measure(chosen: list[Bug]) -> Iterator[Figure]:
    ratios: dict[Kind, list[tuple[float, float]]] = {"feature": [], "refactor": []}
    for bug in chosen:
        bug.with_its_fix()
        repo, suite = Repo(bug.root).commit(), bug.bare_seconds()
        for kind, patches in zip(ratios, (list(features(bug, repo)), list(refactorings(bug, repo))), strict=True):
            ratios[kind] += _ratios(bug, kind, patches, suite)
    for kind, found in ratios.items():
        proofs, wholes = zip(*found, strict=True)
        detail = f"at most {max(proofs):.2f}; with the gate {statistics.median(wholes):.2f}, at most {max(wholes):.2f}"
        yield Figure(f"median {kind} proof against the bare suite", statistics.median(proofs), 3, detail)


if __name__ == "__main__":
    with surroundings():
        del os.environ["SIGNOFF_PYTHON"]
        sys.exit(verdict(measure(bugs(Path(sys.argv[1]).resolve(), sys.argv[2:]))))
