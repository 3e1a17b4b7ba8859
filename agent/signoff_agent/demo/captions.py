"""What the audience is told at each moment of a story. It follows from the run's state, so a replay has it too."""

import json

from signoff_agent.demo.stories import story_of
from signoff_agent.demo.story import Line
from signoff_agent.journal.state import RunState


def caption(state: RunState) -> str:
    """Empty where the run has left the story, so that no caption says what did not happen."""
    story, request = story_of(state.started), state.requests.pending
    if not story or state.finished or state.settings.model.protocol != "script":
        return ""
    for reply in reversed(state.conversation.replies):
        if not (line := story.line_in(reply.message)):
            return ""
        if reply.message.calls[0] in state.conversation.open_calls:
            if line.while_asking and request and request.kind == "write":
                return line.while_asking
        elif line.expected:
            return _of_a_claim(line, state)
        elif line.caption:
            return line.caption
    return story.opening


def _of_a_claim(line: Line, state: RunState) -> str:
    attempt = state.work.attempts[-1] if state.work.attempts else None
    if not (attempt and attempt.by_model and json.dumps(attempt.claim) in line.arguments):
        return ""
    if not attempt.judged:
        return line.caption
    return line.once_judged if attempt.judged.judgement.verdict == line.expected else ""
