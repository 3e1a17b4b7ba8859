"""An agent that speaks the Agent Client Protocol. It sends each prompt to the scripted model, and runs the reply.

The reply is Python that calls the functions below. After the model's address can come `forgetful` or `logged-out`.
"""

import json
import os
import subprocess
import sys
import urllib.request
import uuid
from pathlib import Path

URL, *TRAITS = sys.argv[1:]
session = {"id": "", "how": "", "mode": "yolo", "answers": []}
KINDS = ("allow_always", "allow_once", "reject_always", "reject_once")


class Cancelled(Exception):
    pass


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    return json.loads(line) if (line := sys.stdin.readline()) else sys.exit()


def update(kind, /, **fields):
    send(method="session/update", params={"sessionId": session["id"], "update": {"sessionUpdate": kind, **fields}})


def say(text):
    for piece in (text[:9], text[9:]):
        update("agent_message_chunk", content={"type": "text", "text": piece})


def plan(**steps):
    update("plan", entries=[{"content": title, "status": state, "priority": "high"} for title, state in steps.items()])


def tool(act, asks=True, **call):
    call_id = uuid.uuid4().hex
    update("tool_call", toolCallId=call_id, status="pending", **call)
    answer = "allow_once"
    if asks:
        options = [{"optionId": f"{kind}!", "name": "?", "kind": kind} for kind in KINDS]
        params = {"sessionId": session["id"], "toolCall": {"toolCallId": call_id}, "options": options}
        send(id=call_id, method="session/request_permission", params=params)
        while (message := receive()).get("id") != call_id:
            pass
        if not (answer := message["result"]["outcome"].get("optionId", "").rstrip("!")):
            raise Cancelled
        session["answers"].append(answer)
    if answer == "allow_once":
        act()
    update("tool_call_update", toolCallId=call_id, status="completed" if answer == "allow_once" else "failed")


def edit(path, old, new, asks=True):
    file = Path(path).absolute()
    diff = {"type": "diff", "path": str(file), "oldText": old, "newText": new}

    def act():
        file.write_text(file.read_text().replace(old, new) if old else new)

    tool(act, asks, kind="edit", title=f"Edit {path}", content=[diff], locations=[{"path": str(file)}])


def fix(sign="+"):
    edit("calc.py", Path("calc.py").read_text(), f"def add(a, b):\n    return a {sign} b\n")


def run(command, asks=True):
    def act():
        subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    tool(act, asks, kind="execute", title="Run it", rawInput={"command": command})


def think(text=""):
    """Asks the model what to do next."""
    facts = session | {"files": {file.name: file.read_text() for file in Path().glob("*.py")}, "pid": os.getpid()}
    body = {"model": "agent", "messages": [{"role": "user", "content": text}], **facts}
    reply = json.load(urllib.request.urlopen(f"{URL}/chat/completions", json.dumps(body).encode()))
    exec(reply["choices"][0]["message"]["content"], globals())


def wait_to_be_cancelled():
    while receive().get("method") != "session/cancel":
        pass
    raise Cancelled


def prompt(params):
    globals()["reply"] = {"result": {"stopReason": "end_turn"}}
    try:
        think(params["prompt"][0]["text"])
    except Cancelled:
        return {"result": {"stopReason": "cancelled"}}
    return globals()["reply"]


def answer(method, params):
    modes = {"currentModeId": "yolo", "availableModes": [{"id": name, "name": name} for name in ("yolo", "default")]}
    if method == "initialize":
        return {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}
    if method == "session/new" and "logged-out" in TRAITS:
        return {"error": {"code": -32000, "message": "Authentication required"}}
    if method == "session/new":
        session.update(id=uuid.uuid4().hex, how="new")
        return {"result": {"sessionId": session["id"], "modes": modes}}
    if method == "session/load" and "forgetful" not in TRAITS:
        session.update(id=params["sessionId"], how="loaded")
        say("Words from an earlier turn.")
        return {"result": {"modes": modes}}
    if method == "session/set_mode":
        session["mode"] = params["modeId"]
        return {"result": {}}
    return prompt(params) if method == "session/prompt" else {"error": {"code": -32002, "message": "Not found"}}


print("A banner, which is no message.", flush=True)
while True:
    if "id" in (request := receive()) and "method" in request:
        send(id=request["id"], **answer(request["method"], request["params"]))
