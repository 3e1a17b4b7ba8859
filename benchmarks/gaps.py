"""Measures the search for gaps on ten real fixes: its speed, whether its gaps are true, and the flaws that it names.

Usage: gaps.py speed|truth|flaws FOLDER [BUG ...]. The bugs are downloaded into FOLDER once, and run their own set-up.

speed: from the gate's last check to the end of the search, against one bare run of the suite, as the median of three.
Coverage costs about one run of the suite, and each needless hunk that runs on import costs another. These fixes
are whole releases, with up to thirteen such hunks.
truth: makes the change that each gap describes, without Signoff's code, and runs the whole suite.
flaws: with two seeds for each fix, plants one of each flaw where the suite and ruff miss it.
A flaw is named if a gap lies on its lines.
"""

import ast
import os
import re
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from flaws import plant
from measuring import Figure, Repo, surroundings, verdict
from real_bugs import Bug, bugs

from signoff_checks.findings import CheckSummary
from signoff_checks.gaps.report import Gap, GapReport
from signoff_checks.verify import VerifyRequest, verify_working_tree

_SEEDS = (1, 2)


class _LastCheck:
    """The search begins when the gate's last check has ended."""

    ended = 0.0

    def started(self, name: str, layer: str, command: str, tree: str, purpose: str, log: str) -> None:
        pass

    def finished(self, result: CheckSummary) -> None:
        self.ended = time.perf_counter()


def searched(bug: Bug) -> tuple[GapReport, float]:
    request = VerifyRequest(bug.root, contract=bug.contract, known_failures=bug.known_failures, finds_gaps=True)
    result = verify_working_tree(request, gate := _LastCheck(), lambda: False)
    assert result.gaps
    if not result.gaps.is_complete:
        print(f"  unfinished: {' '.join(result.gaps.notes)} {result.report.judgement.headline}")
    return result.gaps, time.perf_counter() - gate.ended


def speed(chosen: list[Bug]) -> Iterator[Figure]:
    ratios = []
    for bug in chosen:
        bug.with_its_fix()
        suite, search = bug.bare_seconds(), statistics.median(searched(bug)[1] for _ in range(3))
        ratios.append(search / suite)
        print(f"{bug.name:<30}{search:6.2f} s against {suite:5.2f}: {ratios[-1]:.2f}", flush=True)
    yield Figure("median search against the bare suite", statistics.median(ratios), 2)


def truth(chosen: list[Bug]) -> Iterator[Figure]:
    counts = Counter[tuple[str, str]]()
    for bug in chosen:
        bug.with_its_fix()
        report = searched(bug)[0]
        print(f"{bug.name}: {report.headline}", flush=True)
        for gap in report.gaps:
            bug.with_its_fix()
            can_check = gap.kind in _CHANGES
            outcome = "to be read" if not can_check else "true" if _is_true(bug, gap) else "FALSE"
            counts[gap.kind, outcome] += 1
            print(f"  {outcome}: {gap}", flush=True)
    print(*(f"{kind}: {count} {outcome}" for (kind, outcome), count in sorted(counts.items())), sep="\n")
    yield Figure("false gaps", sum(count for (_, outcome), count in counts.items() if outcome == "FALSE"), 0)


def _is_true(bug: Bug, gap: Gap) -> bool:
    """Makes the change that the gap's own words describe, without Signoff's code, and runs the whole suite."""
    repo = Repo(bug.root)
    before = repo.read(gap.path)
    _CHANGES[gap.kind](repo, gap)
    return repo.read(gap.path) != before and bug.pytest("-B")


def _mutate(repo: Repo, gap: Gap) -> None:
    new, old = re.findall(r"with `(.*)` in place of `(.*)`", gap.message)[0]
    text, pattern = repo.read(gap.path), r"\s+".join(map(re.escape, old.split()))
    pattern = pattern.removesuffix(r"\.\.\.") + ".*" * old.endswith("...")
    found = (m for m in re.finditer(pattern, text) if text.count("\n", 0, m.end()) + 1 >= gap.start)
    if match := next(found, None):
        (repo.root / gap.path).write_text(text[: match.start()] + new + text[match.end() :])


def _take_back(repo: Repo, gap: Gap) -> None:
    rows = repo.read(gap.path).splitlines(keepends=True)
    for hunk in re.split(r"(?m)^(?=@@)", repo.git("diff", "--unified=0", gap.path))[1:]:
        first, count = (int(number or 1) for number in re.findall(r"\+(\d+),?(\d*)", hunk)[0])
        start = first - bool(count)
        if gap.start - 1 in range(start, start + max(1, count)):
            rows[start : start + count] = [row[1:] for row in hunk.splitlines(keepends=True) if row.startswith("-")]
    (repo.root / gap.path).write_text("".join(rows))


def _make_fatal(repo: Repo, gap: Gap) -> None:
    """Ends the test process before each statement on these lines. A `def` itself runs on import, so it is left."""
    module = ast.parse(repo.read(gap.path))
    for node in list(ast.walk(module)):
        for body in (getattr(node, part, None) for part in ("body", "orelse", "finalbody")):
            for statement in list(body) if isinstance(body, list) else ():
                is_simple = not hasattr(statement, "body")
                lines = range(statement.lineno, (statement.end_lineno if is_simple else statement.lineno) + 1)
                if set(lines) & set(gap.lines) and not isinstance(statement, ast.FunctionDef) and body:
                    body.insert(body.index(statement), ast.parse("__import__('os')._exit(9)").body[0])
    (repo.root / gap.path).write_text(ast.unparse(module))


_CHANGES = {"not_held": _mutate, "not_needed": _take_back, "not_run": _make_fatal}


def flaws(chosen: list[Bug]) -> Iterator[Figure]:
    planted, named, by_kind = Counter[str](), Counter[str](), Counter[str]()
    for bug, seed in ((bug, seed) for bug in chosen for seed in _SEEDS):
        bug.with_its_fix()
        placed, gaps = plant(bug, seed), searched(bug)[0].gaps
        for flaw, lines in placed:
            kinds = {gap.kind for gap in gaps if gap.path == flaw.path and set(gap.lines) & set(lines)}
            planted[flaw.name] += 1
            named[flaw.name] += bool(kinds)
            by_kind[flaw.name] += flaw.kind in kinds
            if flaw.kind not in kinds:
                print(
                    f"{bug.name}, seed {seed}: {flaw.name} at {flaw.path}:{lines.start} got {kinds or 'nothing'}",
                    flush=True,
                )
    for name, count in planted.items():
        print(f"{name:<22}{count:3} planted, {named[name]:3} named, {by_kind[name]:3} with the best kind")
    yield Figure("share of flaws not named", 1 - named.total() / planted.total(), 0.05, f"of {planted.total()}")


if __name__ == "__main__":
    with surroundings():
        del os.environ["SIGNOFF_PYTHON"]
        measure = {"speed": speed, "truth": truth, "flaws": flaws}[sys.argv[1]]
        sys.exit(verdict(measure(bugs(Path(sys.argv[2]).resolve(), sys.argv[3:]))))
