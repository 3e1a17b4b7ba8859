"""Tells the user's chat channel that a run needs a person. The message is in Slack's form."""

import html
import json
import os
import threading
import urllib.request
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from signoff_agent.config.file import load_config
from signoff_agent.intake.provenance import job_url
from signoff_agent.journal.events import Noted
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.link import link_of
from signoff_agent.storage.run import Run

_SECONDS = 5
_LONGEST_TEXT = 300


def announce(run: Run) -> None:
    """At most once for each request. A failure is a warning that does not name the URL."""
    request = run.state.requests.pending
    if not request or request.kind == "step" or run.state.started.purpose != "work":
        return
    if (patch := run.state.started.patch) and patch.agent:  # its stop hook speaks to the person
        return
    if run.state.is_in_a_persons_hands:
        return
    told = run.folder / f"announced-{request.id}"
    if (url := _url()) and not told.exists():
        told.touch()
        if failure := _deliver(url, _message(run)):
            run.record([Noted(f"the webhook was not told of {request.id}: {failure}", warning=True)])


def tell_team(run: str, facts: Mapping[str, Any], news: str) -> None:
    """Of a shared run. `facts` are as the team's database has them, and so are masked already."""
    if url := _url():
        place = _plain(PurePosixPath(facts["repository"]).name)
        _deliver(
            url, _in_slack_s_form([f"Signoff run {run} in {place} {_plain(news)}", f"Task: {_plain(facts['task'])}"])
        )


def _url() -> str:
    return os.environ.get("SIGNOFF_WEBHOOK", "").strip() or load_config().webhook.strip()


def _in_slack_s_form(lines: list[str]) -> bytes:
    return json.dumps({"text": "\n".join(lines), "mrkdwn": False, "unfurl_links": False}).encode()


def _message(run: Run) -> bytes:
    from signoff_agent.handoff.scrub import Scrubber  # most runs have no webhook

    state, request = run.state, run.state.requests.pending
    assert request
    started = state.started
    facts = (f"{Path(started.repository).name}/{started.branch}", started.task, request.reason)
    place, task, reason = map(_plain, Scrubber(run, [state.work.base, state.work.tree]).words(facts))
    lines = [
        f"Signoff run {run.id} in {place}: {status_in_words(run.status())} (request {request.id})",
        f"Task: {task}",
        f"Why: {reason}",
        _where(run),
    ]
    return _in_slack_s_form(lines)


def _where(run: Run) -> str:
    """A CI machine is gone before anyone reads this, so its job's page is the place to start."""
    if (link := link_of(run.folder)) and link.version and not link.trouble:
        return f"signoff attach {run.id}"
    return _plain(job_url() or f"signoff attach {run.id}")


def _plain(text: str) -> str:
    """Slack reads <...> as links and mentions. Servers that imitate it also read a bare @channel as one."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    line = f"{line[:_LONGEST_TEXT]}…" if len(line) > _LONGEST_TEXT else line
    return html.escape(line, quote=False).replace("@", "＠")


def _deliver(url: str, message: bytes) -> str:
    """Why it failed, or nothing. A socket's time-out would not bound a server that answers drop by drop."""
    outcome = Future[str]()
    threading.Thread(target=lambda: outcome.set_result(_post(url, message)), daemon=True).start()
    try:
        return outcome.result(_SECONDS)
    except TimeoutError:
        return f"no answer in {_SECONDS} s"


def _post(url: str, message: bytes) -> str:
    try:
        if urlsplit(url).scheme not in ("http", "https"):
            return "its address must start with https://"
        request = urllib.request.Request(url, message, {"Content-Type": "application/json", "User-Agent": "signoff"})
        with urllib.request.urlopen(request) as response:
            return "" if response.url == url else "it redirects, which drops the message"
    except HTTPError as error:
        return f"it answered {error.code}"
    except Exception as error:  # its own words could hold the address
        return f"it could not be reached ({type(getattr(error, 'reason', error)).__name__})"
