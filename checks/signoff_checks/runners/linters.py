"""Reads the findings of ruff, mypy, tsc, eslint and prettier, and tells new findings from old ones."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from signoff_checks.execution.logs import last_line
from signoff_checks.runners.protocol import Job, Launch, Output, Tool, without_options
from signoff_checks.runners.result import CheckResult, Diagnostic
from signoff_checks.runners.steps import Step
from signoff_checks.trees.change import lines_of

_MYPY = re.compile(r"(?P<path>[^:]+?)(:(?P<line>\d+))?(:\d+)*: error: (?P<message>.*?)(  \[(?P<code>[\w-]+)\])?$")
_TSC = re.compile(r"((?P<path>.+?)[(:](?P<line>\d+)[,:]\d+(\):| -) )?error (?P<code>TS\d+): (?P<message>.*)")
_ESLINT = re.compile(r"\s+(?P<line>\d+):\d+\s+(?P<level>error|warning)\s+(?P<message>.*?)(\s{2,}(?P<code>\S+))?$")
_LOG_BYTES = 32 * 2**20
_Fingerprint = Callable[[Diagnostic], tuple[str, ...]]
# From the surest match to the loosest: the same line, the line moved to another file, the line edited.
_FINGERPRINTS: tuple[_Fingerprint, ...] = (
    lambda found: (found.path, found.code, found.source),
    lambda found: (found.code, found.source, found.message),
    lambda found: (found.path, found.code, re.sub(r"\d+", "", found.message)),
)


class Ruff(Tool):
    name = "ruff"

    def recognises(self, step: Step) -> bool:
        return not step.script and step.find("ruff", "check") is not None

    def probe(self, step: Step) -> Sequence[str]:
        return [*step.argv[: step.argv.index("check")], "--version"]

    def launch(self, job: Job) -> Launch:
        # With `fix = true` in its settings, ruff would fix the snapshot and report it as clean.
        flags = r"--(no-)?(cache|fix|fix-only|show-fixes)|--(statistics|diff|watch|silent|add-noqa)|-[nsw]"
        at = job.step.argv.index("check") + 1
        theirs = without_options(job.step.argv[at:], flags, r"--(output-format|output-file|cache-dir)|-o")
        ours = ["--no-cache", "--no-fix", "--no-fix-only", "--output-format=json", f"--output-file={job.scratch}/ruff"]
        return Launch([*job.step.argv[:at], *ours, *theirs])

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        report = job.scratch / "ruff"
        if result.exit_code not in (0, 1) or not report.exists():
            return _unless_it_could_not_run(result, output)
        found = [
            Diagnostic(item["filename"], item["location"]["row"], item["code"] or "invalid-syntax", item["message"])
            for item in json.loads(report.read_bytes())
        ]
        result = _with(job, result, found)
        with Path(result.log).open("a", errors="replace") as log:
            log.writelines(f"{d.path}:{d.line}: {d.code} {d.message}\n" for d in result.diagnostics or ())
            log.write("" if found else "All checks passed!\n")
        return _unless_it_could_not_run(result, output)


class Mypy(Tool):
    name = "mypy"

    def launch(self, job: Job) -> Launch:
        cache = job.snapshot.layout.scratch / "mypy"
        return Launch(
            [*job.step.argv, "--no-pretty", "--show-error-codes", "--no-color-output", f"--cache-dir={cache}"]
        )

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        if (said := last_line(output(2000))).endswith("No module named mypy"):
            return replace(result, problem=f"not installed ({said}). Install the project's dependencies.")
        result = read_output(job, result, output)
        if result.exit_code == 2 and not any(item.line for item in result.diagnostics or ()):
            result = replace(result, diagnostics=None)
        elif result.exit_code == 2:
            result = replace(result, unread=("mypy stopped at an error that kept it from checking the rest",))
        return _unless_it_could_not_run(result, output)


@dataclass
class TextLinter(Tool):
    """A linter whose normal text output we parse."""

    name: str

    def launch(self, job: Job) -> Launch:
        return Launch(job.step.argv)

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        result = read_output(job, result, output)
        if result.exit_code == 2 and self.name == "eslint":
            return _unless_it_could_not_run(result, output)
        if any(re.fullmatch(r"TS1\d{3}", item.code) for item in result.diagnostics or ()):
            return replace(result, unread=(f"{self.name} may not check types while a file has a syntax error",))
        return result


@dataclass
class Prettier(TextLinter):
    name: str = "prettier"

    def recognises(self, step: Step) -> bool:
        return super().recognises(step) and bool({"-c", "--check"} & set(step.argv))

    def read(self, job: Job, result: CheckResult, output: Output) -> CheckResult:
        named = re.findall(r"(?m)^\[warn\] (.+)$", output(_LOG_BYTES)) if result.exit_code == 1 else []
        paths = (path for path in named if job.path_of(path) in job.entries)
        return _with(job, result, [Diagnostic(path, 0, self.name, "would format it differently") for path in paths])


def _unless_it_could_not_run(result: CheckResult, output: Output) -> CheckResult:
    if result.exit_code and not result.diagnostics:
        cause = " ".join(output(2000).split())[:300]
        remedy = "Install the version that the project asks for, correct its settings, or declare its command."
        return replace(result, problem=f"could not run ({cause}). {remedy}")
    return result


def read_output(job: Job, result: CheckResult, output: Output) -> CheckResult:
    found = list(_diagnostics(output(_LOG_BYTES))) if result.exit_code else []
    return _with(job, result, found) if found else result


def _diagnostics(output: str) -> Iterator[Diagnostic]:
    heading, warnings_fail = "", "too many warnings" in output  # eslint names a file once, above its findings
    for row in output.splitlines():
        if found := _TSC.match(row) or _MYPY.match(row) or (heading and _ESLINT.match(row)):
            parts = found.groupdict()
            is_placed = parts["line"] or parts["code"] or parts["path"].endswith((".py", ".pyi"))
            if is_placed and (parts.get("level") != "warning" or warnings_fail):
                path = parts.get("path", heading) or "."
                yield Diagnostic(path, int(parts["line"] or 0), parts["code"] or "error", parts["message"])
        elif row.startswith("/"):
            heading = row


def _with(job: Job, result: CheckResult, found: list[Diagnostic]) -> CheckResult:
    """Put paths relative to the repository, and add each finding's source line."""
    found = [replace(item, path=job.path_of(item.path)) for item in found]
    lines = {path: dict(enumerate(lines_of(text), 1)) for path, text in job.read({item.path for item in found}).items()}
    diagnostics = (replace(item, source=lines.get(item.path, {}).get(item.line, "").strip()) for item in found)
    return replace(result, diagnostics=tuple(diagnostics))


def new_diagnostics(before: Sequence[Diagnostic], after: Sequence[Diagnostic]) -> list[Diagnostic]:
    old, new = list(before), list(after)
    for fingerprint in _FINGERPRINTS:
        common = Counter(map(fingerprint, old)) & Counter(map(fingerprint, new))
        old, new = (list(_without(side, common.copy(), fingerprint)) for side in (old, new))
    return new


def _without(items: list[Diagnostic], quota: Counter[tuple[str, ...]], key: _Fingerprint) -> Iterator[Diagnostic]:
    for item in items:
        quota[key(item)] -= 1
        if quota[key(item)] < 0:
            yield item
