"""`go test`. Each package is a program of its own, which runs its tests in order."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from signoff_checks.execution.logs import json_lines
from signoff_checks.runners.coverage import read_go_profile
from signoff_checks.runners.protocol import Job, Launch, Output, Runner, line_in, without_options
from signoff_checks.runners.result import BUILD, Case, CheckResult, Outcome, with_own_ids
from signoff_checks.runners.steps import Step
from signoff_checks.trees.change import text_of

_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_TEST = re.compile(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")
_FRAMING = re.compile(r"\s*(=== |--- (FAIL|PASS|SKIP))")
_PACKAGES = re.compile(r"\.($|/)|[^-].*\.\.\.$")
_KEEPS_STATE = r"^var\b|Setenv|Chdir|WriteFile|os\.Create"


@dataclass
class _Package:
    ended: str = ""
    printed: dict[str, list[str]] = field(default_factory=dict)
    """The output of each test. The key "" has the output of the package and its build."""
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """In the order in which the tests ended."""


class Go(Runner):
    name = "go"
    suffixes: tuple[str, ...] = (".go",)
    log_clue = r"FAIL|ok  |DONE \d"
    log_ending = r'FAIL$|(?:FAIL|ok)\s+\S+\s+[\d.]+s|\{.*"Output":"FAIL\\|DONE \d+ tests'

    def recognises(self, step: Step) -> bool:
        return not step.script and step.find("go", "test") is not None

    def probe(self, step: Step) -> Sequence[str]:
        return [step.argv[step.find("go", "test") or 0], "list", "-test", "-deps", "-f", "{{/* */}}", "./..."]

    def launch(self, job: Job) -> Launch:
        at = (job.step.find("go", "test") or 0) + 2
        theirs = without_options(job.step.argv[at:], "--?(json|failfast)", "--?count")
        if job.options.files:
            options = without_options(theirs, valued="--?run")
            theirs = [*_selection(job), *(word for word in options if not _PACKAGES.match(word))]
        ours = ["-json", "-count=1", *(["-failfast"] if job.options.tolerated == {} else [])]
        if any(path.endswith(".go") for path in job.options.watch_lines):
            theirs = without_options(theirs, valued="--?cover(profile|pkg)")
            ours += [f"-coverprofile={job.scratch}/coverage.txt", "-coverpkg=./..."]
        return Launch([*job.step.argv[:at], *ours, *theirs], stdout=job.scratch / "report.jsonl")

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        packages, said = _packages(job), job.readable(output(8000))
        with Path(result.log).open("a", errors="replace") as log:
            log.writelines(job.readable(_as_text(package)) + "\n" for package in packages.values())
        modules, tests, unread = _modules(job), list[tuple[str, Case]](), list[str]()

        def path_of(name: str) -> str:
            module = max((module for module in modules if f"{name}/".startswith(f"{module}/")), key=len, default="")
            return posixpath.normpath(f"{modules.get(module, job.step.cwd)}/{name.removeprefix(module)}")

        for name, package in packages.items():
            tests += _cases(job, path_of(name), package, said, timed_out=result.exit_code is None)
            if any(row.startswith("panic: ") for rows in package.printed.values() for row in rows):
                unread.append(f"a panic ended {name}, so its later tests did not run")
        if result.exit_code and not packages:
            tests.append((BUILD, Case("error", said.partition("\n")[0], said, phase="collect")))
        ran = read_go_profile(job.scratch / "coverage.txt", path_of)
        return replace(result, tests=with_own_ids(tests), selectable=True, unread=tuple(unread), ran=ran)

    def affected_by(self, new: Collection[str], result: CheckResult, grep: Callable[[str], list[str]]) -> set[str]:
        exposed, touched = set[str](), set[str]()
        for test, case in (result.tests or {}).items() if grep(_KEEPS_STATE) else ():
            if test in new:
                touched.add(posixpath.dirname(case.path))
            elif posixpath.dirname(case.path) in touched:
                exposed.add(test)
        return exposed

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if found := re.search(r'(?:^|"Output":"\s*)--- FAIL: (\S+) \(', line):
            yield f"::{found[1]}"


def _selection(job: Job) -> list[str]:
    files = job.options.files
    folders = {f"./{os.path.relpath(posixpath.dirname(path) or '.', job.step.cwd)}" for path in files}
    names = {name.partition("::")[2].partition("/")[0] for name in job.options.only or ()}
    if "" in names:  # a whole file
        names |= {name for text in job.read(files).values() for name in _TEST.findall(text_of(text))}
    return [f"-run=^({'|'.join(sorted(names - {''}))})$", *sorted(folders)]


def _packages(job: Job) -> dict[str, _Package]:
    packages: dict[str, _Package] = {}
    builds: dict[str, list[str]] = {}
    for event in json_lines(job.scratch / "report.jsonl"):
        action, test = event.get("Action"), event.get("Test", "")
        if action == "build-output":
            builds.setdefault(event["ImportPath"], []).append(event["Output"])
        elif event.get("Package"):
            package = packages.setdefault(event["Package"], _Package())
            package.printed.setdefault(test, []).extend([event["Output"]] if "Output" in event else [])
            if action in _OUTCOMES and test:
                package.outcomes[test] = _OUTCOMES[action]
            elif action in _OUTCOMES:
                package.ended = action
                package.printed[""][:0] = builds.get(event.get("FailedBuild", ""), [])
    return packages


def _as_text(package: _Package) -> str:
    """As `go test` prints it without -json."""
    shown = [test for test in package.printed if test and package.outcomes.get(test, "failed") == "failed"]
    return "".join(row for test in (*shown, "") for row in package.printed.get(test, ()) if not row.startswith("=== "))


def _modules(job: Job) -> dict[str, str]:
    """Each module's folder."""
    manifests = job.read(path for path in job.entries if posixpath.basename(path) == "go.mod")
    names = {path: re.search(r'(?m)^module\s+"?([^\s"]+)', text_of(content)) for path, content in manifests.items()}
    return {found[1]: posixpath.dirname(path) or "." for path, found in names.items() if found}


def _cases(job: Job, folder: str, package: _Package, said: str, *, timed_out: bool) -> Iterator[tuple[str, Case]]:
    files = [path for path in job.entries if path.endswith("_test.go") and (posixpath.dirname(path) or ".") == folder]
    homes = {name: path for path, text in job.read(files).items() for name in _TEST.findall(text_of(text))}
    # A test that started and never ended crashed the test program.
    cut_off: dict[str, Outcome] = {test: "failed" for test in package.printed if test and test not in package.outcomes}
    outcomes = package.outcomes | cut_off
    failed_inside = {test.rpartition("/")[0] for test, outcome in outcomes.items() if outcome == "failed"}
    for test, outcome in outcomes.items():
        function = test.partition("/")[0]
        path, rows = homes.get(function, folder), [row for row in package.printed[test] if not _FRAMING.match(row)]
        if outcome == "failed" and test in failed_inside and not any(re.search(r"\.go:\d+: ", row) for row in rows):
            continue  # only its subtests failed, and they are reported themselves
        detail = job.readable("".join(rows)) if outcome == "failed" else ""
        message = re.sub(r"^\S+\.go:\d+: ", "", detail.partition("\n")[0])
        family = f"{path}::{function}" if "/" in test else ""
        case = Case(outcome, message, detail, path, line_in(path, detail), family=family, alias=test)
        yield f"{path}::{test}", replace(case, timed_out=timed_out and test not in package.outcomes)
    if package.ended == "fail" and "failed" not in outcomes.values():
        detail = job.readable("".join(package.printed[""]) + said)
        message = next((row for row in detail.splitlines() if not row.startswith(("#", "FAIL", "PASS"))), "failed")
        yield from ((path, Case("error", message, detail, path, phase="collect")) for path in files or [folder])
