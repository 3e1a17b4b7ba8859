"""The verbs of a team that shares a database."""

from argparse import ArgumentParser

from signoff_tui.cli.flags.browsing import days
from signoff_tui.cli.flags.common import Verbs, amount, budgets, check, contract, count, grant, many, models


def add(verbs: Verbs) -> None:
    _team(verbs.add("team", "set up a team's database, take a shared run, or read the audit trail", json=False))
    worker = verbs.add("worker", "do the runs that the team has queued for this repository", json=False)
    worker.add_argument("--once", action="store_true", help="exit when the queue is empty")
    worker.add_argument("--jobs", type=count, default=1, metavar="N", help="how many runs at a time (default 1)")
    lease = "take a run over when its worker has been silent for this long (default 20)"
    worker.add_argument("--lease-seconds", type=amount, default=20, metavar="N", help=lease)
    many(worker, "--allow-command", "PREFIX", "as for `run`")
    contract(worker)
    check(worker, "as for `run`")
    grant(worker)
    models(worker)
    budgets(worker, "attempts for each run (default 3)")


def _team(team: ArgumentParser) -> None:
    actions = team.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, purpose: str, *ids: str) -> ArgumentParser:
        parser = actions.add_parser(name, help=purpose, description=purpose)
        for positional in ids:
            parser.add_argument(positional, metavar=positional.upper())
        return parser

    action("init", "create the schema, or migrate it")
    role = action("role", "give a database role its role in the team", "name")
    role.add_argument("role", type=str.lower, choices=["viewer", "engineer", "oncall", "admin"])
    action("roles", "list who has which role")
    action("take", "say that you are on a run; nobody else can then answer it", "run")
    action("release", "give a run up", "run")
    action("assign", "give a run to someone, whoever has it", "run", "name")
    action("reopen", "take a run back from a machine that is gone, or out of the queue", "run")
    environment = action("env", "move a run to another environment", "run")
    environment.add_argument("env", type=str.lower, choices=["dev", "staging", "prod"])
    audit = action("audit", "print the audit trail, of all runs or of one")
    audit.add_argument("run", nargs="?", metavar="RUN")
    audit.add_argument("--limit", type=count, default=200, metavar="N", help="the latest N entries (default 200)")
    audit.add_argument("--json", action="store_true", help="print JSON")
    gc = action("gc", "remove old finished runs")
    gc.add_argument("--older-than", type=days, default=90, metavar="DAYS", help="keep what is newer (default 90)")
