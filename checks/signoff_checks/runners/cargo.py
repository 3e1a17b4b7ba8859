"""`cargo test`, read from its text. Each target is a program of its own, which runs its tests side by side."""

import posixpath
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from signoff_checks.runners.coverage import read_lcov
from signoff_checks.runners.protocol import Job, Launch, Output, Runner, line_in, without_options
from signoff_checks.runners.result import BUILD, Case, CheckResult, Outcome, with_own_ids
from signoff_checks.runners.steps import Step

_TARGET = re.compile(r"(?m)^ +(?:Running (?:unittests )?(?P<root>\S+) \((?P<program>.*)\)|Doc-tests \S+)$")
_STARTED = re.compile(r"(?m)^test (?P<name>.+?)(?: - should panic| - compile fail| - compile)? \.\.\. ?(?P<said>.*)$")
_SUMMARY = re.compile(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
_EXAMPLE = re.compile(r"(?P<path>.+?) - (?P<item>.*?) ?\(line (?P<line>\d+)\)")
_KEEPS_STATE = (
    r"static +(mut\b|\w+ *:.*(Mutex|Lock|Atomic|Cell))|thread_local!|set_var|set_current_dir|fs::write|File::create"
)
_LOG_BYTES = 64 * 2**20


class Cargo(Runner):
    name = "cargo"
    suffixes: tuple[str, ...] = (".rs",)
    builds = True
    log_clue = "FAILED|test result: "
    log_ending = "test result: "

    def recognises(self, step: Step) -> bool:
        at = None if step.script else step.find("cargo")
        return at is not None and [word for word in step.argv[at + 1 :] if word[0] not in "+-"][:1] == ["test"]

    def probe(self, step: Step) -> Sequence[str]:
        return [*step.argv[: step.argv.index("test")], "tree", "--quiet", "--depth=0"]

    def launch(self, job: Job) -> Launch:
        argv = without_options(job.step.argv, "-q|--quiet|--no-?capture|--no-fail-fast", "--color|--(message-)?format")
        split = argv.index("--") if "--" in argv else len(argv)
        for_cargo, for_tests = [*argv[:split], "--no-fail-fast", "--color=never"], argv[split + 1 :]
        names = [name.partition("::")[2] for name in job.options.only or ()]
        if job.options.files and all(name and not name.startswith("(doc)") for name in names):
            has_targets = any(re.match("--(lib|bins?|tests?|all-targets|doc|examples?)$", word) for word in for_cargo)
            for_cargo += [] if has_targets else ["--tests"]  # examples in comments take long to find
            for_tests = [*without_options(for_tests, "--exact"), "--exact", *names]
        variables = {"CARGO_TARGET_DIR": str(job.snapshot.layout.build)}
        if any(path.endswith(".rs") for path in job.options.watch_lines) and shutil.which("cargo-llvm-cov"):
            at = for_cargo.index("test")
            for_cargo[at : at + 1] = ["llvm-cov", "--doctests", "--lcov", f"--output-path={job.scratch}/lcov.info"]
            variables |= {"RUSTC_BOOTSTRAP": "1"}  # or the examples in comments would not be measured
        return Launch([*for_cargo, "--", *for_tests], variables)

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        text = output(_LOG_BYTES)
        targets = list(_TARGET.finditer(text))
        if result.exit_code and not targets:
            errors = text[found.start() :] if (found := re.search(r"(?m)^error", text)) else text
            detail = job.readable(errors)
            case = Case("error", detail.partition("\n")[0], detail, phase="collect")
            return replace(result, tests={BUILD: case}, selectable=True)
        tests, unread, problem = list[tuple[str, Case]](), list[str](), ""
        for target, end in zip(targets, [*(t.start() for t in targets[1:]), len(text)], strict=False):
            section, what = text[target.end() : end], target["root"] or "the examples in comments"
            cases = list(_cases(job, _sources(job, target), section))
            tests += cases
            counted = sum(int(number) for summary in _SUMMARY.findall(section) for number in summary)
            announced = sum(map(int, re.findall(r"(?m)^running (\d+) tests?$", section)))
            died = "didn't exit successfully" in section or result.exit_code is None
            if (counted < announced or len(cases) < announced) and not died:
                problem = f"the tests of {what} ended early, or their report cannot be read"
            elif died or (result.exit_code and not announced and "running 0" not in section):
                unread.append(f"{what} did not report on every test")
                detail = job.readable(section[-4000:])
                tests += [(f"({what})", Case("error", "ended the test process", detail))] if died else []
        result = replace(result, ran=read_lcov(job.scratch / "lcov.info", job.path_of))
        return replace(result, tests=with_own_ids(tests), selectable=True, unread=tuple(unread), problem=problem)

    def affected_by(self, new: Collection[str], result: CheckResult, grep: Callable[[str], list[str]]) -> set[str]:
        def program(test: str) -> str:
            path = result.case(test).path
            return path.partition("src/")[0] if "src/" in path else path

        keeps_state = any(path.endswith(".rs") for path in grep(_KEEPS_STATE))
        touched = set(map(program, new)) if keeps_state else set()
        return {test for test in result.tests or () if program(test) in touched and "::(doc)" not in test}

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if (found := _STARTED.match(line)) and found["said"] == "FAILED":
            example = _EXAMPLE.fullmatch(found["name"])
            yield f"{example['path']}::(doc) {example['item']}".strip() if example else f"::{found['name']}"


def _sources(job: Job, target: re.Match[str]) -> list[str]:
    """A target's files, its root first. The compiler lists them beside the program, from the workspace's root."""
    if not target["root"]:
        return []
    listing = Path(job.snapshot.root / job.step.cwd / target["program"]).with_suffix(".d")
    is_ours = listing.resolve().is_relative_to(job.snapshot.layout.build) and listing.is_file()
    listed = re.findall(r"(?m)^([^#\n]+\.rs):$", listing.read_text(errors="replace")) if is_ours else []
    return [_in_snapshot(job, path.replace("\\ ", " ")) for path in listed or [target["root"]]]


def _in_snapshot(job: Job, path: str) -> str:
    folders = (job.step.cwd, *map(str, Path(job.step.cwd).parents))
    places = [job.path_of(str(job.snapshot.root / folder / path)) for folder in folders]
    return next((place for place in places if place in job.entries), places[0])


def _home(name: str, sources: Sequence[str]) -> str:
    """The file of the innermost module around a test."""
    modules, folder = name.split("::")[:-1], posixpath.dirname(sources[0])
    stems = (posixpath.join(folder, *modules[:n]) for n in range(len(modules), 0, -1))
    return next((path for stem in stems for path in (f"{stem}.rs", f"{stem}/mod.rs") if path in sources), sources[0])


def _cases(job: Job, sources: Sequence[str], section: str) -> Iterator[tuple[str, Case]]:
    # What failed tests printed comes after the results, and may look like one.
    results = re.sub(r"(?ms)^(failures|successes):$.*?^test result:", "", section)
    details = dict(re.findall(r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)", section))
    lists = re.findall(r"(?m)^failures:\n((?:    .+\n)+)\ntest result", section)
    failed, has_ended = {row.strip() for rows in lists for row in rows.splitlines()}, bool(_SUMMARY.search(section))
    for found in sorted(_STARTED.finditer(results), key=_place):
        name, said = found["name"], found["said"]
        is_red = name in failed or said == "FAILED" or not (has_ended or said == "ok")
        outcome: Outcome = "skipped" if said.startswith("ignored") else "failed" if is_red else "passed"
        detail = job.readable(re.sub(r"(?ms)^(stack backtrace:|note: run with).*", "", details.get(name, "")))
        message = " ".join(re.sub(r"(?s).*panicked at \S+\n", "", detail).split())[:300]
        if example := _EXAMPLE.fullmatch(name):
            path, alias = _in_snapshot(job, example["path"]), f"(doc) {example['item']}".strip()
        else:
            path, alias = _home(name, sources) if sources else job.step.cwd, name
        yield f"{path}::{alias}", Case(outcome, message, detail, path, line_in(path, detail), alias=alias)


def _place(found: re.Match[str]) -> tuple[str, int]:
    """A sort key. Tests end in any order, and one item's doc tests are numbered by their position."""
    example = _EXAMPLE.fullmatch(found["name"])
    return (example["path"], int(example["line"])) if example else (found["name"], 0)
