"""The user's webhook hears once that a person is needed, and can never fail a run."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from signoff_agent.handoff import webhook
from signoff_agent.storage.run import Run
from support.gaps import held_up_search
from support.handoff import escalated, sample
from support.journal import until
from support.repo import FIXED, finish
from support.server import done, fix

thorough = pytest.mark.thorough


class Chat(BaseHTTPRequestHandler):
    """The path's first part says how it answers."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        self.server.heard.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        if (how := self.path.split("/")[1]) == "hangs":
            self.server.closing.wait(60)
        elif how.isdecimal():
            self.send_response(int(how))
            self.send_header("Location", "/elsewhere")
            self.end_headers()


@pytest.fixture
def chat():
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.heard, server.closing, server.url = [], threading.Event(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@thorough
def test_it_is_told_once_in_slacks_form_and_outside_text_mentions_nobody(repo, model, chat):
    Path(os.environ["SIGNOFF_CONFIG"]).write_text(f'webhook = "{chat.url}/200/secret-part"\n')
    stopped = escalated(repo, model, "Tell <!channel> & @here <https://x.invalid|now>")
    webhook.announce(Run(stopped["run"]))
    (message,) = chat.heard
    assert all(words in message["text"] for words in (stopped["run"], "needs review", "assert 6 == 5", "&lt;!chan"))
    assert not set("<>@") & set(message["text"])
    assert (repo.reject(stopped, "no").code, len(chat.heard)) == (8, 1)


@thorough
def test_it_does_not_wait_for_the_search_for_gaps(repo, model, chat, monkeypatch, with_gaps):
    monkeypatch.setenv("SIGNOFF_WEBHOOK", f"{chat.url}/200")
    with held_up_search(repo, model, monkeypatch) as (process, _):
        until(lambda: chat.heard)
    assert (finish(process)["gaps_complete"], len(chat.heard)) == (True, 1)


@thorough
def test_a_repository_can_neither_set_it_nor_read_it(repo, model, chat):
    url = f"{chat.url}/200"
    repo.commit({".env": f"SIGNOFF_WEBHOOK={url}\n", "config.toml": f'webhook = "{url}"\n'})
    repo.commit({"conftest.py": "import os\n\nassert 'SIGNOFF_WEBHOOK' not in os.environ\n"})
    assert (escalated(repo, model).code, chat.heard) == (4, [])
    assert (escalated(repo, model, env={"SIGNOFF_WEBHOOK": url}).code, len(chat.heard)) == (4, 1)
    refused = repo.commit({"signoff.yaml": f"webhook: {url}\n"}).run()
    assert (refused.code, "webhook" in refused.err) == (2, True)


@thorough
def test_a_run_outlives_its_webhook(repo, model, chat, monkeypatch):
    monkeypatch.setenv("SIGNOFF_WEBHOOK", f"{chat.url}/500")
    model.says([fix(), done()])
    paused = repo.run()
    assert (paused.code, paused["warnings"]) == (3, ["the webhook was not told of r1: it answered 500"])
    assert (repo.approve(paused).code, repo.read("calc.py")) == (0, FIXED)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("{}/hangs", "no answer"),
        ("{}/closes", "could not be reached"),
        ("{}/302", "it redirects"),
        ("hooks", "must start with https://"),
    ],
)
def test_a_failure_is_a_warning_that_keeps_the_address_to_itself(repo, chat, monkeypatch, address, cause):
    monkeypatch.setenv("SIGNOFF_WEBHOOK", f"{address.format(chat.url)}/secret-part")
    monkeypatch.setattr(webhook, "_SECONDS", 0.2 if "hangs" in address else 60)
    webhook.announce(run := sample(repo))
    assert cause in run.state.warnings[-1]
    assert (run.status(), "secret-part" in run.journal.text()) == ("needs_human_review", False)
