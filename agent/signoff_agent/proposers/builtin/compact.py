"""Shortens a conversation that nears the model's context limit. No model is asked: the journal has the facts."""

import json
import re
from collections.abc import Sequence

from signoff_agent.journal.events import TranscriptCompacted
from signoff_agent.journal.messages import Message
from signoff_agent.journal.state import RunState
from signoff_agent.models.protocol import Schema
from signoff_agent.prompt.briefing import task_and_rules
from signoff_agent.prompt.feedback import attempts_so_far
from signoff_agent.prompt.fence import fenced, fenced_diff
from signoff_checks.trees.store import Store
from signoff_checks.words import shortened

_CHARACTERS_PER_TOKEN = 3  # code runs nearer 3.5; erring low leaves room
_FULL = 0.8
_FAILURE = re.compile(r'(?s)(?:Check [^\n]*\n)?<untrusted from="the (?:output of [^"]*|gate)">.*?</untrusted>')


def estimated_tokens(state: RunState, tools: Sequence[Schema]) -> int:
    """The server's own count of the last request, and an estimate of what came since."""
    messages, (counted, tokens) = state.conversation.messages, state.conversation.measured
    if not tokens:
        counted, tokens = 0, len(json.dumps(tools)) // _CHARACTERS_PER_TOKEN
    return tokens + _size(messages[counted:]) // _CHARACTERS_PER_TOKEN


def is_nearly_full(state: RunState, tokens: int) -> bool:
    return tokens > state.settings.model.context_tokens * _FULL


def compaction(state: RunState, store: Store, context_tokens: int | None = None) -> TranscriptCompacted | None:
    """Keeps the task, the rules, the person's notes, the plan and the last failure. None if that is no shorter."""
    share = (context_tokens or state.settings.model.context_tokens) * _CHARACTERS_PER_TOKEN // 8
    messages, told = state.conversation.messages, state.steering.told
    parts = [
        task_and_rules(state, store)[0],
        "The earlier conversation was removed to save space. Read files again as needed.",
    ]
    parts += [note.text for note in told if note.about == "person"]
    parts += [f"The person rejected: {r.what}: {r.why}" for r in state.requests.refusals if r.by_person]
    if state.plan.steps:
        steps = enumerate(zip(state.plan.steps, state.plan.states, strict=True), 1)
        marks = (f"{number}. {step.title} ({stands})" for number, (step, stands) in steps)
        parts.append("Your plan:\n" + "\n".join(marks))
    parts += filter(None, [attempts_so_far(state.work)])
    if state.goal.reproductions:
        parts.append(f"These tests of yours reproduce the fault, and must pass: {', '.join(state.goal.reproductions)}")
    if state.work.tree != state.work.base:
        parts.append(f"Your changes so far:\n{fenced_diff(store, state.work.change, 'diff', share)}")
    last = next(note.text for note in reversed(told) if note.about in ("failure", "task", "preview"))
    failure = "\n".join(_FAILURE.findall(last))
    if failure:
        parts.append(f"The last failure:\n{fenced('the checks', shortened(_unfenced(failure), share))}")
    summary = "\n".join(parts)
    # What stays begins at a reply, so that no tool result is parted from its call.
    starts = [
        n for n, message in enumerate(messages) if message.role == "assistant" and _size(messages[n:]) <= 2 * share
    ]
    kept = len(messages) - starts[0] if starts else 0
    shorter = _size([Message("user", summary), *messages[len(messages) - kept :]]) < _size(messages[1:]) * 0.95
    return TranscriptCompacted(summary, kept) if shorter else None


def _unfenced(text: str) -> str:
    return "\n".join(row for row in text.split("\n") if not row.startswith(("<untrusted ", "</untrusted>")))


def _size(messages: list[Message]) -> int:
    """In bytes, because a character outside ASCII is nearer to a token than to a third of one."""
    texts = (text for message in messages for text in (message.text, *(call.arguments for call in message.calls)))
    return sum(len(text.encode(errors="replace")) for text in texts) + 12 * len(messages)
