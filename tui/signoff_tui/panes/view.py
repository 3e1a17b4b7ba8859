"""What the panes show: the run as it is now, one of its attempts, or the difference between two."""

from dataclasses import replace
from typing import Literal, NamedTuple

from signoff_agent.journal.events import CheckStarted
from signoff_agent.journal.parts.attempt import Attempt, CheckRun
from signoff_agent.journal.state import RunState
from signoff_checks.findings import Finding, Judgement
from signoff_checks.gaps.report import GapReport
from signoff_checks.trees.change import Change
from signoff_tui.themes import VERDICT_COLOURS

Since = Literal["start", "previous"] | int | None
"""Where the diff begins. A number means that attempt's result, and None the default for the pending request."""
_MARKS = {"verified": "✓", "unproven": "?", "suspect": "?", "failed": "✗", "error": "!"}
VERDICTS = {verdict: (mark, f"bold {VERDICT_COLOURS[verdict]}") for verdict, mark in _MARKS.items()}


class Source(NamedTuple):
    """A place in a snapshot. Without a line, it is where `test` is defined."""

    tree: str
    path: str
    line: int = 0
    test: str = ""

    @staticmethod
    def of(finding: Finding, tree: str) -> "Source | None":
        path = finding.path or finding.test.partition("::")[0]
        return Source(tree, path, finding.line, finding.test) if path else None


class Annotation(NamedTuple):
    """Something that the gate or the reviewer says about a line of the diff."""

    path: str
    line: int
    source: str
    text: str
    style: str


class AgentOutput(NamedTuple):
    """What an outside agent prints, which is shown as a check's output is."""

    name: str
    command: str
    tree: str
    log: str


class View(NamedTuple):
    checks: list[CheckRun]
    tree: str
    """The snapshot that the checks ran on."""
    judgement: Judgement | None
    findings: tuple[Finding, ...]
    outdated: bool
    change: Change
    caption: str
    annotations: tuple[Annotation, ...]
    gaps: GapReport | None
    attempt: Attempt | None
    """The attempt that the person chose, or None for the present."""
    every_check: list[CheckStarted]
    durations: dict[str, float]
    """How long each check last took."""
    agent_output: AgentOutput | None
    """While an agent is at work, or has stopped with no claim."""

    @property
    def looks_back(self) -> bool:
        return self.attempt is not None


def severity_look(finding: Finding) -> tuple[str, str]:
    """Its mark and its colour."""
    return {"note": ("·", "$text-muted"), "suspect": ("?", "$warning")}.get(finding.severity, ("›", "$error"))


def view_of(state: RunState, chosen: int | None = None, since: Since = None) -> View:
    """`chosen` is an index into the attempts; None follows the run."""
    attempt = None if chosen is None else state.work.attempts[chosen]
    checks, judgement = (attempt.checks, _judgement(attempt)) if attempt else _present(state)
    tree = judgement.tree if judgement else checks[0].started.tree if checks else ""
    change, caption = _change(state, chosen, since)
    return View(
        checks,
        tree,
        judgement,
        judgement.findings if judgement else _baseline_findings(state, checks),
        bool(tree) and tree != state.work.tree,
        change,
        caption,
        _annotations(state, change),
        next((other.gaps for other in reversed(state.work.attempts) if other.change == change), None),
        attempt,
        [run.started for run in state.work.checks],
        {r.started.name: r.result.duration for r in state.work.checks if r.result and r.started.traits.is_whole},
        None if attempt else _agent_output(state),
    )


def _agent_output(state: RunState) -> AgentOutput | None:
    proposer, turns = state.settings.model, state.turns.all
    if not (proposer.agent and turns and state.work.due == "act"):
        return None
    return AgentOutput(proposer.model, proposer.agent.command, state.work.tree, turns[-1].started.log)


def _present(state: RunState) -> tuple[list[CheckRun], Judgement | None]:
    last = state.work.attempt or (state.work.attempts[-1] if state.work.attempts else None)
    # The model's own runs of checks and commands come after the last attempt's.
    judged = [run for attempt in state.work.attempts for run in attempt.checks[-1:]]
    checks = state.work.own_checks
    since = checks.index(judged[-1]) + 1 if judged else 0
    own = [run for run in checks[since:] if not run.started.traits.is_baseline]
    if last and (state.work.due not in ("act", "prove") or not own):
        baseline = [run for run in checks if run.started.traits.is_baseline]
        return last.checks or baseline, _judgement(last)
    runs = own or checks
    return [run for run in runs if run.started.tree == runs[-1].started.tree], None


def _change(state: RunState, chosen: int | None, since: Since) -> tuple[Change, str]:
    request = state.requests.pending
    if chosen is None and since is None and request and request.kind == "write":
        return request.change, "proposed"
    whole, name = (
        (state.work.change, "now")
        if chosen is None
        else (state.work.attempts[chosen].change, state.work.label_of(chosen))
    )
    if isinstance(since, int):
        return replace(whole, before=state.work.attempts[since].change.after), f"{state.work.label_of(since)} → {name}"
    if since == "previous":
        index = (
            chosen
            if chosen is not None
            else len(state.work.attempts) - (state.work.is_unchanged and not state.work.is_afresh)
        )
        before = state.work.attempts[index - 1].change.after if index > 0 else whole.before
        return replace(whole, before=before), "this attempt" if chosen is None else f"{name} alone"
    if chosen is None and state.work.needs_no_change and state.work.base != state.work.tree:
        return whole, "evidence, not applied"
    return whole, "since start" if chosen is None else f"{name}, since start"


def _judgement(attempt: Attempt) -> Judgement | None:
    return attempt.judged.judgement if attempt.judged else None


def _baseline_findings(state: RunState, checks: list[CheckRun]) -> tuple[Finding, ...]:
    if not state.goal.baseline or not all(run.started.traits.is_baseline for run in checks):
        return ()
    failed = [run.started for run in checks if run.result and run.result.status == "failed"]
    tests = next((check for check in failed if check.layer != "static"), None)
    red = [target for target in state.goal.targets if "::" in target]
    targets = (Finding(tests.layer, "target", "fails", check=tests.name, test=test) for test in red if tests)
    return (*state.goal.baseline.errors, *targets)


def _annotations(state: RunState, change: Change) -> tuple[Annotation, ...]:
    attempt = next((attempt for attempt in reversed(state.work.attempts) if attempt.change.after == change.after), None)
    if not attempt or not attempt.judged:
        return ()
    of_gate = (
        Annotation(f.path, f.line, f.check or f.layer, f.message, severity_look(f)[1])
        for f in attempt.judged.judgement.findings
        if f.line
    )
    reviewed = attempt.review.findings if attempt.review else ()
    return (*of_gate, *(Annotation(f.path, f.line, "review", f"“{f.message}”", "italic $accent") for f in reviewed))
