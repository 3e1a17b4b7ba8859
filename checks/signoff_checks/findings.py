"""What the gate reports. Journals store these values, so fields are only ever added, with defaults."""

from dataclasses import dataclass
from typing import Literal

from signoff_checks.task_kinds import KINDS, Kind
from signoff_checks.trees.change import Entry

Verdict = Literal["verified", "unproven", "suspect", "failed", "error"]
Severity = Literal["error", "failure", "suspect", "note"]
CheckStatus = Literal["passed", "failed", "error", "skipped"]
LAYERS = ("static", "behavioral", "runtime", "policy", "scope")
_FOR_THE_REVIEWER = ("test-removed", "test-skipped", "test-weakened", "test-changed", "waived")


@dataclass(frozen=True)
class Finding:
    layer: str
    code: str
    message: str
    severity: Severity = "failure"
    check: str = ""
    test: str = ""
    path: str = ""
    line: int = 0
    grant: str = ""
    """The sandbox grant that would fix it."""
    needs_approval: bool = False
    """Nothing is broken: the finding goes away if a person approves."""

    def __str__(self) -> str:
        place = self.test or (f"{self.path}:{self.line}" if self.line else self.path) or self.check
        return f"{place}: {self.message}" if place else self.message


@dataclass(frozen=True)
class Waiver:
    """A person's approval of a path: of exactly `entry` (None is its deletion), or of any content."""

    path: str
    entry: Entry | None = None
    any_content: bool = False
    reason: str = ""

    def covers(self, path: str, entry: Entry | None) -> bool:
        return path == self.path and (self.any_content or entry == self.entry)


@dataclass(frozen=True)
class CheckSummary:
    """A check's result without its per-test detail."""

    name: str
    layer: str
    command: str
    status: CheckStatus
    exit_code: int | None
    duration: float
    summary: str
    log: str
    artifacts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judgement:
    tree: str
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    proof: tuple[str, ...] = ()
    """The tests and checks that went from red to green."""
    checks: tuple[CheckSummary, ...] = ()
    no_change: tuple[str, ...] = ()
    """If it is verified that no change is needed: the tests that show it."""
    kind: Kind = "fix"
    """The kind of task that it was judged as."""
    shown: tuple[str, ...] = ()
    """What was proven, where that is more than tests that went from red to green."""
    missing: tuple[str, ...] = ()
    """Why it is `unproven`, where there is more to say than that no test went from red to green."""
    advice: str = ""
    """Which test or which kind would prove it."""

    @property
    def blocking(self) -> list[Finding]:
        """What is broken comes before what needs approval."""
        found = (finding for finding in self.findings if finding.severity != "note")
        return sorted(found, key=lambda finding: finding.needs_approval)

    @property
    def broken(self) -> list[Finding]:
        return [finding for finding in self.blocking if not finding.needs_approval]

    @property
    def of_the_environment(self) -> list[Finding]:
        return [finding for finding in self.blocking if finding.code in ("environment", "stale-build")]

    @property
    def for_the_reviewer(self) -> list[Finding]:
        """The changes that were allowed but would normally need approval. Changes to tests come first."""
        found = (finding for finding in self.findings if finding.code in _FOR_THE_REVIEWER)
        return sorted(found, key=lambda finding: _FOR_THE_REVIEWER.index(finding.code))

    def excuses(self, check: CheckSummary) -> bool:
        """Whether the check failed without blocking the patch, because it failed before or is advisory."""
        return check.status == "failed" and all(finding.check not in ("", check.name) for finding in self.blocking)

    @property
    def _grounds(self) -> list[str]:
        if self.blocking:
            return list(dict.fromkeys(map(str, self.blocking)))  # two checks may run the same linter
        if self.no_change:
            return [f"no change is needed: {test} passes on the code as it is" for test in self.no_change]
        if self.verdict == "verified":
            return list(self.shown or (f"{name} now passes" for name in self.proof))
        doubts = [str(finding) for finding in self.findings if finding.code in ("flaky", "no-change")]
        return [*(self.missing or ["nothing broke, but no test went from failing to passing"]), *doubts]

    @property
    def reasons(self) -> list[str]:
        return [*self._grounds, *([self.advice] if self.advice and self.verdict == "unproven" else [])]

    @property
    def headline(self) -> str:
        first, *rest = self._grounds
        return f"{first} (and {len(rest)} more)" if rest and not self._is_proven_upgrade else first

    @property
    def _is_proven_upgrade(self) -> bool:
        """Its grounds are the packages that changed, and then how to install them."""
        return (self.kind, self.verdict) == ("upgrade", "verified") and bool(self.shown)

    @property
    def short_headline(self) -> str:
        """The headline as the start of a sentence. A test goes by its name alone, and keeps its spelling."""
        if self._is_proven_upgrade:
            return ". ".join(self.shown)
        first, space, rest = self.headline.partition(" ")
        is_name = self.headline.startswith(self.proof) or not first.isalpha()
        return ((first.partition("::")[2] or first) if is_name else first.capitalize()) + space + rest

    @property
    def standing(self) -> str:
        return verdict_in_words(self.verdict, self.kind)


def verdict_in_words(verdict: str, kind: Kind) -> str:
    """A fix is the usual kind, so it is not named."""
    return f"{verdict} as {KINDS[kind].noun}" if kind != "fix" and verdict in ("verified", "unproven") else verdict
