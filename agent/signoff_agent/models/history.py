"""Makes a conversation acceptable to a server, whichever models wrote it. The journal keeps it as it was."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from signoff_agent.config.providers import api_of, quirks_of
from signoff_agent.journal.messages import Call, Message
from signoff_agent.journal.profile import Profile, Quirk
from signoff_agent.models.protocol import Prompt
from signoff_checks.home import digest

_ANY_ID, _SHORT_ID = re.compile(r"[A-Za-z0-9_-]{1,40}"), re.compile(r"[A-Za-z0-9]{9}")
_GO_ON, _NOTED = Message("user", "Go on."), Message("assistant", "Noted.")
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}  # Gemini's words


def origin_of(profile: Profile, prompt: Prompt) -> str:
    """Everything that a server's signed or encrypted reasoning is valid for."""
    is_bound = "bound_reasoning" in quirks_of(profile)
    opening = ascii([[message.text for message in prompt.messages[:2]], prompt.tools]) if is_bound else ""
    return digest(profile.model, profile.base_url, profile.api_key_env, api_of(profile), opening)


def sendable(profile: Profile, prompt: Prompt) -> list[Message]:
    """It depends only on what came before, so requests stay append-only. What needs no change is the same object."""
    origin, quirks = origin_of(profile, prompt), quirks_of(profile)
    if "thinking_budget" in quirks and profile.reasoning_effort:  # such a model starts to think only in a new turn
        quirks |= {"alternating_roles"}
    messages, ids = list[Message](), dict[str, str]()
    for message in prompt.messages:
        if message.role == "assistant":
            fitted = _reply(message, quirks, is_own=message.origin == origin)
            ids = {old.id: new.id for old, new in zip(message.calls, fitted.calls, strict=True)}
        else:
            role = "user" if message.role == "system" and "no_system_role" in quirks else message.role
            text = message.text if message.text.strip() else "(empty)"
            fitted = replace(message, role=role, text=text, answers=ids.get(message.answers, message.answers))
        messages.append(message if fitted == message else fitted)
    alternates = bool(quirks & {"alternating_roles", "no_system_role"})
    return list(_in_turns(_users_joined(messages) if alternates else messages, alternates=alternates))


def _reply(message: Message, quirks: Collection[Quirk], *, is_own: bool) -> Message:
    is_plain = "plain_messages" in quirks
    opaque = message.opaque if is_own and not is_plain else {}
    calls = [
        Call(
            _call_id(call.id, quirks, is_own=is_own),
            re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unreadable",
            call.arguments,
            call.opaque if is_own and not is_plain else {},
        )
        for call in message.calls
    ]
    if "reasoning_content" in quirks and not is_plain and not opaque.get("reasoning_content"):
        opaque = opaque | {"reasoning_content": opaque.get("reasoning") or "(not recorded)"}
    is_signed = not calls or calls[0].opaque or "reasoning_details" in opaque  # the last is where OpenRouter signs
    if "signed_calls" in quirks and not is_plain and not is_signed:
        calls[0] = replace(calls[0], opaque=_UNSIGNED)
    text = message.text if message.text.strip() else "" if calls else "(no reply)"
    return replace(message, text=text, calls=tuple(calls), opaque=opaque)


def _call_id(given: str, quirks: Collection[Quirk], *, is_own: bool) -> str:
    fits = _SHORT_ID.fullmatch(given) if "short_call_ids" in quirks else is_own or _ANY_ID.fullmatch(given)
    return given if fits else digest(ascii(given))[:9]


def _users_joined(messages: list[Message]) -> list[Message]:
    joined: list[Message] = []
    for message in messages:
        if joined and message.role == joined[-1].role == "user":
            message = replace(message, text=f"{joined.pop().text}\n\n{message.text}")
        joined.append(message)
    return joined


def _in_turns(messages: list[Message], *, alternates: bool) -> Iterator[Message]:
    """The server's own reply comes next, so the last message is followed by an assistant's too."""
    for message, following in pairwise([*messages, _NOTED]):
        yield message
        if message.role == following.role == "assistant":
            yield _GO_ON
        elif alternates and (message.role, following.role) == ("tool", "user"):
            yield _NOTED


def encodable(text: str) -> str:
    """A file name may hold bytes that are not text."""
    return text.encode(errors="replace").decode()


def arguments_of(call: Call) -> dict[str, Any]:
    """Servers refuse a history with broken arguments. The call's result tells the model what was wrong."""
    try:
        arguments = json.loads(call.arguments, strict=False)
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()  # half a surrogate pair could not be sent
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
