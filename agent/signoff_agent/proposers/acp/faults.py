"""Says why an agent cannot go on, and what to do about it."""

import re

import acp

from signoff_agent.config.known_agents import named_in
from signoff_agent.journal.profile import Profile
from signoff_agent.proposers.acp.link import Link
from signoff_checks.errors import SignoffError
from signoff_checks.execution.logs import last_line

_AUTHENTICATION_REQUIRED = -32000
_ABOUT_LOGIN = re.compile(r"(?i)authenticat|unauthori[sz]ed|\blog ?in\b|logged in|api[ _-]?key|credential")


class AgentFailed(SignoffError):
    """Its process is of no more use."""


def refusal(profile: Profile, error: acp.RequestError) -> str:
    details = error.data.values() if isinstance(error.data, dict) else [error.data]
    said = " ".join(" ".join([str(error), *(each for each in details if isinstance(each, str))]).split())[:400]
    if error.code == _AUTHENTICATION_REQUIRED or _ABOUT_LOGIN.search(said):
        return _not_logged_in(profile, said)
    return f"{profile.model} failed ({said}). Fix that, then resume."


def breakdown(profile: Profile, link: Link, *, has_started: bool) -> str:
    """For a connection that has ended, or a reply that could not be read. The link is closed first."""
    name, code, said = profile.model, link.exit_code, last_line(link.errors)[-300:] or link.lines.stray
    if code in (126, 127):
        known = [each for each in named_in(_command(profile)) if each.package]
        remedy = f"Install it with `{known[0].install}`" if known else "Install it, or correct its command"
        return f"{name} could not be started ({said}). {remedy}, then resume."
    if link.lines.is_nonsense or (link.lines.stray and not code):
        return nonsense(profile, link.lines.stray or "an endless line")
    if not has_started and _ABOUT_LOGIN.search(said):
        return _not_logged_in(profile, said)
    remedy = "To let it change a folder, list that under `writes` in its [agents] entry. " * (
        "read-only file" in link.errors.lower()
    )
    return f"{name} exited with code {code} ({said or 'it printed nothing'}). {remedy}Resume to start it again."


def nonsense(profile: Profile, sample: str) -> str:
    remedy = "Check its command and its version, then resume. For a program that does not, use --agent-command."
    return f"{profile.model} does not speak the Agent Client Protocol as it should ({sample}). {remedy}"


def silence(profile: Profile, link: Link, seconds: float) -> str:
    if link.lines.stray:
        return nonsense(profile, link.lines.stray)
    remedy = "Resume to start it again. `timeout_seconds` in its [agents] entry sets how long to wait."
    return f"{profile.model} has said nothing for {seconds:g} seconds, and was stopped. {remedy}"


def _not_logged_in(profile: Profile, said: str) -> str:
    known = [each for each in named_in(_command(profile)) if each.login]
    how = f"Run `{known[0].login}` and log in" if known else "Log in with its own command"
    return f"{profile.model} is not logged in ({said}). {how}, then resume."


def _command(profile: Profile) -> str:
    return profile.agent.command if profile.agent else ""
