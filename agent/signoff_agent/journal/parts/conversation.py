"""The built-in proposer's conversation with its model."""

import json
from collections import Counter
from dataclasses import dataclass, field
from typing import assert_never

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Call, Message, Reply
from signoff_checks.home import digest

ConversationEvent = (
    e.ModelTold | e.ModelReplied | e.CommandCleared | e.CallAnswered | e.ApproachChallenged | e.TranscriptCompacted
    | e.PatchReplaced | e.WorkspaceRestored | e.RunResumed | e.RunImported | e.StartedAfresh
)  # fmt: skip
GUIDES = ("AGENTS.md", "CLAUDE.md")


@dataclass
class Conversation:
    messages: list[Message] = field(default_factory=list)
    """What the next request holds."""
    replies: list[Reply] = field(default_factory=list)
    open_calls: list[Call] = field(default_factory=list)
    cleared_command: str = ""
    """The id of the call whose command may run."""
    known_files: set[str] = field(default_factory=set)
    call_ids: set[str] = field(default_factory=set)
    measured: tuple[int, int] = (0, 0)
    """A number of messages, and the tokens that the server counted in them."""
    ignored_error: str = ""
    """How the model's last call failed, if it has done nothing since but claim to be finished."""
    repeats: Counter[str] = field(default_factory=Counter)
    """How often each call was made on the same workspace, in the same step of the plan."""
    repeats_when_challenged: int | None = None
    fresh_starts: int = 0
    _waiting: list[Message] = field(default_factory=list)

    def fold(self, event: ConversationEvent, tree: str, step: int) -> None:
        match event:
            case e.ModelTold(text, "rules"):
                self.messages = [Message("system", text), *(old for old in self.messages if old.role != "system")]
            case e.ModelTold(text, about, files):
                self.known_files.update(files)
                is_first = about in ("preview", "task") and not self.open_calls
                (self.messages if is_first else self._waiting).append(Message("user", text))
            case e.ModelReplied(reply):
                self.replies.append(reply)
                self.messages.append(reply.message)
                self.open_calls = list(reply.message.calls)
                self.call_ids.update(call.id for call in self.open_calls)
                self.measured = (len(self.messages), reply.usage.input_tokens + reply.usage.output_tokens)
            case e.CommandCleared(call):
                self.cleared_command = call
            case e.CallAnswered():
                self._close_call(event, tree, step)
            case e.ApproachChallenged(about):
                if about == "calls":
                    self.repeats_when_challenged = self.repeats.total() - len(self.repeats)
            case e.TranscriptCompacted(summary, kept):
                latest = self.messages[len(self.messages) - kept :]
                self.messages, self.measured = [self.messages[0], Message("user", summary), *latest], (0, 0)
                self._forget_files()
            case e.StartedAfresh():
                self.messages, self.known_files, self.measured, self.ignored_error = [], set(), (0, 0), ""
                self.repeats, self.repeats_when_challenged, self._waiting = Counter(), None, []
                self.fresh_starts += 1
            case e.PatchReplaced(moved=moved):
                self.known_files -= set(moved)
            case e.WorkspaceRestored(sets_aside=sets_aside):
                if not sets_aside:
                    self._forget_files()
            case e.RunResumed():
                self.repeats, self.repeats_when_challenged = Counter(), None
            case e.RunImported():
                self.cleared_command = ""
            case _:
                assert_never(event)
        # Providers refuse any message between a call and its result, and nothing goes before the task.
        if not self.open_calls and self.messages and self.messages[-1].role != "system":
            self.messages += self._waiting
            self._waiting = []

    def _close_call(self, answered: e.CallAnswered, tree: str, step: int) -> None:
        if not (call := next((call for call in self.open_calls if call.id == answered.call), None)):
            self._forget_files()  # an outside agent has been at work
            return
        self.open_calls.remove(call)
        self.messages.append(Message("tool", answered.text, answers=call.id))
        self.known_files.update(answered.files)
        self.cleared_command = ""
        self.repeats[digest(call.name, _canonical(call.arguments), tree, step)] += 1
        if call.name not in ("finish", "finish_step", "set_plan"):
            self.ignored_error = answered.text.partition("\n")[0] if answered.is_error else ""

    def _forget_files(self) -> None:
        self.known_files = {path for path in self.known_files if path.endswith(GUIDES)}  # those stay in the prompt


def _canonical(arguments: str) -> str:
    try:
        return json.dumps(json.loads(arguments), sort_keys=True)
    except ValueError:
        return arguments
