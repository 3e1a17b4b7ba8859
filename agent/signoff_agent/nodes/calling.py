"""One call to the run's model: assembled from its profile, streamed to a file, retried, and open to a stop."""

import os
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace

from signoff_agent.demo.script import ScriptedModel
from signoff_agent.journal.events import Consultation, ModelAsked, ModelConsulted, ModelFailed, Noted
from signoff_agent.journal.state import RunState
from signoff_agent.models.prices import affordable_output, priced
from signoff_agent.models.profile import Profile
from signoff_agent.models.reply import Message, Model, ModelError, Prompt, Reply, Schema, Unavailable
from signoff_agent.models.text import TextProtocol
from signoff_agent.progress.budget import OverBudget, out_of_calls
from signoff_agent.prompt.redact import Redacting, Redactor, without_keys
from signoff_agent.settings import api_key, require_key
from signoff_agent.tracing import model_span
from signoff_agent.workbench import Workbench
from signoff_checks.errors import Cancelled
from signoff_checks.execution.clock import Stopwatch
from signoff_checks.limits import REPLY

_LONGEST_WAIT_SECONDS = 120


def _model_for(state: RunState, profile: Profile) -> Model:
    if profile.protocol == "script":
        return ScriptedModel(state)
    from signoff_agent.models.openai import OpenAIModel  # slow to load, and applying a patch needs no model

    require_key(profile)
    model: Model = OpenAIModel(profile, api_key(profile))
    model = TextProtocol(model) if profile.protocol == "text" else model
    return Redacting(model, Redactor(state.id, profile.redact_personal_data))


def ask_model(workbench: Workbench, profile: Profile, prompt: Prompt) -> Reply:
    state, failures = workbench.state, 0
    if not workbench.connected or workbench.connected[0] != profile:
        workbench.connected = profile, _model_for(state, profile)
    model = workbench.connected[1]
    while True:
        try:
            with model_span(state, profile) as describe:
                reply = _streamed(workbench, model, prompt)
                describe(reply)
            return replace(reply, message=replace(reply.message, text=without_keys(reply.message.text, state.models)))
        except Unavailable as error:
            failures += 1
            pause = error.retry_after if error.retry_after is not None else 2 ** (failures - 1) * random.uniform(0.5, 1)
            if failures > profile.retries or pause > _LONGEST_WAIT_SECONDS:
                raise
            workbench.run.record([Noted(without_keys(f"{error.cause}; trying again in {pause:.0f} s", state.models))])
            until = time.monotonic() + pause
            while time.monotonic() < until:
                if workbench.cancelled():
                    raise Cancelled from None
                time.sleep(0.02)


def within_means(state: RunState, profile: Profile, prompt: Prompt, input_tokens: int) -> Prompt:
    """The prompt, with its reply cut down to what the cost limit leaves."""
    if (limit := state.limits.max_cost_usd) is None:
        return prompt
    allowance = affordable_output(profile, input_tokens, limit - state.known_cost)
    if allowance == 0:
        spent = f"${state.known_cost:.4f} is spent, and another call could pass the ${limit:g} limit."
        raise OverBudget(f"{spent} Resume with a higher --max-cost-usd.")
    return replace(prompt, max_output_tokens=min(filter(None, (allowance, prompt.max_output_tokens)), default=None))


def consult(
    workbench: Workbench,
    purpose: Consultation,
    profile: Profile,
    messages: Sequence[Message],
    tools: Sequence[Schema] = (),
) -> ModelConsulted:
    """One call outside the conversation. It counts against the budgets, and only its words are kept."""
    state = workbench.state
    if state.model_calls >= state.limits.max_model_calls:
        raise OverBudget(out_of_calls(state))
    prompt = Prompt(messages, tools, profile.max_output_tokens)
    prompt = within_means(state, profile, prompt, len(str([messages, tools])) // 3)
    watch = Stopwatch()
    try:
        reply = priced(profile, ask_model(workbench, profile, prompt))
    except ModelError:
        workbench.run.record([ModelFailed(watch.seconds)])
        raise
    text = reply.message.without_thinking.strip()
    return ModelConsulted(purpose, profile.model, text, reply.usage, watch.seconds)


def _streamed(workbench: Workbench, model: Model, prompt: Prompt) -> Reply:
    file = workbench.run.folder / f"reply-{os.urandom(4).hex()}.txt"
    outcome, watch = Future[Reply](), Stopwatch()
    with file.open("w", errors="replace") as stream:

        def hear(text: str) -> None:
            stream.write(text)  # raises once the call is given up, which ends the request too
            stream.flush()
            if objection := REPLY.objection("The model's reply", stream.tell()):
                raise ModelError(objection)

        workbench.run.record([ModelAsked(str(file))])
        # A daemon thread, because a silent server cannot be interrupted and must not hold the worker.
        threading.Thread(target=_fulfil, args=(outcome, lambda: model.reply(prompt, hear)), daemon=True).start()
        try:
            while not wait([outcome], 0.05).done:
                if workbench.cancelled():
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
