"""The process that sends one small request, through the client that a run uses."""

import json
import sys
import time
from dataclasses import asdict, replace

import msgspec

from signoff_agent.journal.messages import Message
from signoff_agent.journal.profile import Profile
from signoff_agent.models.protocol import BadReply, Misfit, ModelError, Prompt
from signoff_agent.models.route import through
from signoff_agent.models.table import client_for, model_for
from signoff_agent.onboarding.connection import Outcome
from signoff_agent.onboarding.draft import Draft
from signoff_agent.tracing import configure_tracing

_KNOCK_SECONDS, _CALL_SECONDS = 10, 60  # for a call, a local server may have to load the model
_PARAMETERS = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
_TOOL = {"type": "function", "function": {"name": "say", "description": "Say one word.", "parameters": _PARAMETERS}}
_PROMPT = Prompt([Message("system", "This is a test."), Message("user", "Say ready, with the tool.")], [_TOOL], 200)


def knock(profile: Profile, key: str) -> str:
    client_for(replace(profile, timeout_seconds=_KNOCK_SECONDS), key).knock()
    return f"{profile.model} at {profile.base_url}: the server answers{through(profile)}."


def call(profile: Profile, key: str) -> str:
    began = time.monotonic()
    try:
        reply = model_for(replace(profile, timeout_seconds=_CALL_SECONDS), key).reply(_PROMPT, lambda _: None)
    except Misfit as misfit:
        return call(misfit.profile, key)
    except BadReply as error:
        reply = error.reply
    how = ", with a tool call" if reply.message.calls else ", but with no tool call"
    how = how if profile.protocol == "tools" else ". Runs will send it the tools as text"
    return f"{profile.model} answered{through(profile)} in {time.monotonic() - began:.1f} s{how}."


def probe(draft: Draft, *, calls_model: bool) -> Outcome:
    try:
        return Outcome(True, (call if calls_model else knock)(draft.profile, draft.key))
    except ModelError as error:
        return Outcome(False, str(error))


if __name__ == "__main__":
    configure_tracing()
    given = msgspec.json.decode(sys.stdin.buffer.read(), type=Draft)
    print(json.dumps(asdict(probe(given, calls_model=sys.argv[1] == "call"))))
