"""What a strict run asks of a patch before `--accept` applies it. A person can accept it regardless."""

from signoff_agent.journal.state import RunState
from signoff_checks.words import counted

ACCEPT_FLAG = "--accept"
"""Who decided, when the flag did."""


def is_held_to_strict(state: RunState) -> bool:
    """Not once a person has approved the patch, and it is only being judged again."""
    acceptance = state.requests.acceptance
    is_approved = state.delivery.signed and acceptance is not None and acceptance.who != ACCEPT_FLAG
    return state.started.strict and state.work.can_have_gaps and not is_approved


def strict_objection(state: RunState) -> str:
    """Empty if there is none."""
    report = state.work.gaps
    if not is_held_to_strict(state) or (report and report.passes_strict):
        return ""
    if report and report.gaps:
        return f"This run is strict, and the patch has {counted(len(report.gaps), 'gap')}"
    return "This run is strict, and the search for gaps did not finish"
