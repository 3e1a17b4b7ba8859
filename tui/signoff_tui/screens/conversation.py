"""The conversation, as it happens: what the model was told, what it said, its calls and their results."""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace

from textual import on
from textual.content import Content

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call
from signoff_agent.prompt.fence import unfenced
from signoff_checks.execution.logs import tail
from signoff_tui.feed import Feed
from signoff_tui.screens.panes import TextScreen
from signoff_tui.text import one_line
from signoff_tui.widgets.key_hints import Key
from signoff_tui.widgets.line import Line, text_lines
from signoff_tui.widgets.lines import Lines

_FOLDED, _VOICE, _AGENT_OUTPUT_BYTES = 6, 9, 100_000
_STYLES = {"model": "italic $accent", "person": "$warning", "warning": "$warning", "gate": "", "note": "$text-muted"}


class ConversationScreen(TextScreen):
    hints = (Key("enter", "unfold or fold"), *TextScreen.hints)

    def __init__(self, feed: Feed) -> None:
        self._feed, self._seq = feed, feed.state.seq
        self._unfolded: set[str] = set()
        super().__init__("Conversation", list(conversation(feed, ())), end=True)
        self.text.has_cursor = True

    def on_mount(self) -> None:
        self.set_interval(0.25, self._catch_up)

    def _catch_up(self) -> None:
        if self._seq != self._feed.state.seq:
            self._seq = self._feed.state.seq
            self.text.replace(list(conversation(self._feed, self._unfolded)))

    @on(Lines.Opened)
    def _switch_fold(self, event: Lines.Opened) -> None:
        self._unfolded ^= {str(event.target)}
        lines, self.text.follows = list(conversation(self._feed, self._unfolded)), False
        self.text.replace(lines)
        self.text.go_to(next(index for index, line in enumerate(lines) if line.target == event.target))


def conversation(feed: Feed, unfolded: Collection[str]) -> Iterator[Line]:
    def block(name: str, voice: str, text: str, style: str, most: int = _FOLDED) -> Iterator[Line]:
        rows = unfenced(text).strip("\n").split("\n")
        hidden = 0 if name in unfolded or len(rows) <= most + 1 else len(rows) - most
        for number, line in enumerate(text_lines("\n".join(rows[: len(rows) - hidden]), style)):
            yield replace(line, gutter=f"{voice * (not number):<{_VOICE}}", target=name)
        if hidden:
            yield Line(f"⋯ {hidden} more lines", "$primary", " " * _VOICE, target=name)

    for event in feed.events:
        name = str(event.seq)
        match event.body:
            case e.ModelTold(text, about):
                voice, style = ("you", "$warning") if about == "person" else (about, "$text-muted")
                yield from (Line(""), *block(name, voice, text, style, 1 if about == "rules" else _FOLDED))
            case e.ModelReplied(reply):
                yield Line("")
                if words := reply.message.text.strip():
                    yield from block(name, "model", f"“{words}”", _STYLES["model"], 40)
                for call in reply.message.calls:
                    head, rest = _call(call)
                    yield Line(head, "", f"{'call':<{_VOICE}}")
                    yield from block(f"{name}/{call.id}", "", rest, "") if rest else ()
            case e.AgentStarted(text=text, log=log, session=session):
                yield from (Line(""), *block(name, "input", text, "$text-muted", 1))
                if not session:  # otherwise its words and calls are events
                    yield from block(f"{name}/output", "agent", tail(log, _AGENT_OUTPUT_BYTES), _STYLES["model"])
            case e.AgentSaid(text):
                yield from (Line(""), *block(name, "agent", f"“{text}”", _STYLES["model"], 40))
            case e.CallAnswered(text=text, ok=ok):
                yield from block(name, "result", text, "$text-muted" if ok else "$error") if text else ()
            case e.ModelConsulted("answer", text=text):
                yield from block(name, "answer", f"“{text}”", _STYLES["model"], 200) if text else ()
            case e.NoteAnswered() | e.FinishClaimed():  # their words are already shown, in the model's reply
                pass
            case _:
                for remark in feed.remarks_on[event.seq]:
                    yield Line(remark.text, _STYLES.get(remark.voice, ""), f"{remark.voice:<{_VOICE}}")


def _call(call: Call) -> tuple[Content, str]:
    """Its name with what it acts on, and its other arguments."""
    name = Content.styled(one_line(call.name, 60), "bold $primary")
    try:
        arguments = dict(json.loads(call.arguments, strict=False))
    except (ValueError, TypeError):
        return name, call.arguments
    subject = one_line(str(arguments.pop("path", "")), 200)
    return Content.assemble(name, f" {subject}"), "\n".join(_argument(*item) for item in arguments.items())


def _argument(key: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return f"{key}:\n{text}" if "\n" in text else f"{key}: {text}"
