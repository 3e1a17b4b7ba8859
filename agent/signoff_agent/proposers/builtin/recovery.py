"""What the loop does about a model call that failed. None of it costs an attempt."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.models.protocol import BadReply, ContextOverflow, Misfit, ModelError
from signoff_agent.proposers.builtin.compact import compaction
from signoff_agent.run_context import RunContext

_MOST_BAD_REPLIES = 5
_TRY_AGAIN = "Nothing was done, because {}. Reply with a well-formed call of one of your tools."


def recover(context: RunContext, error: ModelError, tokens: int) -> Iterator[e.Body]:
    match error:
        case Misfit():
            yield e.ModelChanged(error.profile, str(error))
        case ContextOverflow():
            yield from _shrink(context, error, tokens)
        case BadReply():
            yield from _call_again(context, error)
        case _:
            yield _fall_back(context.state, error)


def _shrink(context: RunContext, error: ContextOverflow, tokens: int) -> Iterator[e.Body]:
    profile = context.state.settings.model
    limit = min(error.limit or tokens, profile.context_tokens)
    shorter = compaction(context.state, context.store, limit)
    kept_too_much = bool(error.limit) and (error.reply_tokens or 0) > limit // 5
    longest = limit // 5 if kept_too_much else profile.max_output_tokens
    smaller = replace(profile, context_tokens=limit, max_output_tokens=longest)
    if not (shorter or kept_too_much or smaller.is_terse != profile.is_terse):
        reason = f"The task does not fit the context of {profile.model}: {error}. Resume with another --model."
        yield _fall_back(context.state, ModelError(reason))
        return
    yield e.ModelChanged(smaller, f"its context holds about {limit} tokens")
    yield from filter(None, [shorter])


def _call_again(context: RunContext, error: BadReply) -> Iterator[e.Body]:
    state, reply = context.state, error.reply
    model = state.settings.model.model
    in_a_row = 1 + len(list(takewhile(lambda earlier: earlier.fault, reversed(state.conversation.replies))))
    # Recorded at once, because the reply has been paid for even if the run stops here.
    context.run.append([e.ModelReplied(reply, model, 0), e.ModelTold(_TRY_AGAIN.format(reply.fault), "nudge")])
    if in_a_row % _MOST_BAD_REPLIES:
        yield e.Noted(f"{model} is asked again, because {reply.fault}", warning=True)
    else:
        yield _fall_back(state, ModelError(f"{model} gave {_MOST_BAD_REPLIES} unusable replies in a row: {error}"))


def _fall_back(state: RunState, error: ModelError) -> e.ModelChanged:
    profile, fallback = state.settings.model, state.settings.models.fallback
    if not fallback or (fallback.model, fallback.base_url) == (profile.model, profile.base_url):
        raise error
    return e.ModelChanged(fallback, f"{profile.model} failed: {error}")
