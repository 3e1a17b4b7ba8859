"""One call to a model: within the budgets, streamed to a file, retried, and ended if the run is stopped."""

import itertools
import math
import os
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace

from signoff_agent.budget import GiveUp, afford_model_call
from signoff_agent.config.keys import api_key, require_key
from signoff_agent.journal.events import Consultation, ModelAsked, ModelConsulted, ModelFailed, Noted
from signoff_agent.journal.messages import Message, Reply, Usage
from signoff_agent.journal.profile import Profile
from signoff_agent.models.prices import affordable_output, priced
from signoff_agent.models.protocol import BadReply, Misfit, Model, ModelError, Prompt, RateLimited, Schema, Unavailable
from signoff_agent.models.redact import Redacting, Redactor
from signoff_agent.models.table import model_for
from signoff_agent.run_context import RunContext
from signoff_agent.tracing import model_span
from signoff_checks.errors import Cancelled
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.limits import REPLY

_LONGEST_WAIT_SECONDS = 120
_LIMIT_IGNORED = (
    "The server went on past the {} tokens that the cost limit allows a reply, so Signoff hung up. "
    'Add quirks = ["max_tokens"] to the profile, or resume with another --model.'
)


def connect(context: RunContext, profile: Profile) -> Model:
    require_key(profile)
    return Redacting(model_for(profile, api_key(profile)), Redactor(context.state.id, profile.redact_personal_data))


@dataclass(frozen=True)
class Connection:
    context: RunContext
    profile: Profile
    model: Model

    @staticmethod
    def to(context: RunContext, profile: Profile) -> "Connection":
        return Connection(context, profile, connect(context, profile))

    def ask(
        self, messages: Sequence[Message], tools: Sequence[Schema], expected_tokens: int, form: Schema | None = None
    ) -> Reply:
        failures, lost = 0, 0.0
        while True:
            prompt, pieces = (
                Prompt(messages, tools, self._affordable_reply(expected_tokens, lost), form),
                list[str](),
            )
            try:
                with model_span(self.context.state, self.profile) as describe:
                    reply = _streamed(self.context, self.model, prompt, pieces)
                    describe(reply)
                return self._priced(reply)
            except BadReply as error:
                error.reply = self._priced(error.reply)
                raise
            except (ModelError, Cancelled) as error:
                lost += self._pay_for_part(expected_tokens, pieces)
                if not isinstance(error, Unavailable):
                    raise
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
            reply = self.ask(messages, tools, len(str([messages, tools]).encode()) // 3)
        except Misfit as misfit:
            return Connection.to(self.context, misfit.profile).ask_aside(purpose, messages, tools)
        except BadReply as error:
            self.context.run.append([Noted(f"{self.profile.model} gave no answer, because {error.reply.fault}")])
            reply = error.reply
        except ModelError:
            self.context.run.append([ModelFailed(watch.seconds)])
            raise
        text = reply.message.without_thinking.strip()
        return reply, ModelConsulted(purpose, self.profile.model, text, reply.usage, watch.seconds)

    def _priced(self, reply: Reply) -> Reply:
        return replace(reply, usage=priced(self.profile, reply.usage))

    def _pay_for_part(self, input_tokens: int, pieces: list[str]) -> float:
        """A reply that began is charged for, though its count never came."""
        if len(pieces) <= 1 and not any(pieces):  # a stream opens before the model has done anything
            return 0
        said = max(len(pieces), len("".join(pieces)) // 4)  # reasoning arrives as empty pieces
        usage = priced(self.profile, Usage(input_tokens, said, cost_usd=None))
        self.context.run.append([ModelFailed(0, usage)])
        return usage.cost_usd or 0

    def _affordable_reply(self, input_tokens: int, lost: float) -> int | None:
        """In tokens. `lost` is what this call's earlier tries cost, which the state does not hold yet."""
        state, context_tokens = self.context.state, self.profile.context_tokens
        limit, spent = state.allowance.max_cost_usd, state.spending.known_cost + lost
        allowance = None if limit is None else affordable_output(self.profile, input_tokens, limit - spent)
        if allowance == 0:
            reason = f"${spent:.4f} is spent, and another call could pass the ${limit:g} limit."
            raise GiveUp("budget_exhausted", f"{reason} Resume with a higher --max-cost-usd.")
        # Some servers refuse a limit that is more than the rest of the context.
        room = self.profile.max_output_tokens or max(context_tokens - input_tokens * 5 // 4, context_tokens // 5)
        return allowance and min(allowance, room)

    def _wait_to_retry(self, error: Unavailable, failures: int) -> None:
        pause = pause_after(error, failures)
        if pause > _LONGEST_WAIT_SECONDS:
            raise ModelError(f"{error} The server asks for a wait of {math.ceil(pause / 60)} minutes.")
        if failures > self.profile.retries:
            raise error
        self.context.run.append([Noted(f"{error.cause}; trying again in {pause:.0f} s")])
        until = time.monotonic() + pause
        while time.monotonic() < until:
            if self.context.cancelled():
                raise Cancelled from None
            time.sleep(0.02)


def pause_after(error: Unavailable, failures: int) -> float:
    if error.retry_after is not None:
        return error.retry_after
    if isinstance(error, RateLimited):  # most count by the minute, which three of these outlast
        return min(60.0, 5 * 3.0 ** (failures - 1))
    return min(60.0, 2.0 ** (failures - 1)) * random.uniform(0.5, 1)


def _streamed(context: RunContext, model: Model, prompt: Prompt, pieces: list[str]) -> Reply:
    """`pieces` gets the reply as far as it came."""
    file = context.run.folder / f"reply-{os.urandom(4).hex()}.txt"
    outcome, watch = Future[Reply](), Stopwatch()
    tokens = itertools.count(1)  # each piece is at least one
    with file.open("w", errors="replace") as stream:

        def hear(text: str) -> None:
            stream.write(text)  # raises once the call is given up, which ends the request too
            stream.flush()
            pieces.append(text)
            if objection := REPLY.objection("The model's reply", stream.tell()):
                raise ModelError(objection)
            if text and next(tokens) > (prompt.max_output_tokens or math.inf):
                raise ModelError(_LIMIT_IGNORED.format(prompt.max_output_tokens))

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
