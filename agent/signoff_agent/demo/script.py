"""The demo's model. It says a story's lines, and finds its place again after whatever a person does."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from signoff_agent.demo.stories import story_with_task
from signoff_agent.demo.story import Line, Story, bookmark, line, place_of
from signoff_agent.journal.messages import Call, Message, Reply
from signoff_agent.journal.profile import Profile
from signoff_agent.journal.state import RunState
from signoff_agent.models.model_call import connect
from signoff_agent.models.protocol import Model, Prompt
from signoff_agent.run_context import RunContext

_OFF_SCRIPT = line("", "ask_human", question="I am a script and have no more lines. Edit the patch, or reject it.")
_PUT_OFF = ("Not run", "Not finished yet")


def connect_or_play(context: RunContext, profile: Profile) -> Model:
    """A demo can be resumed with a real model."""
    return ScriptedModel(context.state) if profile.protocol == "script" else connect(context, profile)


@dataclass(frozen=True)
class ScriptedModel:
    state: RunState

    def reply(self, prompt: Prompt, hear: Callable[[str], None]) -> Reply:
        story = story_with_task(self.state.started.task)
        if self.state.side_question:
            message = Message("assistant", story.explanation if story else "I am a script, and cannot say.")
        else:
            place, said = self._next_line(story) if story else (0, _OFF_SCRIPT)
            call = Call(bookmark(place, len(self.state.conversation.replies)), said.tool, said.arguments)
            message = Message("assistant", f"{self._response(story)} {said.text}".strip(), (call,))
        hear(message.text)
        return Reply(message)

    @property
    def _news(self) -> list[Message]:
        """What was said to the model since it last spoke."""
        return list(takewhile(lambda message: message.role != "assistant", reversed(self.state.conversation.messages)))

    def _next_line(self, story: Story) -> tuple[int, Line]:
        state, lines, replies = self.state, story.script, self.state.conversation.replies
        last = place_of(replies[-1].message) if replies else None
        place = len(replies) if last is None else last + 1
        place -= any(message.role == "tool" and message.text.startswith(_PUT_OFF) for message in self._news)
        if place < len(story.lines):
            return place, lines[place]
        if state.work.is_verified and not (state.work.gaps and state.work.gaps.gaps):
            return len(lines) - 1, replace(lines[-1], text="I offer the same again.")
        if place > len(lines) or (place == len(lines) and self._was_addressed):
            place = len(story.lines)
        return place, (*lines, _OFF_SCRIPT)[place]

    @property
    def _was_addressed(self) -> bool:
        return any(message.role == "user" and message.text.startswith("The person") for message in self._news)

    def _response(self, story: Story | None) -> str:
        if any("the person rejected it" in message.text for message in self._news):
            return "Understood, I leave that out."
        if not (story and self._was_addressed):
            return ""
        return story.explanation if self.state.steering.owes_answer else "Noted, though a script keeps to its lines."
