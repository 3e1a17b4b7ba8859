"""A model server on loopback that says what a test tells it to, and refuses what its rules forbid."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.apis import APIS, stream

_ids = itertools.count()


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{next(_ids)}", "type": "function", "function": function}


def edit(old, new, path="calc.py"):
    return call("edit_file", path=path, old=old, new=new)


def write(path, content):
    return call("write_file", path=path, content=content)


def fix():
    return edit("a - b", "a + b")


def done(summary="Fixed."):
    return call("finish", summary=summary)


@dataclass
class Says:
    calls: list = field(default_factory=list)
    text: str = ""
    finish_reason: str | None = "stop"
    """None ends the stream with no word that it is finished."""
    extra: dict = field(default_factory=dict)
    as_one_body: bool = False
    thought: str = ""
    """Reasoning, which Responses and Messages sign."""
    usage: dict = field(default_factory=dict)
    """In the API's own words, over the usual counts."""


@dataclass
class Fails:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)
    body: object = None
    """In place of the usual one around `message`."""


@dataclass
class Waits:
    """Holds the request until the test lets it go."""

    then: object = None
    arrived: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


@dataclass
class Rambles:
    """Streams words until the client hangs up."""

    hung_up: threading.Event = field(default_factory=threading.Event)


class Request(dict):
    def __init__(self, body, path, host):
        super().__init__(json.loads(body))
        self.api, self.host = path.rpartition("/")[2], host


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True
    listing_status = 200

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}/v1"
        self.turns, self.requests, self.headers, self.others = [], [], [], []
        self.rules, self.refusals, self.arrival = [], [], threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def says(self, *turns):
        """A turn is text, a call, a list of calls, one of the classes above, or a function of the request."""
        self.turns += turns

    def enforces(self, *rules):
        """A rule is a function of the request. What it refuses, with words or with `Fails`, uses up no turn."""
        self.rules += rules

    def next_turn(self, request):
        if refusal := next(filter(None, (rule(request) for rule in self.rules)), None):
            self.refusals.append(refusal)
            return Fails(400, refusal) if isinstance(refusal, str) else refusal
        return self.turns.pop(0) if self.turns else Fails(400, "the script has ended")

    def until(self, condition):
        """Waits for something in `others`."""
        with self.arrival:
            assert self.arrival.wait_for(condition, 60)

    def heard(self, request=-1):
        return "\n".join(message["content"] or "" for message in self.requests[request]["messages"])

    def results(self):
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def handle_error(self, request, address):
        """A killed worker leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.others.append((self.path, b""))
        self._send(self.server.listing_status, "application/json", '{"data": []}')

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.endswith(("/chat/completions", "/responses", "/messages")):
            with self.server.arrival:
                self.server.others.append((self.path, body))
                self.server.arrival.notify_all()
            self._send(200, "application/json", "{}")
            return
        request = Request(body, self.path, self.headers["host"])
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        turn = self.server.next_turn(request)
        if isinstance(turn, Waits):
            turn.arrived.set()
            turn.release.wait(120)
            turn = turn.then
        turn = turn(request) if callable(turn) else turn
        if isinstance(turn, Fails):
            body = turn.body or {"error": {"message": turn.message}}
            self._send(turn.status, "application/json", json.dumps(body), turn.headers)
        elif isinstance(turn, Rambles):
            self._ramble(turn)
        elif isinstance(turn, bytes):
            self._send(200, "text/event-stream", turn.decode())
        elif isinstance(turn, str):
            self._reply(request, Says(text=turn))
        else:
            self._reply(request, turn if isinstance(turn, Says) else Says(turn if isinstance(turn, list) else [turn]))

    def _reply(self, request, turn):
        whole, events = APIS[request.api](request, turn)
        if turn.as_one_body or not request.get("stream"):
            self._send(200, "application/json", json.dumps(whole))
        else:
            self._send(200, "text/event-stream", stream(*events).decode())

    def _ramble(self, turn):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        event = json.dumps({"choices": [{"index": 0, "delta": {"role": "assistant", "content": "and "}}]})
        with suppress(ConnectionError):
            while True:
                self.wfile.write(f"data: {event}\n\n".encode())
        turn.hung_up.set()

    def _send(self, status, kind, body, headers=None):
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(body.encode()), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())
