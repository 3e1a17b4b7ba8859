"""The verbs of a team that shares a database."""

from argparse import ArgumentParser

from signoff_tui.cli.flags.browsing import days
from signoff_tui.cli.flags.common import Verbs, allow_command, amount, budgets, checks, count, models


def add(verbs: Verbs) -> None:
    _team(verbs.add("team", "manage a team's database and shared runs", json=False))
    worker = verbs.add("worker", "do the team's queued runs for this repository", json=False)
    worker.add_argument("--once", action="store_true", help="exit when the queue is empty")
    worker.add_argument("--jobs", type=count, default=1, metavar="N", help="how many runs at once (default 1)")
    lease = "take over a run whose worker is silent this long (default 20)"
    worker.add_argument("--lease-seconds", type=amount, default=20, metavar="N", help=lease)
    allow_command(worker)
    checks(worker)
    models(worker)
    budgets(worker)


def _team(team: ArgumentParser) -> None:
    actions = team.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, purpose: str, *ids: str) -> ArgumentParser:
        parser = actions.add_parser(name, help=purpose, description=purpose)
        for positional in ids:
            parser.add_argument(positional, metavar=positional.upper())
        return parser

    action("init", "create or upgrade the database")
    role = action("role", "set a database user's role", "name")
    role.add_argument("role", type=str.lower, choices=["viewer", "engineer", "oncall", "admin"])
    action("roles", "list the roles")
    action("take", "take a run, so that only you can answer it", "run")
    action("release", "give a run up", "run")
    action("assign", "give a run to someone", "run", "name")
    action("reopen", "recover a run from a lost machine or the queue", "run")
    environment = action("env", "change a run's environment", "run")
    environment.add_argument("env", type=str.lower, choices=["dev", "staging", "prod"])
    audit = action("audit", "print the audit trail")
    audit.add_argument("run", nargs="?", metavar="RUN")
    audit.add_argument("--limit", type=count, default=200, metavar="N", help="the latest entries (default 200)")
    audit.add_argument("--json", action="store_true", help="print JSON")
    gc = action("gc", "remove old finished runs")
    gc.add_argument("--older-than", type=days, default=90, metavar="DAYS", help="keep what is newer (default 90)")
