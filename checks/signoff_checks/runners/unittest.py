"""unittest, and Django's `manage.py test`, which runs on it. Both report through a module that is injected."""

import re
from collections.abc import Iterator, Sequence

from signoff_checks.runners import python_report
from signoff_checks.runners.protocol import Job, Launch
from signoff_checks.runners.python_report import PythonRunner
from signoff_checks.runners.steps import Step

_FAILURE = re.compile(r"(?:FAIL|ERROR): (?P<name>[\w.]+) \((?P<owner>[\w.]+)\)")


class Unittest(PythonRunner):
    name = "unittest"
    log_clue = "FAIL|ERROR"

    def recognises(self, step: Step) -> bool:
        return step.find("-m", "unittest") is not None

    def probe(self, step: Step) -> Sequence[str]:
        return ["python", "-m", "unittest", "--help"]

    def launch(self, job: Job) -> Launch:
        # Django's workers would report to their parent, and not to us.
        serial = re.sub(r"\0--parallel(=[^\0]*|\0(\d+|auto)(?=\0|$))?", "", "\0".join(job.step.argv)).split("\0")
        return Launch(serial, python_report.variables(job) | {"SIGNOFF_UNITTEST": "1", "DJANGO_TEST_PROCESSES": "1"})

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        if found := _FAILURE.match(line):
            name, owner = found["name"], found["owner"]
            is_module = owner.startswith("unittest.loader")  # one that could not be imported
            yield name if is_module else f"{owner.removesuffix(f'.{name}')}::{name}"


class Django(Unittest):
    name = "django"

    def recognises(self, step: Step) -> bool:
        starts = (("manage.py", "test"), ("django-admin", "test"), ("-m", "django", "test"), ("runtests.py",))
        return any(step.find(*words) is not None for words in starts)

    def probe(self, step: Step) -> Sequence[str]:
        if step.script or (at := step.find("manage.py", "test")) is None:
            return ["python", "-c", "import unittest" if step.find("runtests.py") is not None else "import django"]
        return [*step.argv[: at + 2], "--help"]

    def failures_in(self, line: str, heading: dict[str, str]) -> Iterator[str]:
        yield from ()  # they are unittest's
