"""A check that the gate will run, with what its command reveals: its steps, tools and layer."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from signoff_checks.contract.schema import Check
from signoff_checks.runners.protocol import Runner
from signoff_checks.runners.steps import Step, steps_of
from signoff_checks.runners.table import runner_of, tool_of

_STATIC_NAMES = re.compile(r"lint|type|tsc|format|prettier|build|style|flake8|pyright|black|compile")


def steps_in(spec: Check, read: Callable[[str], bytes | None]) -> list[Step]:
    return steps_of(spec.run, spec.cwd, read, lambda step: bool(tool_of(step)))


@dataclass(frozen=True)
class PlannedCheck:
    name: str
    spec: Check
    discovered: bool = False
    configured: bool = True
    """False for a linter that the repository never asked for."""
    opened: tuple[Step, ...] = ()
    """Its steps, with the scripts of the base's package.json expanded."""
    is_one_of_several: bool = False
    """Other projects are checked too, so its tests' ids start at the repository's root."""

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return self.opened or tuple(steps_in(self.spec, lambda _: None))

    @cached_property
    def runners(self) -> tuple[Runner, ...]:
        return () if self.spec.ready else tuple(filter(None, map(runner_of, self.steps)))

    @cached_property
    def tool(self) -> str:
        """Its first runner, or else its first linter, `service` or `command`."""
        tools = (*self.runners, *filter(None, map(tool_of, self.steps)))
        return "service" if self.spec.ready else tools[0].name if tools else "command"

    @cached_property
    def layer(self) -> str:
        if self.spec.layer or self.spec.ready:
            return self.spec.layer or "runtime"
        only_lints = all(map(tool_of, self.steps)) or _STATIC_NAMES.search(self.name.lower().rpartition("/")[2])
        return "static" if only_lints and not self.runners else "behavioral"

    def may_run(self, path: str) -> bool:
        """Whether one of its runners could run tests in this file."""
        is_inside = self.spec.cwd == "." or path.startswith(f"{self.spec.cwd}/")
        return is_inside and any(path.endswith(runner.suffixes) for runner in self.runners)

    @property
    def is_optional(self) -> bool:
        """A linter that nobody declared need not be installed."""
        return self.discovered and self.layer == "static"
