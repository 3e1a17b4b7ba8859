"""Traces, for those who ask. Without that, nothing but model requests leaves the machine."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from signoff_agent.config import load_config
from signoff_agent.journal.messages import Reply
from signoff_agent.journal.profile import Profile
from signoff_agent.journal.state import RunState
from signoff_checks.errors import UsageError

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider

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
def _provider() -> "TracerProvider":
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "signoff")})
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider


@contextmanager
def _span(
    state: RunState, name: str, attributes: Mapping[str, str | int], *, client: bool
) -> Iterator[Callable[..., None]]:
    if "opentelemetry" not in backends():
        yield lambda _: None
        return
    from opentelemetry import trace

    # Every worker of a run derives the same trace, so a run that paused is still one picture.
    number = int(state.id, 16) << 64 | int(state.started_at * 1e6)
    run = trace.SpanContext(
        number, number % 2**64, is_remote=True, trace_flags=trace.TraceFlags(trace.TraceFlags.SAMPLED)
    )
    with (
        _provider()
        .get_tracer("signoff")
        .start_as_current_span(
            name,
            trace.set_span_in_context(trace.NonRecordingSpan(run)),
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
        "gen_ai.provider.name": "openai",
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


def flush_traces() -> None:
    if "opentelemetry" in backends():
        _provider().force_flush(5000)
