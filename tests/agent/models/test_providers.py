"""Reading replies, changing models, and traces."""

import json
import socket
import ssl
from dataclasses import replace
from pathlib import Path

import pytest
import trustme
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from signoff_agent.journal.messages import Message
from signoff_agent.journal.profile import Profile
from signoff_agent.models.openai import OpenAIModel
from signoff_agent.models.protocol import ModelError, Prompt
from signoff_agent.models.redact import Redactor
from signoff_agent.models.text import calls_in_text
from signoff_agent.proposers.builtin.tools.schemas import TOOLS
from signoff_agent.settings import ModelFlags, choose_limits, choose_models
from signoff_checks.errors import UsageError
from support.apis import stream
from support.asking import ask
from support.repo import FIXED, TERSE
from support.server import Fails, ModelServer, Rambles, Says, call, done, edit, fix, write

FIX = '{"name": "edit_file", "arguments": {"path": "calc.py", "old": "a - b", "new": "a + b"}}'


@pytest.mark.parametrize(("options", "whole"), [({}, False), ({"stream": False}, False), ({}, True)])
def test_a_reply_arrives_streamed_or_whole(model, options, whole):
    objects = {"id": "a", "type": "function", "function": {"name": "finish", "arguments": {"summary": "x"}}}
    model.says(Says([objects], "Hello there", as_one_body=whole))
    reply = ask(model, hear=(heard := []).append, **options)
    assert (reply.message.text, reply.message.calls[0].arguments) == ("Hello there", '{"summary": "x"}')
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (1000, 400, 100)
    assert ("Hello" in heard) == (not options and not whole)


def test_giving_up_a_reply_hangs_up_so_that_the_provider_stops_and_the_next_call_works(model):
    def give_up(_):
        raise ModelError("given up")

    model.says(rambling := Rambles(), "Hello again")
    client, prompt = OpenAIModel(Profile("test-model", model.url), "key"), Prompt([Message("user", "hello")], [])
    with pytest.raises(ModelError, match="given up"):
        client.reply(prompt, give_up)
    assert rambling.hung_up.wait(30)
    assert client.reply(prompt, [].append).message.text == "Hello again"


def test_calls_without_an_index_repeated_usage_and_split_reasoning(model):
    usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 50}
    thoughts = [{"text": "so "}, {"text": "then", "signature": "s"}]
    deltas = [
        {
            "role": "assistant",
            "tool_calls": [item],
            "reasoning_details": [{"type": "reasoning.text", "index": 0, **thought}],
        }
        for item, thought in zip([fix(), done()], thoughts, strict=True)
    ]
    model.says(stream(*({"choices": [{"delta": d, "finish_reason": "stop"}], "usage": usage} for d in deltas)))
    reply = ask(model)
    assert [item.name for item in reply.message.calls] == ["edit_file", "finish"]
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (20, 30)
    assert [(block["text"], block["signature"]) for block in reply.message.opaque["reasoning_details"]] == [
        ("so then", "s")
    ]


def test_a_companys_own_certificate_authority(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ModelServer(context) as server:
        server.says("trusted")
        with pytest.raises(ModelError, match="SSL_CERT_FILE"):
            ask(server)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert ask(server).message.text == "trusted"
        server.shutdown()


@pytest.mark.thorough
def test_fumbled_calls_write_nothing_and_each_gets_a_result(repo, model):
    half = write("calc.py", FIXED)
    half["function"]["arguments"] = half["function"]["arguments"][:-9]
    nameless = [call("list_files") | {"id": None}, call("search", pattern="a") | {"id": ""}]
    twins = [call("read_file", path=path) | {"id": "same"} for path in ("calc.py", "test_calc.py")]
    model.says(Says([write("cut.py", "")], finish_reason="length"), Says([write("dropped.py", "")], finish_reason=None))
    model.says([half, *nameless, *twins], f"Here:\n```json\n{FIX}\n```", done())
    assert repo.run("--accept").code == 0
    assert repo.git("status", "--short") == " M calc.py\n"
    assert [text[:6] == "Error:" for text in model.results()] == [True, True, False, False, False, False, False]
    messages = model.requests[-1]["messages"]
    ids = [item["id"] for message in messages for item in message.get("tool_calls", ())]
    assert ids == list(dict.fromkeys(message["tool_call_id"] for message in messages if message["role"] == "tool"))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (f"<tool_call>{FIX}</tool_call>", ["edit_file"]),
        (f'{FIX}\n{{"name": "finish"}}', ["edit_file", "finish"]),
        (f'{{"name": "TOOL", "arguments": {FIX}}}', ["TOOL"]),
        (f"{FIX}\n</think>\nThat fixes it.", ["edit_file"]),
        (FIX[:-9], [""]),
        (FIX.replace('"', "'"), [""]),
        ('edit_file(path="calc.py")', [""]),
        (f"<think>{FIX}</think>Done.", []),
        ('It returns {"name": "kim"} now, so I finish (for real).', []),
    ],
)
def test_a_call_written_as_text_is_parsed_or_diagnosed(text, names):
    assert [item.name for item in calls_in_text(text, TOOLS)[1]] == names


def test_opaque_fields_go_back_unchanged_also_after_a_pause(repo, model):
    signature = {"extra_content": {"google": {"thought_signature": "abc"}}}
    model.says(
        Says([write("uv.lock", "") | signature], extra={"reasoning_content": "hmm"}), call("ask_human", question="?")
    )
    repo.approve(repo.run())
    sent = model.requests[1]["messages"][2]
    assert (sent["reasoning_content"], sent["tool_calls"][0]["extra_content"]) == ("hmm", signature["extra_content"])


def test_a_server_that_refuses_tools_gets_text_under_the_same_policy(repo, model):
    protected = json.dumps({"name": "write_file", "arguments": {"path": "uv.lock", "content": ""}})
    model.says(Fails(400, "test-model does not support tools"), f"<tool_call>{protected}</tool_call>", FIX, "Done.")
    assert repo.reject(repo.run("--accept"), "leave it").code == 0
    last = model.requests[-1]
    assert "tools" not in last
    assert [message["role"] for message in last["messages"]] == ["system", *["user", "assistant"] * 2, "user"]


def test_retries_then_the_fallback_then_a_resumable_error(repo, model):
    busy = Fails(429, headers={"retry-after": "0"})
    model.says(busy, fix(), *[Fails(500, "down for my-own-key", {"retry-after": "0"})] * 8)
    result = repo.run("--accept", "--fallback-model", "spare", env={"OPENAI_API_KEY": "my-own-key"})
    assert "my-own-key" not in result.out + result.err
    assert (result.code, result["status"], result.err.count("\n")) == (1, "error", 1)
    assert [request["model"] for request in model.requests] == ["test-model"] * 6 + ["spare"] * 4
    assert "trying again in 0 s" in result.out
    model.says(done())
    assert repo.signoff("resume", result["run"]).code == 0


def test_an_unreachable_endpoint(repo, config):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        config(f'[profiles.local]\nbase_url = "http://127.0.0.1:{unused.getsockname()[1]}/v1"\nretries = 0\n')
        result = repo.signoff("run", "--model", "local")
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Start the server, or correct --base-url" in result.err


def test_the_router_moves_up_after_a_failed_attempt_and_each_call_is_priced(repo, model, config):
    config(
        f'[profiles.big]\nmodel = "huge"\nbase_url = "{model.url}"\n'
        "prices = {input = 10, output = 20, cached_input = 5}\n"
    )
    model.says([edit("a - b", "a * b"), done()], [edit("*", "+"), done()])
    result = repo.run(
        "--accept", "--model", "gpt-4o-mini", "--strong-model", "big", env={"OPENAI_API_KEY": "for-openai"}
    )
    assert [request["model"] for request in model.requests] == ["gpt-4o-mini", "huge"]
    assert [headers["authorization"] for headers in model.headers] == ["Bearer for-openai", "Bearer none"]
    assert "now using huge: attempt 1 failed" in result.out
    assert [attempt["usage"]["cost_usd"] for attempt in result["attempts"]] == pytest.approx([0.00018, 0.01])
    assert result["usage"]["cost_usd"] == pytest.approx(0.01018)


def test_the_cost_limit_is_hard_and_carries_across_resumes(repo, model, config):
    config(f'[profiles.test-model]\nbase_url = "{model.url}"\nprices = {{input = 1000, output = 1000}}\n')
    repo.commit({"signoff.yaml": "limits: {max_cost_usd: 100}\n"})
    model.says(call("read_file", path="calc.py"), fix())
    result = repo.run("--accept", *TERSE, env={"SIGNOFF_MAX_COST_USD": "2"})
    assert (result.code, result["usage"]["cost_usd"]) == (6, pytest.approx(1.1))
    assert model.requests[0]["max_tokens"] < 1000
    assert (repo.signoff("resume", result["run"]).code, len(model.requests)) == (6, 1)
    assert "price of other is unknown" in repo.run("--model", "other", "--max-cost-usd", "1").err


def test_settings(config, tmp_path):
    (tmp_path / "config.toml").write_bytes(
        b'\xef\xbb\xbfmodel = "A"\r\n[limits]\r\nmax_model_calls = 9\r\n[profiles.a]\r\napi_key = "k"\r\n'
    )
    assert choose_models(ModelFlags()).first == Profile("a", name="a", api_key_env="OPENAI_API_KEY")
    assert [choose_limits({"max_model_calls": n}, {}).max_model_calls for n in (5, 50)] == [5, 9]
    models = choose_models(ModelFlags("small", fallback_model="a", base_url="http://localhost:1/v1"))
    assert models.fallback.base_url == Profile.base_url
    assert choose_models(ModelFlags("other"), models) == replace(models, first=replace(models.first, model="other"))
    config('[profiles.a]\nbase_uri = ""\n')
    with pytest.raises(UsageError, match=r"unknown key `base_uri`\. Did you mean `base_url`"):
        choose_models(ModelFlags("a"))


@pytest.mark.parametrize("asked", [True, False])
@pytest.mark.thorough
def test_traces_leave_only_when_asked_for(repo, model, asked):
    collector = model.url.removesuffix("/v1")
    env = {"LANGSMITH_TRACING": "true", "LANGSMITH_API_KEY": "k", "LANGSMITH_ENDPOINT": f"{collector}/langsmith"}
    env |= {"OTEL_EXPORTER_OTLP_ENDPOINT": collector, "SIGNOFF_TRACE": "langsmith,opentelemetry" * asked}
    model.says(call("ask_human", question="?"))
    run = repo.run("private task", env=env, fresh=True)["run"]
    spans = b"".join(body for path, body in model.others if path == "/v1/traces")
    assert (b"chat test-model" in spans, b"gen_ai.usage.input_tokens" in spans, b"execute_tool" in spans) == (
        asked,
    ) * 3
    assert b"private task" not in spans
    assert any(path.startswith("/langsmith/runs") for path, _ in model.others) == asked == bool(model.others)
    assert "Traceback" not in (Path(repo.root).parent / f"home/runs/{run}/worker.log").read_text()


@pytest.mark.thorough
def test_a_trace_is_whole_and_names_the_real_provider(repo, model, profile):
    profile(provider="mistral")
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": model.url.removesuffix("/v1"), "SIGNOFF_TRACE": "opentelemetry"}
    model.says(write("uv.lock", ""), call("ask_human", question="?"))
    repo.signoff("approve", *repo.run(env=env).request, env=env)

    def spans():
        batches = (ExportTraceServiceRequest.FromString(body) for _, body in model.others)
        return [span for batch in batches for scope in batch.resource_spans[0].scope_spans for span in scope.spans]

    model.until(lambda: sum(span.name == "chat test-model" for span in spans()) == 2)
    (root,) = (span for span in spans() if not span.parent_span_id)
    assert {(s.trace_id, s.parent_span_id) for s in spans() if s != root} == {(root.trace_id, root.span_id)}
    named = (item.value.string_value for s in spans() for item in s.attributes if item.key == "gen_ai.provider.name")
    assert set(named) == {"mistral_ai"}


def test_a_log_id_that_passes_for_a_card_number_is_not_hidden():
    ids = [f"log:20261229-131402-{n:08d}" for n in range(100)] + ["log:4111111111111111"]
    redactor = Redactor("run", True)
    assert [redactor.hide(f'read_file("{one}")') for one in ids] == [f'read_file("{one}")' for one in ids]
    assert "CARD_" in redactor.hide("backlog: 4111111111111111")
