"""What the loop does about a model call that failed."""

from collections.abc import Iterator
from dataclasses import replace

from signoff_agent.journal import events as e
from signoff_agent.models.protocol import ContextOverflow, ModelError, NeedsResponsesApi, ToolsRefused
from signoff_agent.proposers.builtin.compact import compaction
from signoff_agent.run_context import RunContext


def recover(context: RunContext, error: ModelError, tokens: int) -> Iterator[e.Body]:
    state, profile, fallback = context.state, context.state.settings.model, context.state.settings.models.fallback
    if isinstance(error, ToolsRefused) and profile.protocol == "tools":
        yield e.ModelChanged(replace(profile, protocol="text"), "the server refuses tools, so they go as text")
    elif isinstance(error, NeedsResponsesApi) and profile.api == "auto":
        yield e.ModelChanged(replace(profile, api="responses"), "it needs the Responses API")
    elif isinstance(error, ContextOverflow):
        limit = min(error.limit or tokens, profile.context_tokens)
        if not (shorter := compaction(state, context.store, limit)):
            raise ModelError(f"The task does not fit the context of {profile.model}. Resume with another --model.")
        yield e.ModelChanged(replace(profile, context_tokens=limit), f"its context holds about {limit} tokens")
        yield shorter
    elif fallback and (fallback.model, fallback.base_url) != (profile.model, profile.base_url):
        yield e.ModelChanged(fallback, f"{profile.model} failed: {error}")
    else:
        raise error
