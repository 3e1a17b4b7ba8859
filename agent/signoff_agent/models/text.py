"""Tool calls as plain text: for servers that take no tools, and for models that write a call as text anyway."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from signoff_agent.journal.messages import Call, Message, Reply
from signoff_agent.models.protocol import Model, Prompt, Schema

_HOW = """
To use a tool, end your reply with one call in exactly this form:
<tool_call>{"name": "read_file", "arguments": {"path": "app.py"}}</tool_call>
The tools (? marks an optional argument):"""
_WRAPPING = re.compile(r"</?tool_call>|</?tools>|\[TOOL_CALLS\]|<\|python_tag\|>|```(json|tool_call)?\s*```")
_MARKUP = r"""<function[= ]|<\S*invoke name=|tool.{1,2}(call.begin|sep)|to=functions\.|<tool_call>|\[TOOL_CALLS\]"""
"""How families of models begin a call, in markup that their server should have turned into one."""


def has_call_markup(text: str, tools: Sequence[Schema]) -> bool:
    """And no call that `calls_in_text` can read."""
    names = [tool["function"]["name"] for tool in tools]
    marked = names and re.search(rf"({_MARKUP})\W{{0,4}}(name=.|functions\.)?({'|'.join(names)})\b", text)
    return bool(marked) and not any(call.name for call in calls_in_text(text, names)[1])


def calls_in_text(text: str, tools: Collection[str]) -> tuple[str, tuple[Call, ...]]:
    """The prose, and the calls. What was meant as a call but cannot be read becomes one without a name."""
    thought, mark, said = text.rpartition("</think>")
    if "<think>" not in thought and '"name"' not in said:  # a stray closing tag, after the call itself
        thought, mark, said = "", "", text.replace(mark, "") if mark else text
    decoder, calls, prose, at = json.JSONDecoder(strict=False), [], "", 0
    for opening in re.finditer(r"\{\s*\"", said):
        if opening.start() < at:
            continue
        try:
            value, end = decoder.raw_decode(said, opening.start())
        except ValueError:
            continue
        if call := _as_call(value, tools):
            calls.append(call)
            prose, at = prose + said[at : opening.start()], end
    prose += said[at:]
    names = "|".join(tools)
    as_json = rf"""["'](name|tool)["']\s*:\s*["']({names})["']"""
    meant = rf"{as_json}|<(function|invoke)[= ]|(?m:^\s*(`+\w*\s*)?({names})\s*[({{])"
    if re.search(meant, prose) or (not calls and "<tool_call>" in prose):
        calls.insert(0, Call("", "", "{}"))
    if not calls:
        return text, ()
    return thought + mark + _WRAPPING.sub("", _WRAPPING.sub("", prose)).strip(" \n[],"), tuple(calls)


def _as_call(value: dict[str, Any], tools: Collection[str]) -> Call | None:
    value = value["function"] if isinstance(value.get("function"), dict) else value
    name = value.get("name") or value.get("tool")
    key = next((key for key in ("arguments", "parameters", "args") if key in value), None)
    if not isinstance(name, str) or not (key or name in tools):
        return None
    arguments = value[key] if key else {k: v for k, v in value.items() if k not in ("name", "tool")}
    return Call("", name, arguments if isinstance(arguments, str) else json.dumps(arguments))


@dataclass(frozen=True)
class TextProtocol:
    inner: Model

    def reply(self, prompt: Prompt, hear: Callable[[str], None]) -> Reply:
        if not prompt.tools:
            return self.inner.reply(prompt, hear)
        system, *rest = prompt.messages
        messages = [replace(system, text="\n".join([system.text, _HOW, *map(_signature, prompt.tools)]))]
        for message in map(_as_text, rest):
            if message.role == messages[-1].role:  # many chat templates insist on turns
                message = replace(message, text=f"{messages.pop().text}\n\n{message.text}")
            messages.append(message)
        return self.inner.reply(replace(prompt, messages=messages, tools=()), hear)


def _signature(tool: Schema) -> str:
    def shape(schema: Schema) -> str:
        if "items" in schema:
            return f"[{shape(schema['items'])}]"
        required = schema.get("required", ())
        parts = (f"{k}{'' if k in required else '?'}: {shape(v)}" for k, v in schema.get("properties", {}).items())
        return f"{{{', '.join(parts)}}}" if schema["type"] == "object" else str(schema["type"])

    function = tool["function"]
    return f"- {function['name']} {shape(function['parameters'])}: {function['description']}"


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        return Message("user", f"Tool result:\n{message.text}")
    calls = [
        f'<tool_call>{{"name": "{c.name}", "arguments": {c.arguments}}}</tool_call>' for c in message.calls if c.name
    ]
    return replace(message, text="\n".join([message.text, *calls]).strip(), calls=())
