"""Gives a demo its pace and its pauses. It takes the place of the rule that `--step` pauses before every step."""

import time
from dataclasses import dataclass

from signoff_agent.demo.captions import caption
from signoff_agent.demo.staging import Staging
from signoff_agent.demo.stories import story_of
from signoff_agent.journal.request import Pausable
from signoff_agent.run_context import RunContext
from signoff_checks.errors import Cancelled

_LINE_SECONDS, _CAPTION_SECONDS = 1, 3  # at the usual pace, which is that of a replay
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Director:
    context: RunContext
    staging: Staging

    def before(self, step: Pausable, usual: str) -> str:
        """The caption to pause on, if any. Otherwise it waits for as long as the pace asks."""
        state = self.context.state
        story, replies = story_of(state.started), state.conversation.replies
        line = story.line_in(replies[-1].message) if story and replies else None
        if not story or state.settings.model.protocol != "script" or (replies and not line):
            return usual * state.settings.stepping
        # After the last attempt comes an escalation, which waits anyway.
        is_refuted = step == "repair" and state.work.attempts_used < state.settings.limits.max_repair_attempts
        is_news = is_refuted or step == "verify" or (step == "act" and line and line.caption and not line.expected)
        if state.settings.stepping:
            pauses = is_news or step == "baseline"
        else:
            pauses = is_refuted and self.staging.stops and not state.settings.runs_on
        said, last_request = caption(state) or usual, next(reversed(state.requests.asked.values()), None)
        if pauses and (is_refuted or not (last_request and last_request.reason == said)):
            return said
        if self.staging.speed and (is_news or step == "act"):
            self._wait((_CAPTION_SECONDS if is_news else _LINE_SECONDS) / self.staging.speed)
        return ""

    def _wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if self.context.cancelled():
                raise Cancelled
            time.sleep(min(left, _POLL_SECONDS))
