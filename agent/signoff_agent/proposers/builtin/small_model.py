"""What makes the most of a small model's calls.

It explains where it should act, makes paths up, spends a call on saying that it is done, and after a failure seldom
finds its way back. So its reply has to be one call, its edit is judged at once, and after a failure it starts afresh.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from signoff_agent.config.providers import hosted_by, server_of
from signoff_agent.journal import events as e
from signoff_agent.journal.profile import Profile
from signoff_agent.journal.state import RunState
from signoff_agent.models.protocol import Schema
from signoff_agent.proposers.builtin.tools.schemas import EDITS
from signoff_agent.run_context import RunContext

_VARIED_TEMPERATURE = 0.8
_MISFIRES = 2


def one_call(context: RunContext, tools: Sequence[Schema]) -> Schema | None:
    """The form of a reply that is one call and nothing else, unless words are what the person wants.

    `tool_choice` is no substitute: with it, llama.cpp lets a model that writes its call as text run on to the limit.
    """
    state, profile = context.state, context.state.settings.model
    if not profile.is_terse or state.goal.kind == "question" or state.steering.owes_answer or hosted_by(profile):
        return None
    if not (state.conversation.replies or server_of(profile).holds_to_a_schema):
        return None  # an unknown server's first request stays as small and plain as it can be
    named = set(re.findall(r"[\w./@+-]*\w", " ".join(message.text for message in state.conversation.messages)))
    files = sorted((named | state.conversation.known_files) & context.store.entries(state.work.tree).keys())

    def call(name: str, arguments: Schema) -> Schema:
        if name == "edit_file" and files:
            arguments = arguments | {"properties": arguments["properties"] | {"path": {"enum": files}}}
        parts = {"name": {"const": name}, "arguments": arguments}
        return {"type": "object", "properties": parts, "required": list(parts), "additionalProperties": False}

    return {"anyOf": [call(tool["function"]["name"], tool["function"]["parameters"]) for tool in tools]}


def is_due_for_judging(context: RunContext) -> bool:
    """Its last reply has edited the source, in a fix that has a failing check to pass."""
    state, conversation = context.state, context.state.conversation
    if not _is_plain_fix(state) or state.work.is_unchanged or conversation.messages[-1].role != "tool":
        return False
    has_edited = any(call.name in EDITS for call in conversation.replies[-1].message.calls)
    paths = context.store.paths(state.work.change)
    return has_edited and not conversation.ignored_error and not all(map(context.contract.is_test, paths))


def keeps_misfiring(state: RunState) -> bool:
    """Its last edits did not apply. From there it tends to send the same one again, whatever it is told."""
    if not _can_start_afresh(state) or state.work.tree != state.work.base:
        return False
    latest = state.conversation.messages[-2 * _MISFIRES :]
    edits = {call.id for message in latest for call in message.calls if call.name in EDITS}
    misfires = sum(message.answers in edits and message.text.startswith("Error:") for message in latest)
    return misfires >= _MISFIRES and state.conversation.fresh_starts < state.settings.limits.max_repair_attempts


def is_dead_end(state: RunState) -> bool:
    """The failed attempt leaves as much failing as there was before."""
    attempt = state.work.attempt
    return _can_start_afresh(state) and attempt is not None and attempt.failures >= len(state.goal.targets)


def fresh_start(state: RunState) -> list[e.Body]:
    latest = {told.about: told for told in state.steering.told}
    return [e.StartedAfresh(), latest["rules"], latest["task"]]


def profile_now(state: RunState) -> Profile:
    """A fresh start is only worth its call if the reply can differ."""
    profile, starts = state.settings.model, state.conversation.fresh_starts
    if starts and profile.temperature is not None:
        profile = replace(profile, temperature=max(profile.temperature, _VARIED_TEMPERATURE))
    return profile.reseeded(starts)


def _is_plain_fix(state: RunState) -> bool:
    is_fix = state.goal.kind == "fix" and bool(state.goal.targets) and not state.started.patch
    return state.settings.model.is_terse and is_fix and not state.plan.steps


def _can_start_afresh(state: RunState) -> bool:
    """Not if that would lose a test of its own or a person's say, or if a stronger model is to take over."""
    strong, requests = state.settings.models.strong, state.requests
    has_say = any(requests.asked[asked].kind in ("write", "accept", "escalation") for asked in requests.decisions)
    is_handed_on = strong and strong.model != state.settings.model.model
    is_worth_keeping = has_say or state.steering.notes or state.steering.has_preview or state.goal.reproductions
    return _is_plain_fix(state) and not (is_worth_keeping or is_handed_on)
