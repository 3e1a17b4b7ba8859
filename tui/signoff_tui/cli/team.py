"""`signoff team`: set the team's database up, say who has a run, and read the audit trail."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from signoff_agent.approval.roles import USUAL
from signoff_agent.sharing import managing
from signoff_agent.team.database import SCHEMA, call, query
from signoff_agent.team.setup import migrate
from signoff_checks.words import counted
from signoff_tui.text import one_line

_OPEN_TO_ALL = (
    "Until someone has a role, all who can connect may do anything. Give one with `signoff team role NAME ROLE`."
)


def main(arguments: Namespace) -> int:
    for line in _lines(arguments):
        print(one_line(line, 100_000))
    return 0


def _lines(arguments: Namespace) -> Iterator[str]:
    match arguments.action:
        case "init":
            had = migrate(USUAL)
            done = "is up to date" if had == SCHEMA else "was migrated" if had else "was set up"
            yield from (f"The team's database {done}, at version {SCHEMA}.", *_roles())
        case "role":
            call("set_role", arguments.name, arguments.role)
            yield from _roles()
        case "roles":
            yield from _roles()
        case "take":
            yield managing.take(arguments.run)
        case "release":
            yield managing.assign(arguments.run, None, takes_over=False)
        case "assign":
            yield managing.assign(arguments.run, arguments.name, takes_over=True)
        case "reopen":
            yield managing.reopen(arguments.run, Path.cwd())
        case "env":
            call("set_environment", run := managing.required(arguments.run)["run"], arguments.env)
            yield f"Run {run} is in {arguments.env}."
        case "audit":
            for row in managing.audit_trail(arguments.run, arguments.limit):
                when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(row["time"]))
                words = f"{when} {row['run'] or '-'} {row['who']} {row['event']}: {row['detail']}"
                yield json.dumps(row) if arguments.json else words
        case "gc":
            removed = call("remove_old", float(arguments.older_than))["removed"]
            yield f"Removed {counted(removed, 'finished run')}. The audit trail stays."


def _roles() -> Iterator[str]:
    me, members = call("whoami"), query("SELECT name, role FROM signoff.members ORDER BY name")
    yield f"You are {me['name']} ({me['role']})."
    yield from [f"{member['name']}: {member['role']}" for member in members] or [_OPEN_TO_ALL]
