"""pytest. Its plugin comes in through the environment, so any command that starts pytest gets it."""

import re
from collections.abc import Iterator, Sequence

from signoff_checks.runners.python_report import PythonRunner
from signoff_checks.runners.steps import Step

_ID = r"(?P<test>[^\s\[][^\[]*?\.(?:py|rst|txt|md)(?:::[^\s\[]+(?:\[.*?\])?)?)"
_FAILURES = (
    re.compile(rf"(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:(?:SUB)?FAILED(?:[(\[].*?[)\]])?|ERROR) {_ID}(?: - .*)?$"),
    re.compile(rf"(?=\S+::){_ID} (?:<- \S+ )?(?:FAILED|ERROR)(?: +\[.*\])?$"),
)


class Pytest(PythonRunner):
    name = "pytest"
    log_clue = "FAIL|ERROR"

    def recognises(self, step: Step) -> bool:
        return step.find("pytest") is not None or step.find("py.test") is not None

    def probe(self, step: Step) -> Sequence[str]:
        before = [] if step.script else step.argv[: step.find("pytest") or step.find("py.test") or 0]
        return [*before, "pytest", "--version"]

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        yield from [found["test"] for pattern in _FAILURES if (found := pattern.match(line))][:1]
