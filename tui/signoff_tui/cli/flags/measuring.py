"""The verbs that measure Signoff."""

from argparse import ArgumentTypeError
from datetime import date, timedelta
from pathlib import Path

from signoff_tui.cli.flags.common import AGENTS, Verbs, amount, base_url, budgets, check, count, many, server


def add(verbs: Verbs) -> None:
    _bench(verbs)
    _stats(verbs)


def _bench(verbs: Verbs) -> None:
    verb = verbs.add("bench", "compare a bare agent with the harness, on tasks with hidden tests", json=False)
    many(verb, "--tasks", "PATH", "a task file, a folder of them, or `shipped`, which is the default")
    verb.add_argument("--from-history", type=count, metavar="N", help="make tasks of this repository's last N fixes")
    verb.add_argument("--only", type=Path, metavar="FILE", help="run the task ids that it lists, in its order")
    verb.add_argument("--limit", type=count, metavar="N", help="run only the first N tasks")
    verb.add_argument("--repos", type=Path, metavar="DIR", help="the clones for SWE-bench tasks (default: beside them)")
    check(verb, "the tests of tasks that come from a repository (repeatable)")
    verb.add_argument("--jobs", type=count, default=1, metavar="N", help="how many tasks at a time (default 1)")
    verb.add_argument("--out", type=Path, metavar="DIR", help="where results are kept, and resumed from")
    instead = verb.add_mutually_exclusive_group()
    instead.add_argument("--list", action="store_true", help="print the tasks, and run nothing")
    instead.add_argument("--show", type=Path, metavar="DIR", help="print stored results, and run nothing")
    form = verb.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown")
    verb.add_argument("--chart", type=Path, metavar="FILE", help="also write the SVG chart here")
    verb.add_argument("--check-rate", type=_rate, metavar="USD", help="what an hour of checks costs (default 0)")
    many(verb, "--model", "NAME", "a model or a profile; by default SIGNOFF_MODEL")
    many(verb, "--agent", "NAME", f"an agent to measure, beside or in place of the models: {AGENTS}")
    many(verb, "--acp", "CMD", "the same, for any agent that speaks the Agent Client Protocol")
    many(verb, "--agent-command", "CMD", "the same, for any command")
    base_url(verb)
    server(verb)
    budgets(verb, "for the harness; default 3")


def _stats(verbs: Verbs) -> None:
    verb = verbs.add("stats", "what your own runs achieved, and what they cost")
    verb.add_argument("--team", action="store_true", help="the team's runs, in place of your own")
    verb.add_argument("--period", choices=["day", "week", "month"], default="week", help="to group by (default week)")
    verb.add_argument("--since", type=_day, metavar="WHEN", help="a date such as 2026-03-01, or days such as 30d")
    verb.add_argument("--repository", type=Path, metavar="PATH", help="only this repository's runs")
    verb.add_argument("--model", metavar="NAME", help="only runs that started with this model or profile")
    verb.add_argument("--check-rate", type=_rate, default=0, metavar="USD", help="what an hour of checks costs")


def _rate(text: str) -> float:
    return 0 if text.strip("0.") == "" and "0" in text else amount(text)


def _day(text: str) -> date:
    try:
        return date.today() - timedelta(int(text[:-1])) if text.endswith("d") else date.fromisoformat(text)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"`{text}` is neither a date such as 2026-03-01 nor days such as 30d") from None
