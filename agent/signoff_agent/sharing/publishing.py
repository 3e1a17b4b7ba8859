"""Sends a shared run's state to the team."""

import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

import msgspec

from signoff_agent.approval.automatic import automatic
from signoff_agent.handoff.export import export_run
from signoff_agent.handoff.scrub import Scrubber
from signoff_agent.handoff.webhook import tell_team
from signoff_agent.stats.record import Record, record_of
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.link import Link, link_of, linked, settle
from signoff_agent.storage.run import Run
from signoff_agent.team.database import Refused, Row, Unreachable, call, query
from signoff_agent.team.listing import shared_run
from signoff_agent.team.repository import repository_name
from signoff_checks.errors import SignoffError
from signoff_checks.limits import EXPORT_BYTES
from signoff_checks.locks import lock

_LONGEST_TEXT = 4000


def require_right_to_share(environment: str, *, accepts: bool) -> None:
    """A server that is down does not hold the run up."""
    with suppress(Unreachable):
        call("permit", environment, ["resume", *["accept"] * accepts])


def share(run: Run) -> None:
    """From now on it is published whenever it comes to rest."""
    with linked(run.folder):
        pass


def keep_shared(run_id: str, *, is_at_work: bool = False) -> str:
    """Publishes what is new, if it is this copy's to publish. Gives the reason if that has to wait."""
    run = Run(run_id)
    try:
        publish(run, is_at_work=is_at_work)
    except (SignoffError, OSError) as error:
        with linked(run.folder) as link:
            link.trouble = str(error)
        return str(error)
    return ""


def publish(run: Run, *, queues: bool = False, is_at_work: bool = False) -> None:
    """`is_at_work` is for a run that is about to get a worker, or has one that has yet to take its lock."""
    with exchanging(run.folder):
        run.refresh()
        link, state = link_of(run.folder), run.state
        if not (link and link.is_ours and link.seq < state.seq):
            return
        # First, so that a request does not count as seen when the server is plainly down.
        team = query("SELECT id FROM signoff.team", team=link.team)[0]["id"]
        seq, facts, export = state.seq, _facts(run, is_at_work=is_at_work), _exported(run, whole=queues)
        with linked(run.folder) as link:
            run.refresh()
            if facts["request"] and facts["request"] in state.requests.decisions:
                return  # it is going on, and will be published when it next rests
            link.team, link.offered = team, facts["request"] or link.offered
        try:
            stored = call("publish", facts, export, link.copy, link.fence, queues, team=team, size=len(export))
        except Refused:
            if _is_lost(run.id, link):
                with linked(run.folder) as now:
                    now.is_ours &= now.fence != link.fence
            raise
        with linked(run.folder) as now:
            now.fence, now.version, now.seq, now.trouble = stored["fence"], stored["version"], seq, ""
    if stored["has_ended"]:
        who = decision.who if (decision := state.requests.acceptance) else "nobody"
        tell_team(run.id, facts, f"has ended: {status_in_words(facts['status'])}, by {who}")
    if facts["finished"]:
        settle(run.id)


def exchanging(folder: Path) -> IO[str]:
    """Held while a run is published or fetched, so that this machine does one at a time."""
    return lock(folder / "publishing.lock")


def masked(run: Run, text: str) -> str:
    """For text that reaches the database outside the export."""
    return storable(Scrubber(run, [run.state.work.base, run.state.work.tree]).words(text))


def _is_lost(run: str, link: Link) -> bool:
    """A run that was only refused, for want of a permission, can be published once that is given."""
    row = shared_run(run)
    return row["copy"] != link.copy if row else link.fence > 0


def _facts(run: Run, *, is_at_work: bool) -> Row:
    state, status = run.state, run.status()
    # A flag is about to answer it, or the run has yet to be carried on past it.
    request = None if automatic(state) else state.requests.pending
    is_running = (is_at_work and not state.at_rest) or (state.requests.pending and not request)
    record, scrubber = record_of(run.id, state.updated_at), Scrubber(run, [state.work.base, state.work.tree])
    task, reason = (text[:_LONGEST_TEXT] for text in scrubber.words((state.started.task, state.reason)))
    name = repository_name(Path(state.started.repository))
    return {
        "id": run.id,
        "repository": name,
        "environment": state.started.environment,
        "task": storable(task),
        "kind": state.goal.kind,
        "status": "running" if is_running else status,
        "reason": storable(reason),
        "verdict": state.work.judgement and state.work.judgement.verdict,
        "request": request and request.id,
        "needs": request and request.kind,
        "finished": state.finished,
        "cost_usd": state.spending.usage.cost_usd,
        "started_at": state.started_at,
        "record": record and _for_the_team(record, name, scrubber),
    }


def _for_the_team(record: Record, repository: str, scrubber: Scrubber) -> object:
    failures = tuple(replace(each, example=storable(scrubber.words(each.example))) for each in record.failures)
    return msgspec.json.decode(msgspec.json.encode(replace(record, repository=repository, failures=failures)))


def storable(text: str) -> str:
    """PostgreSQL's text holds no NUL, and only valid Unicode."""
    return text.replace("\0", "").encode(errors="replace").decode()


def _exported(run: Run, *, whole: bool) -> bytes:
    """A queued run takes all of its files along, as its commit may not have been pushed."""
    with tempfile.TemporaryDirectory(prefix="signoff-share-") as folder:
        export_run(run, file := Path(folder, "run.signoff"), whole=whole)
        if file.stat().st_size > EXPORT_BYTES:
            raise SignoffError(f"Run {run.id} is too large to share: its export is over {EXPORT_BYTES // 2**20} MB.")
        return file.read_bytes()
