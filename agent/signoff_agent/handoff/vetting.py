"""Reads an export's manifest and journal, and refuses what no honest Signoff would have written."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from signoff_agent.approval.asking import next_id
from signoff_agent.handoff.archive import JOURNAL, LOGS, MANIFEST, Archive, Manifest, Unusable, is_plain_path
from signoff_agent.journal import events as e
from signoff_agent.journal.rewrite import FILE_FIELDS, TREE_FIELDS, strings
from signoff_agent.journal.state import RunState
from signoff_agent.proposers.builtin.tools.admission import arguments_of
from signoff_agent.proposers.builtin.tools.schemas import Command
from signoff_agent.supervisor.entry import entry
from signoff_checks.errors import UsageError
from signoff_checks.limits import MOST_CANDIDATES
from signoff_checks.trees.change import Change

_LATEST = 2**33
_Rows = list[tuple[Annotated[float, msgspec.Meta(ge=0, le=_LATEST)], str, dict[str, Any]]]
_NEWER = "That export holds a run of a newer Signoff. Upgrade to import it."


def read_manifest(archive: Archive) -> Manifest:
    try:
        manifest = msgspec.convert(archive.json(MANIFEST), Manifest)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unusable(f"its manifest is malformed ({error})") from None
    if manifest.journal_format > e.FORMAT:
        raise UsageError(_NEWER)
    return manifest


def read_journal(archive: Archive, manifest: Manifest) -> list[e.Event]:
    try:
        rows = msgspec.convert(archive.json(JOURNAL), _Rows)
        if any(kind not in e.BODIES for _, kind, _ in rows):
            raise UsageError(_NEWER)
        events = [e.Event(n, at, msgspec.convert(body, e.BODIES[kind])) for n, (at, kind, body) in enumerate(rows, 1)]
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Unusable(f"its journal is malformed ({error})") from None
    if not set(strings(events, TREE_FIELDS)) <= manifest.trees.keys():
        raise Unusable("its journal names a snapshot that it does not hold")
    for name in (*strings(events, FILE_FIELDS), *archive.names(LOGS)):
        if not (re.fullmatch(rf"{LOGS}/\d+/[^/]+", name) and is_plain_path(name)):
            raise Unusable(f"it names the file {name!r}, which is outside it")
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", commit) for commit in strings(events, ["head", "commit"])):
        raise Unusable("its commit is no commit id")
    return events


def replayed(run: str, events: Sequence[e.Event]) -> RunState:
    try:
        state = RunState.begin(run, events[0])
        for event in events[1:]:
            if not _is_in_turn(state, event.body):
                raise Unusable(f"event {event.seq} of its journal is out of turn")
            state.fold(event)
        entry(state)
        is_honest = _asks_what_it_would_do(state)
    except Unusable:
        raise
    except Exception as error:  # events in a false order can break the fold in any way
        raise Unusable(f"its journal makes no sense ({type(error).__name__})") from None
    if not is_honest:
        raise Unusable("its open request shows one thing, and approving it would do another")
    return state


def _is_in_turn(state: RunState, body: e.Body) -> bool:
    """Above all, no answer may lie in wait for a request that is yet to be made here."""
    match body:
        case e.RunStarted():
            return False
        case e.CallAnswered(call):
            turn = (turn.started.call for turn in state.turns.all[-1:])
            return call in (*turn, *(open_call.id for open_call in state.conversation.open_calls))
        case e.PersonAsked(request):
            return request.id == next_id(state, request.kind) and all((request.change.before, request.change.after))
        case e.PersonDecided(decision):
            return (
                state.requests.pending is not None
                and decision.request == state.requests.pending.id
                and 0 <= decision.at <= _LATEST
            )
        case e.CandidatesPlanned():
            return state.candidates.are_unplanned and len(state.settings.models.candidates) <= MOST_CANDIDATES
        case e.CandidateBegan(number, shares):
            return 1 <= shares <= number <= len(state.candidates.all)
        case e.CandidatesCompared(comparison):
            return all(map(state.candidates.behind, comparison.disagreements))
        case e.PatchReplaced(base, tree):
            return bool(base and tree)
        case e.WorkspaceRestored(tree) | e.ChangeProposed(tree=tree):
            return bool(tree)
    return True


def _asks_what_it_would_do(state: RunState) -> bool:
    if not (request := state.requests.open):
        return bool(state.work.base)
    if request.is_final:
        return request.change == state.work.change
    if request.kind == "write" and not request.call:  # the offer of a revert
        return request.change.before == state.work.base
    if request.kind == "write":
        return state.work.proposal is not None and request.change == Change(state.work.tree, state.work.proposal.tree)
    if state.turns.running and state.turns.running.waiting == request and not state.conversation.open_calls:
        return True  # an outside agent's, which is allowed exactly the words that are shown
    if request.kind == "command" and request.call:
        call = state.conversation.open_calls[0]
        asked = arguments_of(call, state)
        return call.id == request.call and isinstance(asked, Command) and asked.command_line.argv == request.words
    return True
