"""Traces, for those who ask. Without that, nothing but model requests leaves the machine."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from signoff_agent.config.file import load_config
from signoff_agent.config.providers import traced_name
from signoff_agent.journal.messages import Reply
from signoff_agent.journal.profile import Profile
from signoff_agent.journal.state import RunState
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
    from opentelemetry.trace import SpanContext

_BACKENDS = ("langsmith", "opentelemetry")


@cache
def backends() -> frozenset[str]:
    config = load_config()
    named = {name.strip().lower() for name in os.environ.get("SIGNOFF_TRACE", "").split(",")} - {""}
    if unknown := named - set(_BACKENDS):
        raise UsageError(f"SIGNOFF_TRACE holds `{unknown.pop()}`. Use langsmith, opentelemetry, or both with a comma.")
    chosen = named | {name for name in _BACKENDS if getattr(config, name)}
    if "opentelemetry" in chosen and not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
        raise UsageError("OpenTelemetry tracing is on, but its packages are missing. Install Signoff's `otel` extra.")
    return frozenset(chosen)


def configure_tracing() -> None:
    """Call before LangChain loads. A LANGSMITH_TRACING inherited from other work would ship prompts away."""
    for name in [name for name in os.environ if name.startswith(("LANGSMITH_", "LANGCHAIN_"))]:
        if "langsmith" not in backends() or "TRACING" in name:
            del os.environ[name]
    os.environ["LANGSMITH_TRACING"] = str("langsmith" in backends()).lower()


@cache
def _sender() -> "SpanProcessor":
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    return BatchSpanProcessor(OTLPSpanExporter())


@cache
def _provider() -> "TracerProvider":
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider

    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "signoff")})
    )
    provider.add_span_processor(_sender())
    return provider


def _root(state: RunState) -> "SpanContext":
    """Every worker of a run derives the same one, so a run that paused is still one picture."""
    from opentelemetry.trace import SpanContext, TraceFlags

    number = int(state.id, 16) << 64 | int(state.started_at * 1e6)
    return SpanContext(number, number % 2**64, is_remote=False, trace_flags=TraceFlags(TraceFlags.SAMPLED))


@contextmanager
def _span(
    state: RunState, name: str, attributes: Mapping[str, str | int], *, client: bool
) -> Iterator[Callable[..., None]]:
    if "opentelemetry" not in backends():
        yield lambda _: None
        return
    from opentelemetry import trace

    with (
        _provider()
        .get_tracer("signoff")
        .start_as_current_span(
            name,
            trace.set_span_in_context(trace.NonRecordingSpan(_root(state))),
            trace.SpanKind.CLIENT if client else trace.SpanKind.INTERNAL,
            {**attributes, "gen_ai.conversation.id": state.id},
            record_exception=False,  # a provider's error may quote the prompt or the key
            set_status_on_exception=False,
        ) as span
    ):
        try:
            yield span.set_attributes
        except Exception as error:
            span.set_attribute("error.type", type(error).__name__)
            span.set_status(trace.StatusCode.ERROR)
            raise


@contextmanager
def model_span(state: RunState, profile: Profile) -> Iterator[Callable[[Reply], None]]:
    """Spans follow the GenAI conventions, and hold no prompt or reply."""
    address = urlsplit(profile.base_url)
    attributes: dict[str, str | int] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": traced_name(profile),
        "gen_ai.request.model": profile.model,
        "gen_ai.request.stream": profile.stream,
        "server.address": address.hostname or "",
        "server.port": address.port or (443 if address.scheme == "https" else 80),
    }
    with _span(state, f"chat {profile.model}", attributes, client=True) as add:
        yield lambda reply: add(
            {
                "gen_ai.usage.input_tokens": reply.usage.input_tokens,
                "gen_ai.usage.output_tokens": reply.usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": reply.usage.cached_tokens,
                "gen_ai.usage.cache_creation.input_tokens": reply.usage.cache_write_tokens,
            }
        )


@contextmanager
def tool_span(state: RunState, name: str, call: str) -> Iterator[None]:
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call,
        "gen_ai.tool.type": "function",
    }
    with _span(state, f"execute_tool {name}", attributes, client=False):
        yield


def flush_traces(run: Run) -> None:
    """The first worker to get here sends the run's own span, as a run that waits may never have another."""
    if "opentelemetry" not in backends():
        return
    with suppress(FileExistsError):
        (run.folder / "traced").touch(exist_ok=False)
        _send_root(run.state)
    _provider().force_flush(5000)


def _send_root(state: RunState) -> None:
    from opentelemetry.sdk.trace import ReadableSpan
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope

    first = state.started.models.first
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": "signoff",
        "gen_ai.provider.name": first.model if first.agent else traced_name(first),
        "gen_ai.conversation.id": state.id,
    }
    span = ReadableSpan(
        "invoke_agent signoff",
        _root(state),
        resource=_provider().resource,
        attributes=attributes,
        start_time=int(state.started_at * 1e9),
        end_time=time.time_ns(),
        instrumentation_scope=InstrumentationScope("signoff"),
    )
    _sender().on_end(span)
