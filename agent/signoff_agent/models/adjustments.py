"""What a server's refusal teaches about it, as a change to the profile."""

from collections.abc import Iterator
from dataclasses import replace

from signoff_agent.config.providers import quirks_of
from signoff_agent.journal.profile import Profile, Quirk
from signoff_agent.models.complaint import Complaint

_REFUSED = r"unsupported|not support|unrecognized|unknown|not (allowed|permitted|enabled)|extra_forbidden|deprecated"
_NO_TOOLS = (
    r"(not support|unsupported|unknown|unrecognized|no endpoints found that support).{0,30}\b(tools?|function.call)"
    r"|\btools?\b.{0,40}(not supported|unsupported|requires --|not allowed|not permitted)"
)
_BAD_SIGNATURE = r"(invalid|corrupt).{0,20}signature|signature.{0,20}(in|not )valid|encrypted.content.*(verif|decrypt)"
_OLD_LIMIT = r"use .max_completion_tokens|unsupported parameter: .max_tokens"
_NO_REASONING = r"missing.{0,20}reasoning_content|reasoning_content.*(missing|passed back)"


def _refuses(field: str) -> str:
    return rf"^(?=.*({_REFUSED})).*\b({field})\b"


_SIGNS: tuple[tuple[str, Quirk, str], ...] = (
    (_OLD_LIMIT, "max_completion_tokens", "it refuses max_tokens"),
    (_refuses("max_completion_tokens"), "max_tokens", "it refuses max_completion_tokens"),
    (r"role .user. after role .tool|must alternate|successive user", "alternating_roles", "its roles must alternate"),
    (r"call.?id.*(length of 9|length 9)", "short_call_ids", "its call ids have nine characters"),
    (_NO_REASONING, "reasoning_content", "it wants reasoning with every reply"),
    (r"missing.{0,20}thought.signature", "signed_calls", "it wants every call signed"),
    (r"system (role|messages?) .{0,10}not supported|developer instruction", "no_system_role", "it has no system role"),
    (r"adaptive.{0,30}not supported|input tag .adaptive", "thinking_budget", "it thinks within a budget"),
    (r"response.format|json.schema|grammar", "no_response_format", "it cannot force a tool call"),
    (_refuses("stream_options"), "no_stream_options", "it refuses stream_options"),
    (_refuses("include|encrypted content"), "plain_messages", "it has no encrypted reasoning"),
    (_BAD_SIGNATURE, "bound_reasoning", "it refuses its earlier reasoning"),
    (rf"{_BAD_SIGNATURE}|required (following|.reasoning.) item", "plain_messages", "it refuses its earlier reasoning"),
    (_refuses("reasoning_(content|details)|extra_content|property"), "plain_messages", "it refuses extra fields"),
)
"""What a server says, the quirk which that reveals, and the same in words for the person."""


def adjustments(complaint: Complaint, profile: Profile) -> Iterator[tuple[str, Profile]]:
    """Each with its reason. Each can be made only once, so a server that keeps refusing ends the run."""
    says = complaint.says
    for pattern, quirk, why in _SIGNS:
        if says(pattern) and quirk not in quirks_of(profile):
            yield why, replace(profile, quirks=(*profile.quirks, quirk))
    if says(_refuses("temperature")):
        yield "it takes no temperature", replace(profile, temperature=None)
    if says(_refuses(r"(reasoning[_.]?)?effort|thinking")):
        yield "it takes no reasoning effort", replace(profile, reasoning_effort=None)
    if says(_refuses("stream|streaming")):
        yield "it does not stream", replace(profile, stream=False)
    if says(_NO_TOOLS):
        yield "the server refuses tools, so they go as text", replace(profile, protocol="text")
