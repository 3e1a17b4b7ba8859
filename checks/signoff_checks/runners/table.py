"""Every tool whose report Signoff can read. To add one, write a file in this folder and add it here."""

from signoff_checks.runners.cargo import Cargo
from signoff_checks.runners.go import Go
from signoff_checks.runners.javascript import Jest, NodeTest, Vitest
from signoff_checks.runners.linters import Mypy, Prettier, Ruff, TextLinter
from signoff_checks.runners.protocol import Runner, Tool
from signoff_checks.runners.python import Django, Pytest, Unittest
from signoff_checks.runners.steps import Step

RUNNERS: tuple[Runner, ...] = (Pytest(), Unittest(), Django(), Vitest(), Jest(), NodeTest(), Go(), Cargo())
LINTERS: tuple[Tool, ...] = (Ruff(), Mypy(), TextLinter("eslint"), TextLinter("tsc"), TextLinter("vue-tsc"), Prettier())


def runner_of(step: Step) -> Runner | None:
    return next((runner for runner in RUNNERS if runner.recognises(step)), None)


def tool_of(step: Step) -> Tool | None:
    return runner_of(step) or next((linter for linter in LINTERS if linter.recognises(step)), None)
