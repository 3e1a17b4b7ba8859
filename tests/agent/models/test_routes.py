"""Proxies and headers. Every host here is reached only by way of a proxy on loopback, which answers for it."""

import os
import socket
import socketserver
import threading

import pytest

from signoff_agent.models.protocol import ModelError
from signoff_agent.models.route import proxy_for
from signoff_agent.onboarding.draft import Draft
from signoff_agent.onboarding.probe import probe
from support import provider_rules as rules
from support.asking import ask, profile_at
from support.server import Fails, done, fix

REMOTE = "http://models.test/v1"
BOTH_LIBRARIES = pytest.mark.parametrize("api", ["chat", "messages"])


@pytest.fixture(autouse=True)
def _no_proxy_of_the_machines(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def nobody():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def socks(model):
    """A SOCKS 5 proxy behind which every host is the model server."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for answer in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                self.request.recv(512)
                self.request.sendall(answer)
            model.finish_request(self.request, self.client_address)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def ask_by_proxy(model, /, base_url=REMOTE, **settings):
    assert "127.0.0.1" in proxy_for(profile_at(model, base_url=base_url, **settings)).url
    model.says("Here.")
    return ask(model, base_url=base_url, **settings)


@BOTH_LIBRARIES
@pytest.mark.parametrize("setting", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_is_used(model, socks, monkeypatch, setting, api):
    monkeypatch.setenv(setting, f"socks://{socks}/" if setting == "ALL_PROXY" else f"127.0.0.1:{model.server_port}")
    assert ask_by_proxy(model, api=api).message.text == "Here."
    assert model.requests[0].host == "models.test"


def test_openais_own_variable_comes_first_and_no_proxy_overrules_it(model, nobody, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://{nobody}")
    monkeypatch.setenv("OPENAI_PROXY", f"http://127.0.0.1:{model.server_port}")
    assert ask_by_proxy(model).message.text == "Here."
    monkeypatch.setenv("NO_PROXY", "example.test, .test")
    assert proxy_for(profile_at(model, base_url=REMOTE)) is None


@BOTH_LIBRARIES
def test_a_model_on_this_machine_is_reached_directly(model, nobody, monkeypatch, api):
    for setting in ("HTTP_PROXY", "ALL_PROXY", "OPENAI_PROXY", "ANTHROPIC_PROXY"):
        monkeypatch.setenv(setting, f"{'socks' if setting == 'ALL_PROXY' else 'http'}://{nobody}")
    model.says("Here.")
    assert ask(model, api=api).message.text == "Here."


@pytest.mark.parametrize("address", ["http://kim:hunter2@{nobody}", "socks4://{nobody}", "http://127.0.0.1:{port}"])
def test_a_proxy_that_fails_is_named(model, nobody, monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address.format(nobody=nobody, port=model.server_port))
    model.says(Fails(407))
    with pytest.raises(ModelError, match=r"the proxy \S*127\.0\.0\.1:\d+ \(ALL_PROXY\)") as caught:
        ask_by_proxy(model)
    assert "hunter2" not in str(caught.value)


def test_a_proxy_that_will_not_tunnel_is_quoted(model, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{model.server_port}")
    with pytest.raises(ModelError, match=r"\(HTTPS_PROXY\) refused \(.*501.*NO_PROXY"):
        ask_by_proxy(model, "https://models.test/v1")


def test_a_providers_address_chooses_its_quirks(model, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{model.server_port}")
    model.enforces(rules.reasoning_model)
    ask_by_proxy(model, "http://api.openai.com/v1", max_output_tokens=500)
    ask_by_proxy(model, "http://openrouter.ai/api/v1", reasoning_effort="low")
    assert (model.requests[0]["max_completion_tokens"], model.requests[1]["reasoning"]) == (500, {"effort": "low"})
    assert [request.get("store") for request in model.requests] == [False, None]


@pytest.mark.parametrize(
    ("settings", "is_openai"),
    [
        ({"base_url": "http://api.openai.com/v1"}, True),
        ({"base_url": "http://api.mistral.ai/v1", "name": ""}, False),
        ({}, False),
        ({"api": "messages"}, False),
    ],
)
def test_one_providers_headers_reach_no_other(model, monkeypatch, settings, is_openai):
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{model.server_port}")
    for maker in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Team: private")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "private")
    ask_by_proxy(model, **settings)
    sent = {name.lower(): value for name, value in model.headers[0].items()}
    private = {name for name, value in sent.items() if "private" in value}
    assert private == ({"x-team", "openai-organization", "openai-project"} if is_openai else set())
    assert sent.get("x-api-key", sent.get("authorization")).endswith("my-own-key")


@pytest.mark.thorough
def test_doctor_and_a_run_agree(repo, model, profile, socks, nobody):
    def doctor(*flags, proxy):
        rows = repo.signoff("doctor", "--json", *flags, env={"ALL_PROXY": f"socks://{proxy}"})["checks"]
        return next((row["status"], row["detail"]) for row in rows if row["subject"] == "model")

    profile(base_url=REMOTE, retries=0)
    status, words = doctor(proxy=nobody)
    failed = repo.run(env={"ALL_PROXY": f"socks://{nobody}"})
    assert (status, failed["status"]) == ("warning", "error")
    assert f"{nobody} (ALL_PROXY)" in failed["reason"]
    assert failed["reason"] in words
    model.says(done(), [fix(), done()])
    assert doctor("--call-model", proxy=socks)[0] == "ok"
    assert repo.run("--accept", env={"ALL_PROXY": f"socks://{socks}"}).code == 0


@BOTH_LIBRARIES
@pytest.mark.parametrize(("status", "works"), [(200, True), (404, True), (401, False)])
def test_doctor_tries_the_key_without_calling_the_model(model, api, status, works):
    model.listing_status = status
    outcome = probe(Draft(profile_at(model, api=api), "key"), calls_model=False)
    assert (outcome.works, "Check the key" not in outcome.words, model.requests) == (works, works, [])
