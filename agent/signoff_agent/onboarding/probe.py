"""The process that sends one small request, through the client that a run uses."""

import json
import sys
import time
from dataclasses import asdict, replace

import msgspec

from signoff_agent.journal.messages import Message
from signoff_agent.models.openai import OpenAIModel
from signoff_agent.models.protocol import ModelError, NeedsResponsesApi, Prompt, ToolsRefused
from signoff_agent.onboarding.connection import Outcome
from signoff_agent.onboarding.draft import Draft
from signoff_agent.tracing import configure_tracing

_TIMEOUT_SECONDS = 60  # a local server may have to load the model
_PARAMETERS = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
_TOOL = {"type": "function", "function": {"name": "say", "description": "Say one word.", "parameters": _PARAMETERS}}
_PROMPT = Prompt([Message("user", "Say the word ready, with the tool if you have one.")], [_TOOL], 200)
# A run's remedies name flags and profile keys. Here, there are fields.
_FIELDS = {
    "--base-url or OPENAI_BASE_URL": "the address",
    " in the profile (api_key_env)": "",
    "Resume ": "Try again ",
    ", or raise timeout_seconds in the model's profile": "",
}


def probe(draft: Draft, prompt: Prompt) -> Outcome:
    profile, began = replace(draft.profile, timeout_seconds=_TIMEOUT_SECONDS), time.monotonic()
    try:
        reply = OpenAIModel(profile, draft.key).reply(prompt, lambda _: None)
    except ModelError as error:
        if isinstance(error, ToolsRefused) and prompt.tools:
            return probe(draft, replace(prompt, tools=[]))
        if isinstance(error, NeedsResponsesApi) and profile.api == "auto":
            return probe(replace(draft, profile=replace(profile, api="responses")), prompt)
        words = str(error)
        for setting, shown in _FIELDS.items():
            words = words.replace(setting, shown)
        return Outcome(False, words)
    how = ", with a tool call" if reply.message.calls else ", but with no tool call"
    how = how if prompt.tools else ". The server takes no tools, so runs will send them as text"
    return Outcome(True, f"{profile.model} answered in {time.monotonic() - began:.1f} s{how}.")


if __name__ == "__main__":
    configure_tracing()
    print(json.dumps(asdict(probe(msgspec.json.decode(sys.stdin.buffer.read(), type=Draft), _PROMPT))))
