"""An outside agent for the tests. It sends its input to the scripted model, and runs the reply as a shell script."""

import shlex
import sys
from pathlib import Path

_PROGRAM = """
import json, os, sys, urllib.request
body = json.dumps({"model": "agent", "messages": [{"role": "user", "content": sys.stdin.read()}]})
reply = json.load(urllib.request.urlopen(sys.argv[1] + "/chat/completions", body.encode()))
os.execvp("sh", ["sh", "-c", reply["choices"][0]["message"]["content"]])
"""
FIX = "sed -i 's/a . b/a + b/' calc.py; echo Looking.; echo; echo It subtracted."
WRONG_FIX = "sed -i 's/a . b/a * b/' calc.py; echo Done."


def agent_command(model):
    return shlex.join([sys.executable, "-ISc", _PROGRAM, model.url])


def acp_command(model, *traits):
    return shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("acp_agent.py")), model.url, *traits])
