"""The phrases that the brief's screen and both documents share."""

from datetime import UTC, datetime

from signoff_agent.handoff.brief import Brief, Decided
from signoff_agent.handoff.failing import Failure
from signoff_agent.status_words import status_in_words
from signoff_checks.findings import CheckSummary
from signoff_checks.words import counted
from signoff_tui.record.gaps import gap_details, gap_headline
from signoff_tui.text import EXCUSED, MARKS, money

IMPORTED_COMMANDS = "These come from the imported run. Read them before you run them."
CLOSING_WORDS = "Closing words (a claim, not checked)"


def title(brief: Brief) -> str:
    return status_in_words(brief.status, undone=brief.undone).capitalize()


def moment(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC"


def facts(brief: Brief) -> dict[str, str]:
    spent = ", ".join([*brief.models, counted(brief.model_calls, "call"), money(brief.usage.cost_usd)])
    rows = {
        "Run": f"{brief.run}, {title(brief).lower()}",
        "Where": f"{brief.repository}/{brief.branch} {brief.commit[:12]}".strip() + f", {brief.environment}",
        "Commit": _commit(brief),
        "CI job": brief.provenance.job_url,
        "Started": moment(brief.started_at),
        "Model": spent if brief.models or brief.model_calls else "",  # a review may have had none
        "Checks": {True: "sandboxed", False: "not sandboxed", None: ""}[brief.sandboxed],
        "Imported": brief.imported_by and f"by {brief.imported_by}",
    }
    return {label: text for label, text in rows.items() if text}


def whereabouts(brief: Brief) -> dict[str, str]:
    """What the run started from, and whether this clone is there."""
    rows = {
        "Branch": " ".join(filter(None, [brief.branch, brief.commit[:7], _commit(brief)])),
        "CI job": brief.provenance.job_url,
        "Clone": brief.mismatch.words if brief.mismatch else "",
    }
    return {label: text for label, text in rows.items() if text}


def _commit(brief: Brief) -> str:
    made = brief.provenance
    return f"by {made.author}: {made.subject}" if made.author else ""


def ending(failure: Failure) -> str:
    code = "timed out" if failure.exit_code is None else f"exit code {failure.exit_code}"
    return f"{failure.summary.removesuffix(code).removesuffix(', ')}, {code}".removeprefix(", ")


def check_line(brief: Brief, check: CheckSummary) -> tuple[str, str]:
    """Its mark, and its words."""
    words = f"{check.name}: {check.summary}"
    return (EXCUSED, f"{words} (does not block)") if check.name in brief.excused else (MARKS[check.status], words)


def gaps(brief: Brief) -> tuple[str, ...]:
    """The headline, and then the details."""
    headline = gap_headline(brief.gaps, is_searching=brief.is_searching)
    return (headline, *(gap_details(brief.gaps) if brief.gaps else ())) if headline else ()


def decider(decision: Decided) -> str:
    who = f"{decision.who} as {decision.role}" if decision.role else decision.who
    return f"{who} (says the import)" if decision.is_imported else who


def decision(made: Decided) -> str:
    said = f"{made.request} ({made.kind}) {made.answer} by {decider(made)}, {moment(made.at)}, hash {made.digest}"
    return f"{said}: {made.why}" if made.why else said


def record_lists(brief: Brief) -> dict[str, tuple[str, ...]]:
    lists = {
        "Candidates": brief.candidates,
        "Disagreements": brief.disagreements,
        "Refused": brief.refusals,
        "Warnings": brief.warnings,
        "Exceptions": brief.waivers,
        "Steering": brief.steering,
    }
    return {heading: items for heading, items in lists.items() if items}
