"""The verbs that measure Signoff."""

from argparse import ArgumentTypeError
from datetime import date, timedelta
from pathlib import Path

from signoff_tui.cli.flags.common import Verbs, amount, budgets, check, count, many, server

_CHECK_RATE = "what an hour of checks costs (default 0)"


def add(verbs: Verbs) -> None:
    _bench(verbs)
    _stats(verbs)


def _bench(verbs: Verbs) -> None:
    verb = verbs.add("bench", "compare an agent with and without Signoff, on hidden tests", json=False)
    tasks = verb.add_argument_group("tasks")
    many(tasks, "--tasks", "PATH", "a task file, a folder of them, or `shipped` (default)")
    tasks.add_argument("--from-history", type=count, metavar="N", help="use this repository's last N fixes")
    tasks.add_argument("--only", type=Path, metavar="FILE", help="run only the task ids that FILE lists")
    tasks.add_argument("--limit", type=count, metavar="N", help="run only the first N tasks")
    tasks.add_argument(
        "--repos", type=Path, metavar="DIR", help="the clones for SWE-bench tasks (default: beside the tasks)"
    )
    check(tasks)
    tasks.add_argument("--jobs", type=count, default=1, metavar="N", help="how many runs at once (default 1)")

    who = verb.add_argument_group("who is measured")
    for flag, value in (("--model", "NAME"), ("--agent", "NAME"), ("--acp", "CMD"), ("--agent-command", "CMD")):
        many(who, flag, value, "one to measure, as for `run`")
    server(who)
    budgets(verb)

    results = verb.add_argument_group("results")
    results.add_argument("--out", type=Path, metavar="DIR", help="store results here, and resume from them")
    instead = results.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="only print the tasks")
    instead.add_argument("--show", type=Path, metavar="DIR", help="only print stored results")
    form = results.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown")
    results.add_argument("--chart", type=Path, metavar="FILE", help="also write an SVG chart")
    results.add_argument("--check-rate", type=_rate, metavar="USD", help=_CHECK_RATE)


def _stats(verbs: Verbs) -> None:
    verb = verbs.add("stats", "sum up your runs and their cost")
    verb.add_argument("--team", action="store_true", help="use the team's runs instead of yours")
    verb.add_argument(
        "--period", choices=["day", "week", "month"], default="week", help="how to group them (default week)"
    )
    verb.add_argument("--since", type=_day, metavar="WHEN", help="a date such as 2026-03-01, or days such as 30d")
    verb.add_argument("--repository", type=Path, metavar="PATH", help="only this repository's runs")
    verb.add_argument("--model", metavar="NAME", help="only runs that started with this model")
    verb.add_argument("--check-rate", type=_rate, default=0, metavar="USD", help=_CHECK_RATE)


def _rate(text: str) -> float:
    return 0 if text.strip("0.") == "" and "0" in text else amount(text)


def _day(text: str) -> date:
    try:
        return date.today() - timedelta(int(text[:-1])) if text.endswith("d") else date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"`{text}` is neither a date such as 2026-03-01 nor days such as 30d") from None
