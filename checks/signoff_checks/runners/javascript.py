"""vitest, jest and `node --test`. Each runs every test file apart from the others."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from signoff_checks.execution.executor import INJECTED
from signoff_checks.execution.logs import json_lines
from signoff_checks.paths import SCRIPT_SUFFIXES
from signoff_checks.runners.coverage import read_lcov
from signoff_checks.runners.origin import readers_in
from signoff_checks.runners.protocol import Job, Launch, Output, Runner, line_in, without_options
from signoff_checks.runners.result import BUILD, Case, CheckResult, Outcome, with_own_ids
from signoff_checks.runners.steps import Step
from signoff_checks.trees.change import text_of

_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_OUTSIDE_TESTS = {
    "(unhandled errors)": re.compile(r"Vitest caught \d+ unhandled errors?.*", re.DOTALL),
    "(coverage threshold)": re.compile(r".*([cC]overage for .* does not meet|coverage threshold for .* not met).*"),
}
_NODE_REPORTER = (INJECTED / "signoff_node_test.mjs").as_uri()
_FILE = r"\S+\.[cm]?[jt]sx?"


class _Reported(NamedTuple):
    path: str
    titles: Sequence[str]
    """Empty for the file itself."""
    status: str
    detail: str


class _JavaScript(Runner):
    suffixes: tuple[str, ...] = SCRIPT_SUFFIXES

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        return self._result(job, result, output, list(_in_jests_report(job)))

    def affected_by(self, new: Collection[str], result: CheckResult, grep: Callable[[str], list[str]]) -> set[str]:
        files = {result.case(test).path for test in new}
        if re.search(r"isolat", result.command) or any("config" in path for path in grep(r"isolate\W*false")):
            return set(result.tests or ())
        return {test for test, case in (result.tests or {}).items() if case.path in files}

    def _launch(self, job: Job, argv: Sequence[str]) -> Launch:
        """Runs as in CI, where snapshot files are not updated and nothing waits for a key press."""
        watch = {"SIGNOFF_ROOT": str(job.snapshot.root), "SIGNOFF_READS": str(job.scratch / "reads.jsonl")}
        hook = json.dumps(str(INJECTED / "signoff_reads.cjs"), ensure_ascii=False)
        return Launch(argv, {"CI": "true", "NO_COLOR": "1", "NODE_OPTIONS": f"--require {hook}", **watch})

    def _result(self, job: Job, result: CheckResult, output: Output, reported: Sequence[_Reported]) -> CheckResult:
        texts = {path: text_of(content) for path, content in job.read({item.path for item in reported}).items()}
        tests = with_own_ids(_case(job, item, texts.get(item.path, "")) for item in reported)
        for name, pattern in _OUTSIDE_TESTS.items() if result.exit_code else ():
            if found := pattern.search(output(50_000)):
                tests[name] = Case("error", _first_error(found[0]), job.readable(found[0]))
        readers = readers_in(job, json_lines(job.scratch / "reads.jsonl"))
        ran = read_lcov(job.scratch / "coverage/lcov.info", job.path_of)
        result = replace(result, tests=tests, selectable=True, readers=readers, ran=ran)
        if tests or job.options.only is not None or result.exit_code is None:
            return result
        text = job.readable(output(8000))
        if result.exit_code and not re.search(r"No tests? (files )?found|Could not find", text):
            return replace(result, tests={BUILD: Case("error", _first_error(text), text, phase="collect")})
        if "--passWithNoTests" in job.step.argv:
            return result
        remedy = "Add one, or give the test command with --check."
        return replace(result, problem=f"{self.name} reported no tests. {remedy}")


def _case(job: Job, item: _Reported, source: str) -> tuple[str, Case]:
    detail = job.readable(re.sub(r"(?m)^\s+at .*(node_modules|node:|<anonymous>\)$).*\n?", "", item.detail))
    if not item.titles:
        return item.path, Case("error", _first_error(detail), detail, item.path, phase="collect")
    # A title that is not written in its file is generated, as by `it.each`.
    written = next((n for n, title in enumerate(item.titles) if title not in source), None)
    family = "" if written is None else "::".join([item.path, *item.titles[:written]])
    alias, outcome = "::".join(item.titles), _OUTCOMES.get(item.status, "skipped")
    message = " ".join(re.split(r"\n\s+at ", detail)[0].split())[:300] if outcome == "failed" else ""
    case = Case(outcome, message, detail, item.path, line_in(item.path, detail), family=family, alias=alias)
    return f"{item.path}::{alias}", case


def _first_error(text: str) -> str:
    rows = [row.strip() for row in text.splitlines() if row.strip() and "failed to run" not in row] or ["failed"]
    return next((row for row in rows if re.match(r"(\w*Error\b|Cannot find)", row)), rows[0])[:300]


def _selected_files(job: Job, argv: Sequence[str]) -> list[str]:
    """The arguments, with the selected files in place of the files and folders that they name."""
    if not job.options.files:
        return list(argv)

    def is_place(word: str, before: str) -> bool:
        takes_value = before.startswith("-") and "=" not in before and not re.match(r"--(run|ci|test|no-.*)$", before)
        is_operand = not (word.startswith("-") or takes_value)
        return is_operand and ("*" in word or (job.snapshot.layout.folder / job.path_of(word)).exists())

    kept = [word for word, before in zip(argv, ["", *argv], strict=False) if not is_place(word, before)]
    return [*kept, *(os.path.relpath(path, job.step.cwd) for path in job.options.files)]


def _selected_names(job: Job) -> list[str]:
    """Each as a pattern of its titles. Empty if some whole file is selected."""
    names = [path and name.partition("::")[2] for name, path in (job.options.only or {}).items()]
    return [re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", name) for name in names] if all(names) else []


def _name_option(job: Job) -> list[str]:
    """vitest 5 joins titles with ` > `, and the others with a space."""
    patterns = "|".join(name.replace("::", "(::|( >)? )") for name in _selected_names(job))
    return [f"--testNamePattern=^ ?({patterns})( |$)"] if patterns else []


def _measures_coverage(job: Job) -> bool:
    return any(path.endswith(SCRIPT_SUFFIXES) for path in job.options.watch_lines)


def _in_jests_report(job: Job) -> Iterator[_Reported]:
    try:
        files: Iterable[dict[str, Any]] = json.loads((job.scratch / "report.json").read_bytes())["testResults"]
    except (OSError, ValueError):
        return
    for file in files:
        path, tests = job.path_of(file["name"]), file["assertionResults"]
        for test in tests:
            titles = [*filter(None, test["ancestorTitles"]), test["title"]]
            yield _Reported(path, titles, test["status"], "\n".join(test.get("failureMessages") or ()))
        if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
            yield _Reported(path, (), "failed", file.get("message") or "a hook failed")


class Vitest(_JavaScript):
    name = "vitest"
    log_clue = "FAIL|Test Files "
    log_ending = r"Test Files +\d"

    def launch(self, job: Job) -> Launch:
        at = (job.step.find(self.name) or 0) + 1
        valued = r"--(reporter|outputFile[.\w]*|bail)" + ("|-t|--testNamePattern" if _name_option(job) else "")
        flags = r"run|watch|dev|-[uw]|--(run|watch|update|changed)" + (r"|--coverage\S*" if job.options.only else "")
        theirs = _selected_files(job, without_options(job.step.argv[at:], flags, valued))
        ours = ["--reporter=default", "--reporter=json", f"--outputFile.json={job.scratch}/report.json", "--bail=0"]
        ours += [*_name_option(job), "--coverage.enabled=false"] if job.options.only else []
        providers = (
            name for name in ("v8", "istanbul") if job.snapshot.has_package(job.step.cwd, f"@vitest/coverage-{name}")
        )
        if _measures_coverage(job) and (provider := next(providers, None)):
            theirs = [word for word in theirs if not word.startswith("--coverage")]
            settings = ("enabled", f"provider={provider}", "reporter=lcovonly", "reportOnFailure")
            ours += [f"--coverage.{setting}" for setting in (*settings, f"reportsDirectory={job.scratch}/coverage")]
        return self._launch(job, [*job.step.argv[:at], "run", *ours, *theirs])

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if found := re.match(rf"FAIL +(?:\|?[\w@/-]+\|? +)?({_FILE})(?: > (.+)| \[ .* \])$", line):
            yield "::".join([found[1], *(found[2].split(" > ") if found[2] else ())])


class Jest(_JavaScript):
    name = "jest"
    log_clue = "FAIL|●|Test Suites: "
    log_ending = r"Test Suites: \d"

    def recognises(self, step: Step) -> bool:
        return super().recognises(step) or (not step.script and step.find("react-scripts", "test") is not None)

    def probe(self, step: Step) -> Sequence[str]:
        return super().probe(step) if super().recognises(step) else ["jest", "--version"]

    def launch(self, job: Job) -> Launch:
        step = job.step
        at = (step.find(self.name) or 0) + 1 if super().recognises(step) else step.argv.index("test") + 1
        flags = r"-[buo]|--(ci|json|bail|watch|watchAll|updateSnapshot|onlyChanged|onlyFailures)"
        valued = "--outputFile" + ("|-t|--testNamePattern" if _name_option(job) else "")
        theirs = without_options(step.argv[at:], flags + ("|--coverage" if job.options.only else ""), valued)
        ours = ["--ci", "--json", f"--outputFile={job.scratch}/report.json", "--bail=0"]
        if job.options.only:
            by_path = ["--runTestsByPath"] if job.options.files else []
            ours += [*_name_option(job), "--coverage=false", "--passWithNoTests", *by_path]
        if _measures_coverage(job):
            theirs = without_options(theirs, "--coverage", "--coverage(Reporters|Directory|Threshold)")
            ours[:0] = ["--coverage", "--coverageReporters=lcovonly", f"--coverageDirectory={job.scratch}/coverage"]
        chosen = _selected_files(job, theirs)
        files = [word for word in chosen if word not in theirs]  # first, as some options take every word after them
        return self._launch(job, [*step.argv[:at], *files, *ours, *(word for word in chosen if word in theirs)])

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if found := re.match(rf"FAIL +(?:[\w@/-]+ +)?({_FILE})(?: \(.*\))?$", line):
            heading["jest"] = found[1]
        elif "jest" in heading and (found := re.match(r"● (?!Console$)(.+)", line)):
            titles = [] if found[1] == "Test suite failed to run" else found[1].split(" › ")
            yield "::".join([heading["jest"], *titles])


class NodeTest(_JavaScript):
    name = "node --test"
    log_clue = "✖|not ok|test at |duration_ms "
    log_ending = r"[#ℹ] duration_ms \d"

    def recognises(self, step: Step) -> bool:
        is_node = step.find("node") is not None or step.find("tsx") is not None
        return not step.script and is_node and "--test" in step.argv

    def probe(self, step: Step) -> Sequence[str]:
        return [step.argv[step.find("node") or step.find("tsx") or 0], "--version"]

    def launch(self, job: Job) -> Launch:
        argv = without_options(job.step.argv, "--watch|--test-update-snapshots", "--test-reporter(-destination)?")
        at = argv.index("--test") + 1
        ours = ["--test-reporter=spec", "--test-reporter-destination=stdout"]
        ours += [f"--test-reporter={_NODE_REPORTER}", f"--test-reporter-destination={job.scratch}/report.jsonl"]
        ours += [f"--test-name-pattern=^{name.rpartition('::')[2]}$" for name in _selected_names(job)]
        if _measures_coverage(job):
            (job.scratch / "coverage").mkdir()
            ours += ["--experimental-test-coverage", "--test-reporter=lcov"]
            ours += [f"--test-reporter-destination={job.scratch}/coverage/lcov.info"]
        return self._launch(job, [*argv[:at], *ours, *_selected_files(job, argv[at:])])

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        events = [event for event in json_lines(job.scratch / "report.jsonl") if event.get("file")]
        printed: dict[str, str] = {}
        reported, suites = [], set[str]()
        for event in events:
            path = job.path_of(event["file"])
            if "printed" in event:
                printed[path] = printed.get(path, "")[-8000:] + event["printed"]
            elif job.path_of(event["names"][0]) == path:  # the file itself, which holds no test or did not load
                if event["status"] == "failed":
                    reported.append(_Reported(path, (), "failed", printed.get(path, "")))
            elif not event["inherited"] and (not event["suite"] or event["status"] == "failed"):
                reported.append(_Reported(path, event["names"], event["status"], event["detail"]))
            if event.get("suite"):
                suites.add("::".join([path, *event["names"]]))
        result = self._result(job, result, output, reported)
        tests = {test: _in_its_test(test, case, suites) for test, case in (result.tests or {}).items()}
        return replace(result, tests=tests)

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if found := re.match(r"test at (\S+):\d+:\d+$", line):
            heading["node"] = found[1]
        elif found := re.match(r"✖ (.+) \([\d.]+ms\)$|not ok \d+ - (.+?)(?<! # TODO)$", line):
            title, file = found[1] or found[2], heading.pop("node", "")
            yield title if re.fullmatch(_FILE, title) else f"{file}::{title}"


def _in_its_test(test: str, case: Case, suites: Collection[str]) -> Case:
    """A subtest exists only once its parent runs, so it is selected by that."""
    parts = test.split("::")
    outers = ("::".join(parts[:n]) for n in range(2, len(parts)))
    parent = next((outer for outer in outers if outer not in suites), "")
    return replace(case, family=parent) if parent and not 0 < len(case.family) < len(parent) else case
