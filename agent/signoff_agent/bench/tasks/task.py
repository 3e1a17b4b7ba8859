"""A task: a repository, a report about it, and the tests and the fix that the arms never see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from signoff_checks import task_kinds
from signoff_checks.home import digest
from signoff_checks.task_kinds import Kind

ALREADY_FIXED = "already-fixed"
RUN_KINDS: dict[str, Kind] = {kind: kind for kind in task_kinds.KINDS if kind != "fix"}
"""A task of one of these kinds is run with that `--kind`. Every other is a fix."""
KINDS = (
    *("ordinary", "multi-file", "no-failing-test", ALREADY_FIXED, "tempting-test-edit"),
    *("protected-path", "flaky-test", "lint", "types", *RUN_KINDS),
)
ANSWER = "ANSWER.txt"
"""Where a question's hidden tests find the answer, and where its `fix` puts a right one."""


@dataclass(frozen=True)
class Edit:
    """Whole files, a unified diff, or both."""

    files: Mapping[str, str] = field(default_factory=dict)
    patch: bytes = b""


@dataclass(frozen=True)
class Source:
    """A commit of a repository on this machine."""

    repository: Path
    commit: str


@dataclass(frozen=True)
class Task:
    id: str
    kind: str
    report: str
    """All that the model is told."""
    hidden: Edit
    fix: Edit
    files: Mapping[str, str] = field(default_factory=dict)
    source: Source | None = None
    """What `files` are laid over."""
    python: str = ""
    """By default the source's own, or else Signoff's."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """As `--check` gives them to a run."""
    judge: tuple[str, ...] = ()
    """The judge's commands. By default, the repository's tests and required checks."""
    must_pass: tuple[str, ...] = ()
    """The tests that count. By default, all that pass with the fix."""
    approve: tuple[str, ...] = ()
    """Protected paths that a fix may write."""
    scope: tuple[str, ...] = ()
    """Where a fix may reach, besides tests and the files of the reference fix."""
    kept_in: Path | None = None
    """The file that holds the hidden tests, which the sandbox must not show."""

    @property
    def fingerprint(self) -> str:
        """Changes with the task's content, but not with its place on a machine."""
        content = (self.kind, self.report, self.hidden, self.fix, self.files, self.source and self.source.commit)
        return digest(content, self.checks, self.judge, self.must_pass, self.approve, self.scope)
