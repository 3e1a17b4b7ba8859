"""Asks the team's database before a shared run is decided or resumed here, so that one machine does so."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from signoff_agent.journal.request import Decision
from signoff_agent.storage.link import Link, link_of, linked
from signoff_agent.storage.run import Run
from signoff_agent.team.database import Refused, Row, Unreachable, call
from signoff_checks.errors import SignoffError, UsageError


@contextmanager
def agreed(run: Run, decision: Decision, actions: Sequence[str], *, by_flag: bool) -> Iterator[Decision]:
    """The decision is to be recorded inside the block. It is then in the name of the database role."""
    if not link_of(run.folder):
        yield decision
        return
    with linked(run.folder) as link:
        is_private = link.is_ours and link.offered != decision.request  # nobody else can answer it
        granted: Row = {}
        if not (is_private and by_flag):
            with _unless_offline(can_do_without=is_private):
                granted = ask_to_decide(run.id, link, decision, actions)
        _take(link, granted)
        yield replace(decision, who=granted.get("who", decision.who), role=granted.get("role") or decision.role)


def ask_to_decide(run: str, link: Link, decision: Decision, actions: Sequence[str], orders: Row | None = None) -> Row:
    facts = (decision.request, decision.answer, decision.in_words, list(actions))
    return call("decide", run, *facts, link.copy, link.fence, orders, team=link.team)


def claim_to_resume(run: Run) -> None:
    """For a run that has stopped with no request."""
    if link_of(run.folder):
        with linked(run.folder) as link, _unless_offline(can_do_without=link.is_ours):
            _take(link, call("resume", run.id, link.copy, link.fence, None, team=link.team))


def note_refusal(run: Run, why: str) -> None:
    if link := link_of(run.folder):
        with suppress(SignoffError):
            call("note_refusal", run.id, why, team=link.team)


def _take(link: Link, granted: Row) -> None:
    link.fence, link.is_ours, link.elsewhere = granted.get("fence", link.fence), True, ""


@contextmanager
def _unless_offline(*, can_do_without: bool) -> Iterator[None]:
    try:
        yield
    except Refused:
        raise
    except (Unreachable, UsageError) as error:
        if not can_do_without:
            raise Unreachable(f"{error} Others can answer this run too, so nothing was done. Try again.") from None
