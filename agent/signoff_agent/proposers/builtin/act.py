"""Asks the model for its next move."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from signoff_agent.budget import afford_model_call, afford_time
from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call, Reply
from signoff_agent.journal.parts.steering import ends_with_question
from signoff_agent.journal.state import RunState
from signoff_agent.models.model_call import Connection
from signoff_agent.models.protocol import ModelError
from signoff_agent.models.text import calls_in_text
from signoff_agent.proposers.builtin.compact import compaction, estimated_tokens, is_nearly_full
from signoff_agent.proposers.builtin.recovery import recover
from signoff_agent.proposers.builtin.small_model import one_call
from signoff_agent.proposers.builtin.tiers import has_own_rules, rules, tier_of
from signoff_agent.proposers.builtin.tools.admission import PLAN_FIRST
from signoff_agent.proposers.builtin.tools.offer import offered
from signoff_agent.proposers.builtin.tools.schemas import TOOLS
from signoff_agent.proposers.protocol import answered
from signoff_agent.run_context import RunContext

_RUNAWAY_KEPT = 120
_ONLY_CODE = "Code in a reply changes no file. Make the change with an edit_file call."


def act(context: RunContext, connection: Callable[[], Connection]) -> Iterator[e.Body]:
    state, messages = context.state, context.state.conversation.messages
    afford_time(state)
    afford_model_call(state)
    context.pause_before("act", "Next, the model chooses its move. What it says is only a claim.")
    if not has_own_rules(context):  # an outside agent, or a model of the other tier, began this run
        yield e.ModelTold(rules(context), "rules")
        return
    tools = offered(is_terse=state.settings.model.is_terse)
    expected = estimated_tokens(state, tools)
    if is_nearly_full(state, expected) and (shorter := compaction(state, context.store)):
        yield shorter
        return
    with context.on_the_clock() as watch:
        try:
            reply = connection().ask(messages, tools, expected, one_call(context, tools))
        except ModelError as error:
            context.run.append([e.ModelFailed(watch.seconds)])
            yield from recover(context, error, expected)
            return
    reply = tidied(reply, state.conversation.call_ids, len(state.conversation.replies))
    context.run.refresh()  # the person may have typed a note meanwhile
    yield e.ModelReplied(reply, state.settings.model.model, watch.seconds)
    if 0 < reply.usage.input_tokens < expected // 2 - 2000:  # Ollama cuts a long prompt without a word
        remedy = "Raise its context size (Ollama: OLLAMA_CONTEXT_LENGTH), or give --context-tokens"
        yield e.Noted(f"the server seems to read only part of each request. {remedy}", warning=True)
    if not reply.message.calls and state.steering.is_briefed:
        yield from _without_a_call(state, reply)


def tidied(reply: Reply, call_ids: Collection[str], number: int) -> Reply:
    """Every call gets an id of its own, and one that was written as text becomes a call."""
    message = reply.message
    if not message.calls:
        text, calls = calls_in_text(message.text, TOOLS)
        # A small model goes on from whatever its last reply was, so a runaway one is not kept.
        message = replace(message, text=text[:_RUNAWAY_KEPT] if reply.cut_short else text, calls=calls)
    used, tidy = set(call_ids), list[Call]()
    for call in message.calls:
        # Nine letters and digits, because Mistral's models take no other form.
        fresh = call.id if call.id and call.id not in used else f"s{number:05d}{len(tidy):03d}"
        if fresh in used:
            fresh += "x"
        used.add(fresh)
        tidy.append(replace(call, id=fresh))
    return replace(reply, message=replace(message, calls=tuple(tidy)))


def _without_a_call(state: RunState, reply: Reply) -> Iterator[e.Body]:
    """That equals `finish`, unless the reply was plainly meant as something else."""
    text = reply.message.text
    shows_code = ("```" in text or "<untrusted" in text) and state.work.is_unchanged and not state.steering.owes_answer
    nudge = tier_of(state.settings.model).cut_off if reply.cut_short else _ONLY_CODE
    recent = state.conversation.messages[-4:]
    is_answer = state.goal.kind == "question" and not reply.cut_short
    if is_answer and (answer := reply.message.without_thinking.strip()) and not state.steering.unheard:
        yield e.FinishClaimed(answer)
    elif (reply.cut_short or shows_code) and sum(message.text == nudge for message in recent) < 2:
        yield e.ModelTold(nudge, "nudge")
    elif state.steering.owes_answer and text.strip():
        yield from answered(state.steering, reply.message.without_thinking.strip())
    elif state.steering.unheard:
        return  # what the person has just said comes first
    elif state.started.is_attended and state.work.is_unchanged and ends_with_question(text):
        # "Shall I?" is no claim, and must not cost an attempt.
        yield e.HelpAsked(reply.message.without_thinking.strip())
    elif state.started.asks_plan and not state.plan.steps and sum(m.text == PLAN_FIRST for m in recent) < 2:
        yield e.ModelTold(PLAN_FIRST, "nudge")
    elif state.plan.has_later_steps:
        yield e.StepEnded()
    else:
        yield e.FinishClaimed(text.strip())
