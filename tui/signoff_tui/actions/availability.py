"""When each action is available, and what the request bar calls it then."""

from collections.abc import Callable
from dataclasses import dataclass

from signoff_agent.approval.commands import always_prefix, why_not_all
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import DELIVERED, RunState
from signoff_checks.gaps.report import Gap
from signoff_checks.words import counted
from signoff_tui.panes.diff.rows import Spot
from signoff_tui.text import one_line


@dataclass(frozen=True)
class Situation:
    """The run, and what the screen shows of it."""

    state: RunState
    status: str
    chosen: int | None = None
    """The attempt that is being looked at."""
    candidate: int | None = None
    """The number of the candidate that is being looked at, if it is not the current one."""
    shows_request: bool = True
    """The diff on the screen is the one that a decision would be about."""
    spot: Spot | None = None
    dropped: int = 0
    """How many hunks and files the person has marked to drop."""
    taken_over: bool = False
    is_replay: bool = False
    advised: str = ""
    """The key of the action that the brief recommends."""


class Unavailable(Exception):
    """Its message tells the person why."""


Rule = Callable[[Situation], str]
"""Returns the action's label for the request bar, or raises `Unavailable`."""


def _need(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unavailable(otherwise)


def _not_ended(now: Situation) -> None:
    _need(not now.state.finished, "The run has ended")


def _asked(now: Situation, *kinds: str) -> Request:
    """The pending request, which must be on the screen and of one of these kinds."""
    _not_ended(now)
    if not (request := now.state.requests.pending):
        raise Unavailable("Nothing is waiting for a decision")
    _need(not kinds or request.kind in kinds, f"That key does not answer this {request.kind} request")
    _need(now.shows_request, "Another diff is on the screen; esc goes back to the request")
    return request


def _patch(now: Situation) -> None:
    _asked(now, "accept", "escalation")
    _need(not now.state.work.needs_no_change, "No change is needed, so there is no patch")
    _need(now.state.work.base != now.state.work.tree, "The run has changed nothing")


def _whole_patch(now: Situation) -> None:
    _patch(now)
    _need(not now.dropped, "The dropped parts have to be verified first; a does that, and esc keeps them")


def approve(now: Situation) -> str:
    if (kind := _asked(now).kind) not in ("accept", "escalation"):
        if now.state.asks_to_keep_a_change:
            return "keep this change"
        return {"step": "continue", "targets": "fix all of them"}.get(kind, "approve")
    if now.dropped:
        return f"drop {counted(now.dropped, 'part')} and verify the rest"
    if now.state.work.needs_no_change:
        return "accept that no change is needed"
    _patch(now)
    _need(now.state.work.is_verified, "This patch is not verified; U accepts it anyway, with a reason")
    if on_disk := now.state.work.on_disk:
        return "sign off" if on_disk == now.state.work.tree else "sign off, and change your files to match"
    return "accept and apply" if now.state.work.is_verified_here else "verify here and apply"


def always(now: Situation) -> str:
    request = _asked(now, "write", "command")
    _need(request.call, "Only the model's own write or command can be approved for the rest of the run")
    if request.kind == "write":
        return "always for this file" if len(request.paths) == 1 else "always for these files"
    return f"always allow {one_line(always_prefix(now.state, request), 40)} …"


def all_commands(now: Situation) -> str:
    _not_ended(now)
    state = now.state
    _need(state.goal.baseline, "The baseline has yet to show whether the sandbox works")
    if state.settings.allows_all_commands:
        return "approve each command again"
    why = why_not_all(state.settings, sandboxed=state.is_sandboxed)
    _need(not why, f"Not all commands can be allowed, because {why}")
    return "allow all in the sandbox"


def edit(now: Situation) -> str:
    request = _asked(now, "write", "plan", "accept", "escalation")
    if request.kind == "write":
        _need(len(request.paths) == 1, "Only a write to one file can be edited")
    elif request.kind != "plan":
        _whole_patch(now)
    return "edit and verify" if request.kind == "escalation" else "edit"


def reject(now: Situation) -> str:
    kind = _asked(now, "write", "command", "grant", "plan", "targets", "accept", "escalation").kind
    if now.state.asks_to_keep_a_change:
        return "take it out, with a reason"
    return "reject and end" if kind in ("targets", "accept", "escalation") else "reject with a reason"


def send_back(now: Situation) -> str:
    kind = _asked(now, "accept", "escalation").kind
    if now.state.is_unassigned:
        return "hand over with a note"
    plain = "reply" if now.state.awaits_reply else "retry with a hint" if kind == "escalation" else "send back"
    return "send back with your notes" if now.state.steering.unheard else plain


def unverified(now: Situation) -> str:
    _whole_patch(now)
    _need(not now.state.work.is_verified, "This patch is verified; a accepts it")
    return "accept unverified"


def retry(now: Situation) -> str:
    _not_ended(now)
    if now.state.requests.pending:
        _asked(now, "escalation")
        if now.state.is_unassigned:
            return "hand the failures to an agent"
        return "continue" if now.state.steering.last_word else "try again"
    _need(now.status != "running", "The run is still running")
    return "resume"


def more_attempts(now: Situation) -> str:
    _asked(now, "escalation")
    _need(not now.state.is_unassigned, "No attempt has been used; t hands the failures to an agent")
    return "more attempts"


def other_model(now: Situation) -> str:
    retry(now)
    if not now.state.is_unassigned:
        return "another model"
    _need(now.state.settings.model.model, "t asks who is to do the work")
    return "to another agent"


def leave_to_ci(now: Situation) -> str:
    _whole_patch(now)
    _need(now.state.imported, "This run was not imported; C makes a branch")
    _need(not now.state.work.is_verified_here, "This patch is verified here; C makes a branch")
    return "let CI judge"


def pull_request(now: Situation) -> str:
    delivery = now.state.delivery
    _need(not delivery.pull_request, "The pull request is open already")
    if not delivery.commit_made_here:
        _whole_patch(now)
    return "pull request" if now.state.work.is_verified else "draft pull request"


def grant(now: Situation) -> str:
    retry(now)
    _need(grants := missing_grants(now.state), "No check lacks a grant")
    return f"grant {', '.join(grants)} and continue"


def drop(now: Situation) -> str:
    _patch(now)
    _need(now.spot, "Put the Diff pane's cursor on what you want to drop")
    return "drop"


def drop_needless(now: Situation) -> str:
    _with_gaps(now)
    _need(not now.state.work.is_from_elsewhere, "These gaps were found elsewhere; x drops any hunk")
    mark = now.spot and now.spot.mark
    is_needless = isinstance(mark, Gap) and mark.kind == "not_needed"
    _need(is_needless, "Put the Diff pane's cursor on a hunk that is not needed; ! goes to the next gap")
    return "drop this hunk and verify the rest"


def _with_gaps(now: Situation) -> None:
    _whole_patch(now)
    report = now.state.work.gaps
    _need(report and report.gaps, "No gap has been found")


def pick(now: Situation) -> str:
    _not_ended(now)
    candidates, request = now.state.candidates, now.state.requests.pending
    why = candidates.why_not_offered(now.candidate or candidates.current.number)
    _need(not why, why)
    _need(request and request.is_final, "No patch is waiting for a decision")
    return f"pick candidate {now.candidate}" if now.candidate else "another candidate"


def settle(now: Situation) -> str:
    pick(now)
    _need(now.state.candidates.comparison.disagreements, "The candidates were not found to disagree")
    return "choose the right result"


def comment(now: Situation) -> str:
    _not_ended(now)
    _need(now.spot, "Put the Diff pane's cursor on a line first")
    return "comment"


def narrow(now: Situation) -> str:
    _not_ended(now)
    if (request := now.state.requests.pending) and request.kind == "targets":
        _need(len(request.words) > 1, "There is only one failure")
        return "choose some"
    baseline = now.state.goal.baseline
    _need(baseline and len(baseline.targets) > 1, "There are not two targets to choose from")
    return "narrow targets"


def other_kind(now: Situation) -> str:
    _not_ended(now)
    _need(now.state.started.kind != "question", "A question has no patch to judge")
    return "another kind"


def waive(now: Situation) -> str:
    _asked(now, "escalation")
    _need(red_targets(now.state), "No target is failing")
    return "waive a target"


def interrupt(now: Situation) -> str:
    _need(now.status == "running" or now.state.side_question, "Nothing is running")
    return "interrupt"


def ask_writes(now: Situation) -> str:
    _not_ended(now)
    return "stop approving every edit" if now.state.settings.asks_writes else "approve every edit"


def stepping(now: Situation) -> str:
    _not_ended(now)
    return "continue without pauses" if now.state.settings.stepping else "pause before each step"


def _between_calls(now: Situation) -> None:
    _not_ended(now)
    request = now.state.requests.pending
    _need(not request or request.is_final or request.kind == "step", "Approve or reject the request first")


def take_over(now: Situation) -> str:
    _between_calls(now)
    _need(not now.state.is_unassigned, "The patch is in your own files. Edit it there and review again, or press e")
    return "take over"


def hand_back(now: Situation) -> str:
    _not_ended(now)
    _need(now.taken_over, "You have not taken the workspace over")
    return "hand your changes back"


def rewind(now: Situation) -> str:
    _between_calls(now)
    _need(not now.candidate, "Another candidate is on the screen; I picks it, and esc goes back")
    _need(now.state.work.attempts, "There is no attempt to go back to")
    return "rewind to here" if now.chosen is not None else "rewind"


def follow_up(now: Situation) -> str:
    _need(now.status in (*DELIVERED, "no_change_required", "answered"), "A follow-up comes after acceptance")
    return "follow up"


def undo(now: Situation) -> str:
    delivered = now.state.delivery.delivered
    applied = now.status in DELIVERED and (not delivered or delivered.into == "tree")
    _need(applied, "No patch has been applied to the working tree")
    _need(now.state.work.on_disk != now.state.work.tree, "The run changed nothing in your working tree")
    _need(not now.state.delivery.undone, "The patch has been undone already")
    return "undo"


def _labelled(label: str, check: Callable[[Situation], object]) -> Rule:
    def rule(now: Situation) -> str:
        check(now)
        return label

    return rule


step = _labelled("continue", lambda now: _asked(now, "step"))
no_targets = _labelled("leave them failing", lambda now: _asked(now, "targets"))
own_fix = _labelled("I fixed it myself", lambda now: _asked(now, "accept", "escalation"))
to_branch = _labelled("to a branch", _whole_patch)
to_file = _labelled("to a patch file", _whole_patch)
close_gaps = _labelled("close the gaps", _with_gaps)


def missing_grants(state: RunState) -> tuple[str, ...]:
    findings = [
        *(state.goal.baseline.errors if state.goal.baseline else ()),
        *(state.work.judgement.findings if state.work.judgement else ()),
    ]
    return tuple(dict.fromkeys(f.grant for f in findings if f.grant and f.grant not in state.settings.grants))


def red_targets(state: RunState) -> list[str]:
    green = state.work.judgement.proof if state.work.judgement else ()
    failures = state.goal.baseline.targets if state.goal.baseline else ()
    return [target for target in failures if target in state.goal.targets and target not in green]
