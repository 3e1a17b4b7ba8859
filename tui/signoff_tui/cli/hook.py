"""`signoff hook`: install the gate in another agent, and answer that agent's hooks."""

import json
import shlex
import shutil
import sys
import traceback
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path

from signoff_agent.hooks.agents import AGENTS, USUAL_TIMEOUT
from signoff_agent.hooks.event import HookEvent, Reply, read_event
from signoff_agent.hooks.session import Terms, begin_session
from signoff_agent.hooks.stop import answer_stop
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.trees.checkout import Checkout
from signoff_tui.cli.flags import parser
from signoff_tui.text import one_line, safe


def main(arguments: Namespace) -> int:
    from signoff_agent.hooks.installing import install, uninstall  # the hooks themselves have no time for it

    agent = AGENTS[arguments.agent]
    file = Checkout.around(Path.cwd()).root / agent.settings
    if arguments.action == "uninstall":
        said = f"Took Signoff's hooks out of {file}." if uninstall(file) else f"{file} has none of Signoff's hooks."
    elif install(
        file, arguments.agent, _program(arguments), _terms(arguments).flags, arguments.timeout or USUAL_TIMEOUT
    ):
        said = f"Added Signoff's hooks to {file}. They judge the work each time {agent.title} stops. {agent.afterwards}"
    else:
        said = f"{file} has these hooks already."
    print(one_line(said))
    return 0


def answer_agent() -> int:
    """For `start` and `stop`. Whatever happens, this prints one JSON object and exits 0."""
    if {"-h", "--help"} & set(sys.argv):
        parser("hook").parse_args()
    event, failing = HookEvent(), "judge this work" if sys.argv[2] == "stop" else "take this session's snapshot"
    try:
        with redirect_stdout(sys.stderr):
            event = read_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
            reply = _reply(event)
    except (Exception, KeyboardInterrupt) as error:
        if not isinstance(error, SignoffError | OSError | KeyboardInterrupt):
            traceback.print_exc()
        reply = Reply(to_person=f"Signoff could not {failing}: {str(error) or type(error).__name__}")
    reply = Reply(safe(reply.to_agent), one_line(reply.to_person, 2000))
    if reply.to_person:
        print(reply.to_person, file=sys.stderr)
    print(json.dumps(event.answer(reply)))
    return 0


def _reply(event: HookEvent) -> Reply:
    try:
        arguments = parser("hook").parse_args()
    except SystemExit:
        raise UsageError(f"`signoff {shlex.join(sys.argv[1:])}` has a wrong flag. Install the hook again.") from None
    if arguments.action == "start":
        begin_session(event)
        return Reply()
    name = "cursor" if event.is_from_cursor else arguments.agent
    agent = AGENTS[name].title if name else "an agent"
    return answer_stop(event, _terms(arguments), agent, arguments.timeout or event.usual_timeout)


def _terms(arguments: Namespace) -> Terms:
    return Terms(tuple(arguments.target), arguments.require_proof, tuple(arguments.check))


def _program(arguments: Namespace) -> str:
    """A full path, because an agent that cannot find its hook goes on without it."""
    return arguments.program or shlex.quote(str(Path(shutil.which(sys.argv[0]) or sys.argv[0]).absolute()))
