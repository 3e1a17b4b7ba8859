"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import itertools
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


@dataclass
class Fails:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)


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


class ModelServer(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}/v1"
        self.turns, self.requests, self.headers, self.others = [], [], [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def says(self, *turns):
        """A turn is text, a call, a list of calls, one of the classes above, or a function of the request."""
        self.turns += turns

    def heard(self, request=-1):
        return "\n".join(message["content"] or "" for message in self.requests[request]["messages"])

    def results(self):
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def handle_error(self, request, address):
        """A killed worker leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if not self.path.endswith(("/chat/completions", "/responses")):
            self.server.others.append((self.path, body))
            self._send(200, "application/json", "{}")
            return
        request = json.loads(body)
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        turn = self.server.turns.pop(0) if self.server.turns else Fails(400, "the script has ended")
        if isinstance(turn, Waits):
            turn.arrived.set()
            turn.release.wait(120)
            turn = turn.then
        turn = turn(request) if callable(turn) else turn
        if isinstance(turn, Fails):
            self._send(turn.status, "application/json", json.dumps({"error": {"message": turn.message}}), turn.headers)
        elif isinstance(turn, Rambles):
            self._ramble(turn)
        elif isinstance(turn, bytes):
            self._send(200, "text/event-stream", turn.decode())
        elif isinstance(turn, str):
            self._reply(request, Says(text=turn))
        else:
            self._reply(request, turn if isinstance(turn, Says) else Says(turn if isinstance(turn, list) else [turn]))

    def _reply(self, request, turn):
        usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
        usage["prompt_tokens_details"] = {"cached_tokens": 400}
        head = {"id": "reply", "model": request["model"], "created": 0}
        if turn.as_one_body or not request.get("stream"):
            message = {"role": "assistant", "content": turn.text, "tool_calls": turn.calls or None, **turn.extra}
            choice = {"index": 0, "message": message, "finish_reason": turn.finish_reason}
            self._send(200, "application/json", json.dumps(head | {"choices": [choice], "usage": usage}))
            return
        deltas = [{"role": "assistant", **turn.extra}, {"content": turn.text[:5]}, {"content": turn.text[5:]}]
        for index, item in enumerate(turn.calls):
            name, arguments = item["function"]["name"], item["function"]["arguments"]
            first, rest = (arguments[:7], arguments[7:]) if isinstance(arguments, str) else (arguments, "")
            deltas.append({"tool_calls": [item | {"index": index, "function": {"name": name, "arguments": first}}]})
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": rest}}]})
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if turn.finish_reason:
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": turn.finish_reason}]})
            chunks.append({"choices": [], "usage": usage})
        events = "".join(f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
        self._send(200, "text/event-stream", events + "data: [DONE]\n\n" * bool(turn.finish_reason))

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
