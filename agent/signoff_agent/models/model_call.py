"""One call to a model: within the budgets, streamed to a file, retried, and ended if the run is stopped."""

import os
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass

from signoff_agent.budget import GiveUp, afford_model_call
from signoff_agent.journal.events import Consultation, ModelAsked, ModelConsulted, ModelFailed, Noted
from signoff_agent.journal.messages import Message, Reply
from signoff_agent.journal.profile import Profile
from signoff_agent.keys import api_key, require_key
from signoff_agent.models.prices import affordable_output, priced
from signoff_agent.models.protocol import Model, ModelError, Prompt, Schema, Unavailable
from signoff_agent.models.redact import Redacting, Redactor
from signoff_agent.models.text import TextProtocol
from signoff_agent.run_context import RunContext
from signoff_agent.tracing import model_span
from signoff_checks.errors import Cancelled
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.limits import REPLY

_LONGEST_WAIT_SECONDS = 120


def connect(context: RunContext, profile: Profile) -> Model:
    from signoff_agent.models.openai import OpenAIModel  # slow to load, and applying a patch needs no model

    require_key(profile)
    model: Model = OpenAIModel(profile, api_key(profile))
    model = TextProtocol(model) if profile.protocol == "text" else model
    return Redacting(model, Redactor(context.state.id, profile.redact_personal_data))


@dataclass(frozen=True)
class Connection:
    context: RunContext
    profile: Profile
    model: Model

    @staticmethod
    def to(context: RunContext, profile: Profile) -> "Connection":
        return Connection(context, profile, connect(context, profile))

    def ask(self, messages: Sequence[Message], tools: Sequence[Schema], expected_tokens: int) -> Reply:
        prompt, failures = Prompt(messages, tools, self._longest_reply(expected_tokens)), 0
        while True:
            try:
                with model_span(self.context.state, self.profile) as describe:
                    reply = _streamed(self.context, self.model, prompt)
                    describe(reply)
                return priced(self.profile, reply)
            except Unavailable as error:
                failures += 1
                self._wait_to_retry(error, failures)

    def consult(self, purpose: Consultation, messages: Sequence[Message]) -> ModelConsulted:
        return self.ask_aside(purpose, messages, ())[1]

    def ask_aside(
        self, purpose: Consultation, messages: Sequence[Message], tools: Sequence[Schema]
    ) -> tuple[Reply, ModelConsulted]:
        """One call outside the conversation. It counts against the budgets, and only its words are kept."""
        afford_model_call(self.context.state)
        watch = Stopwatch()
        try:
            reply = self.ask(messages, tools, len(str([messages, tools])) // 3)
        except ModelError:
            self.context.run.append([ModelFailed(watch.seconds)])
            raise
        text = reply.message.without_thinking.strip()
        return reply, ModelConsulted(purpose, self.profile.model, text, reply.usage, watch.seconds)

    def _longest_reply(self, input_tokens: int) -> int | None:
        """In tokens: the profile's limit, or less if the cost limit leaves less."""
        limit, spent = self.context.state.settings.limits.max_cost_usd, self.context.state.spending.known_cost
        allowance = None if limit is None else affordable_output(self.profile, input_tokens, limit - spent)
        if allowance == 0:
            reason = f"${spent:.4f} is spent, and another call could pass the ${limit:g} limit."
            raise GiveUp("budget_exhausted", f"{reason} Resume with a higher --max-cost-usd.")
        return min(filter(None, (allowance, self.profile.max_output_tokens)), default=None)

    def _wait_to_retry(self, error: Unavailable, failures: int) -> None:
        pause = error.retry_after if error.retry_after is not None else 2 ** (failures - 1) * random.uniform(0.5, 1)
        if failures > self.profile.retries or pause > _LONGEST_WAIT_SECONDS:
            raise error
        self.context.run.append([Noted(f"{error.cause}; trying again in {pause:.0f} s")])
        until = time.monotonic() + pause
        while time.monotonic() < until:
            if self.context.cancelled():
                raise Cancelled from None
            time.sleep(0.02)


def _streamed(context: RunContext, model: Model, prompt: Prompt) -> Reply:
    file = context.run.folder / f"reply-{os.urandom(4).hex()}.txt"
    outcome, watch = Future[Reply](), Stopwatch()
    with file.open("w", errors="replace") as stream:

        def hear(text: str) -> None:
            stream.write(text)  # raises once the call is given up, which ends the request too
            stream.flush()
            if objection := REPLY.objection("The model's reply", stream.tell()):
                raise ModelError(objection)

        context.run.append([ModelAsked(str(file))])
        # A daemon thread, because a silent server cannot be interrupted and must not hold the worker.
        threading.Thread(target=_fulfil, args=(outcome, lambda: model.reply(prompt, hear)), daemon=True).start()
        try:
            while not wait([outcome], 0.05).done:
                if context.cancelled():
                    raise Cancelled
                if watch.has_slept:  # the connection is dead, but would not say so for minutes
                    raise Unavailable("the machine slept during a model call", "Resume to try again.", 0)
        finally:
            file.unlink()
    reply = outcome.result()
    said = len(reply.message.text) + sum(len(call.arguments) for call in reply.message.calls)
    if objection := REPLY.objection("The model's reply", said):  # one that was not streamed
        raise ModelError(objection)
    return reply


def _fulfil(outcome: Future[Reply], work: Callable[[], Reply]) -> None:
    try:
        outcome.set_result(work())
    except BaseException as error:
        outcome.set_exception(error)
