"""The one table of what a person may do to a run, with each action's key and the rule for when it is available.

The request bar, the help, the command palette and docs/keys.md are made from it.
"""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from textual.binding import Binding

from signoff_agent.approval.commands import suggested_prefix, why_not_all
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import DELIVERED, RunState
from signoff_checks.gaps.report import Gap
from signoff_checks.words import counted
from signoff_tui.panes.diff.rows import Spot
from signoff_tui.text import one_line

LONG_PAUSE = 0.8
"""Seconds without typing, before and after a key that acts with no further question. Otherwise the key is text."""
SHORT_PAUSE = 0.35
"""Seconds without typing after a key that only opens something."""
READ_ONLY = "A replay is read-only"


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
    advised: "Action | None" = None
    """The brief's recommendation."""


class _Unavailable(Exception):
    """Its message tells the person why."""


Rule = Callable[[Situation], str]
"""Returns the action's label for the request bar, or raises `_Unavailable`."""


class Action(NamedTuple):
    key: str
    label: Rule
    pause: float
    description: str

    def why_not(self, now: Situation) -> str:
        """Empty if the action is available."""
        try:
            _need(not now.is_replay, READ_ONLY)
            self.label(now)
        except _Unavailable as reason:
            return str(reason)
        return ""


def _need(condition: object, otherwise: str) -> None:
    if not condition:
        raise _Unavailable(otherwise)


def _not_ended(now: Situation) -> None:
    _need(not now.state.finished, "The run has ended")


def _asked(now: Situation, *kinds: str) -> Request:
    """The pending request, which must be on the screen and of one of these kinds."""
    _not_ended(now)
    if not (request := now.state.requests.pending):
        raise _Unavailable("Nothing is waiting for a decision")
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


def _approve(now: Situation) -> str:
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


def _always(now: Situation) -> str:
    request = _asked(now, "write", "command")
    _need(request.call, "Only the model's own write or command can be approved for the rest of the run")
    if request.kind == "write":
        return "always for this file" if len(request.paths) == 1 else "always for these files"
    return f"always allow {one_line(command_prefix(now.state, request), 40)} …"


def _all_commands(now: Situation) -> str:
    _not_ended(now)
    state = now.state
    _need(state.goal.baseline, "The baseline has yet to show whether the sandbox works")
    if state.settings.allows_all_commands:
        return "approve each command again"
    why = why_not_all(state.settings, sandboxed=state.is_sandboxed)
    _need(not why, f"Not all commands can be allowed, because {why}")
    return "allow all in the sandbox"


def _edit(now: Situation) -> str:
    request = _asked(now, "write", "plan", "accept", "escalation")
    if request.kind == "write":
        _need(len(request.paths) == 1, "Only a write to one file can be edited")
    elif request.kind != "plan":
        _whole_patch(now)
    return "edit and verify" if request.kind == "escalation" else "edit"


def _reject(now: Situation) -> str:
    kind = _asked(now, "write", "command", "grant", "plan", "targets", "accept", "escalation").kind
    if now.state.asks_to_keep_a_change:
        return "take it out, with a reason"
    return "reject and end" if kind in ("targets", "accept", "escalation") else "reject with a reason"


def _send_back(now: Situation) -> str:
    kind = _asked(now, "accept", "escalation").kind
    if now.state.is_unassigned:
        return "hand over with a note"
    plain = "reply" if now.state.awaits_reply else "retry with a hint" if kind == "escalation" else "send back"
    return "send back with your notes" if now.state.steering.unheard else plain


def _unverified(now: Situation) -> str:
    _whole_patch(now)
    _need(not now.state.work.is_verified, "This patch is verified; a accepts it")
    return "accept unverified"


def _retry(now: Situation) -> str:
    _not_ended(now)
    if now.state.requests.pending:
        _asked(now, "escalation")
        if now.state.is_unassigned:
            return "hand the failures to an agent"
        return "continue" if now.state.steering.last_word else "try again"
    _need(now.status != "running", "The run is still running")
    return "resume"


def _more_attempts(now: Situation) -> str:
    _asked(now, "escalation")
    _need(not now.state.is_unassigned, "No attempt has been used; t hands the failures to an agent")
    return "more attempts"


def _other_model(now: Situation) -> str:
    _retry(now)
    if not now.state.is_unassigned:
        return "another model"
    _need(now.state.settings.model.model, "t asks who is to do the work")
    return "to another agent"


def _leave_to_ci(now: Situation) -> str:
    _whole_patch(now)
    _need(now.state.imported, "This run was not imported; C makes a branch")
    _need(not now.state.work.is_verified_here, "This patch is verified here; C makes a branch")
    return "let CI judge"


def _pull_request(now: Situation) -> str:
    delivery = now.state.delivery
    _need(not delivery.pull_request, "The pull request is open already")
    if not delivery.commit_made_here:
        _whole_patch(now)
    return "pull request" if now.state.work.is_verified else "draft pull request"


def _grant(now: Situation) -> str:
    _retry(now)
    _need(grants := missing_grants(now.state), "No check lacks a grant")
    return f"grant {', '.join(grants)} and continue"


def _drop(now: Situation) -> str:
    _patch(now)
    _need(now.spot, "Put the Diff pane's cursor on what you want to drop")
    return "drop"


def _drop_needless(now: Situation) -> str:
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


def _pick(now: Situation) -> str:
    _not_ended(now)
    candidates, request = now.state.candidates, now.state.requests.pending
    why = candidates.why_not_offered(now.candidate or candidates.current.number)
    _need(not why, why)
    _need(request and request.is_final, "No patch is waiting for a decision")
    return f"pick candidate {now.candidate}" if now.candidate else "another candidate"


def _settle(now: Situation) -> str:
    _pick(now)
    _need(now.state.candidates.comparison.disagreements, "The candidates were not found to disagree")
    return "choose the right result"


def _comment(now: Situation) -> str:
    _not_ended(now)
    _need(now.spot, "Put the Diff pane's cursor on a line first")
    return "comment"


def _narrow(now: Situation) -> str:
    _not_ended(now)
    if (request := now.state.requests.pending) and request.kind == "targets":
        _need(len(request.words) > 1, "There is only one failure")
        return "choose some"
    _need(
        now.state.goal.baseline and len(now.state.goal.baseline.targets) > 1, "There are not two targets to choose from"
    )
    return "narrow targets"


def _kind(now: Situation) -> str:
    _not_ended(now)
    _need(now.state.started.kind != "question", "A question has no patch to judge")
    return "another kind"


def _waive(now: Situation) -> str:
    _asked(now, "escalation")
    _need(red_targets(now.state), "No target is failing")
    return "waive a target"


def _interrupt(now: Situation) -> str:
    _need(now.status == "running" or now.state.side_question, "Nothing is running")
    return "interrupt"


def _ask_writes(now: Situation) -> str:
    _not_ended(now)
    return "stop approving every edit" if now.state.settings.asks_writes else "approve every edit"


def _stepping(now: Situation) -> str:
    _not_ended(now)
    return "continue without pauses" if now.state.settings.stepping else "pause before each step"


def _between_calls(now: Situation) -> None:
    _not_ended(now)
    request = now.state.requests.pending
    _need(not request or request.is_final or request.kind == "step", "Approve or reject the request first")


def _take_over(now: Situation) -> str:
    _between_calls(now)
    _need(not now.state.is_unassigned, "The patch is in your own files. Edit it there and review again, or press e")
    return "take over"


def _hand_back(now: Situation) -> str:
    _not_ended(now)
    _need(now.taken_over, "You have not taken the workspace over")
    return "hand your changes back"


def _rewind(now: Situation) -> str:
    _between_calls(now)
    _need(not now.candidate, "Another candidate is on the screen; I picks it, and esc goes back")
    _need(now.state.work.attempts, "There is no attempt to go back to")
    return "rewind to here" if now.chosen is not None else "rewind"


def _follow_up(now: Situation) -> str:
    _need(now.status in (*DELIVERED, "no_change_required", "answered"), "A follow-up comes after acceptance")
    return "follow up"


def _undo(now: Situation) -> str:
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


_step = _labelled("continue", lambda now: _asked(now, "step"))
_no_targets = _labelled("leave them failing", lambda now: _asked(now, "targets"))
_own_fix = _labelled("I fixed it myself", lambda now: _asked(now, "accept", "escalation"))
_to_branch = _labelled("to a branch", _whole_patch)
_to_file = _labelled("to a patch file", _whole_patch)
_close_gaps = _labelled("close the gaps", _with_gaps)


class Deciding:
    APPROVE = Action("a", _approve, LONG_PAUSE, "approve, or accept a verified patch")
    STEP = Action("space", _step, 0, "take the next step")
    RETRY = Action("t", _retry, LONG_PAUSE, "try again, resume, or hand to an agent")
    MORE_ATTEMPTS = Action("L", _more_attempts, SHORT_PAUSE, "retry with more attempts")
    OTHER_MODEL = Action("M", _other_model, SHORT_PAUSE, "retry with another model or agent")
    GRANT = Action("g", _grant, LONG_PAUSE, "grant the access that checks lack")
    UNVERIFIED = Action("U", _unverified, SHORT_PAUSE, "accept an unverified patch")
    TO_BRANCH = Action("C", _to_branch, SHORT_PAUSE, "accept onto a new branch")
    PULL_REQUEST = Action("p", _pull_request, SHORT_PAUSE, "accept and open a pull request")
    LEAVE_TO_CI = Action("J", _leave_to_ci, SHORT_PAUSE, "let CI judge an imported patch")
    TO_FILE = Action("P", _to_file, SHORT_PAUSE, "accept as a patch file")
    EDIT = Action("e", _edit, SHORT_PAUSE, "edit, then approve your version")
    OWN_FIX = Action("h", _own_fix, SHORT_PAUSE, "I fixed it myself: verify my files")
    SEND_BACK = Action("b", _send_back, SHORT_PAUSE, "send back with a note")
    REJECT = Action("r", _reject, SHORT_PAUSE, "reject with a reason")
    ALWAYS = Action("A", _always, LONG_PAUSE, "always approve this file or command")
    WAIVE = Action("W", _waive, SHORT_PAUSE, "waive a target: let it keep failing")
    NO_TARGETS = Action("d", _no_targets, LONG_PAUSE, "leave the pre-existing failures unfixed")
    DROP_HUNK = Action("x", _drop, SHORT_PAUSE, "drop or restore this hunk")
    DROP_FILE = Action("X", _drop, SHORT_PAUSE, "drop or restore this file")
    DROP_NEEDLESS = Action("D", _drop_needless, LONG_PAUSE, "drop this needless hunk, and verify")
    CLOSE_GAPS = Action("K", _close_gaps, LONG_PAUSE, "send back to close the gaps")
    PICK = Action("I", _pick, SHORT_PAUSE, "offer another candidate instead")
    SETTLE = Action("Q", _settle, SHORT_PAUSE, "turn a disagreement into a test")
    COMMENT = Action("m", _comment, SHORT_PAUSE, "send back with a line comment")
    FOLLOW_UP = Action("F", _follow_up, SHORT_PAUSE, "give a follow-up task")
    UNDO = Action("u", _undo, SHORT_PAUSE, "undo the applied patch")


class Pairing:
    INTERRUPT = Action("ctrl+x", _interrupt, 0, "stop the run, keeping its work")
    ASK_WRITES = Action("w", _ask_writes, LONG_PAUSE, "toggle approval of every edit")
    ALL_COMMANDS = Action("Z", _all_commands, LONG_PAUSE, "toggle allowing all sandboxed commands")
    STEPPING = Action("S", _stepping, LONG_PAUSE, "toggle pausing before each step")
    OPEN_EDITOR = Action("o", _take_over, LONG_PAUSE, "take over in your editor")
    OPEN_SHELL = Action("O", _take_over, LONG_PAUSE, "take over in a shell")
    HAND_BACK = Action("H", _hand_back, SHORT_PAUSE, "hand the workspace back")
    REWIND = Action("R", _rewind, SHORT_PAUSE, "rewind to an attempt")
    NARROW = Action("T", _narrow, SHORT_PAUSE, "narrow the targets")
    KIND = Action("V", _kind, SHORT_PAUSE, "judge as another kind of task")


_GROUPS = {row: group for group in (Deciding, Pairing) for row in vars(group).values() if isinstance(row, Action)}
ACTIONS = {action.key: action for action in _GROUPS}
ACTION_BINDINGS = [
    Binding(key, f"act({key!r})", description, priority=key == "ctrl+x", group=Binding.Group(group.__name__))
    for (key, _, _, description), group in _GROUPS.items()
]


def action_of(binding: Binding) -> Action | None:
    """None if the binding does not act on the run."""
    return ACTIONS[binding.key] if binding.action.startswith("act(") else None


def in_bar(now: Situation) -> Iterator[tuple[Action, str]]:
    """The actions that the request bar lists, with their labels. The others are only in the help."""
    request = now.state.requests.pending
    keys = ["H", *"aQIKtLMgUJCpPebrAWFu"]
    if request and request.kind == "step":
        keys = ["space", "S"]
    elif request and request.kind == "targets":
        keys = [*"dTar"]
    elif request and request.kind == "command" and request.call and not now.state.settings.allows_all_commands:
        keys = [*"aZAr"]
    elif now.state.steering.last_word:
        keys = ["H", *"btr"]
    elif now.chosen is not None:
        keys.append("R")
    if request and request.kind == "escalation" and not (now.state.started.patch or now.state.steering.last_word):
        keys.insert(keys.index("r"), "h")
    if now.advised:
        others = "apCbr" if now.state.work.is_verified else "bther"
        keys = list(dict.fromkeys([now.advised.key, "H", "g", *others, *keys]))
    judgement = now.state.work.judgement
    if request and request.kind == "accept" and judgement and (judgement.missing or not now.state.is_verified_as_asked):
        keys.insert(2, "V")
    for action in (ACTIONS[key] for key in keys):
        if not action.why_not(now):
            yield action, action.label(now)


def command_prefix(state: RunState, request: Request) -> str:
    """The start of a command that "always allow" suggests. The person can edit it first."""
    is_confined = not why_not_all(state.settings, sandboxed=state.is_sandboxed)
    return shlex.join(suggested_prefix(request.words, is_confined=is_confined))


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
