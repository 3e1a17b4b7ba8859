"""The verbs that judge what another agent has done: after its work, and from its stop hook."""

from argparse import ArgumentParser

from signoff_tui.cli.flags.common import Verbs, budgets, check, count, environment, headless, many, models
from signoff_tui.cli.flags.running import base, gap_flags, goal_flags, no_gaps

AGENTS = ("claude", "codex", "gemini", "cursor")


def add(verbs: Verbs) -> None:
    _review(verbs.add("review", "judge your changes on the screen, and sign off"))
    _hook(verbs.add("hook", "judge your agent's work whenever it stops", json=False))


def _review(review: ArgumentParser) -> None:
    base(review)
    review.add_argument("--task", default="", metavar="TEXT", help="what the changes are for")
    review.add_argument("--require-proof", action="store_true", help="tests that failed before must now pass")
    review.add_argument("--accept", action="store_true", help="sign off without asking if verified")
    headless(review)
    environment(review)
    goal_flags(review)
    no_gaps(gap_flags(review, "search for gaps first; --accept then requires none"))
    models(review).description = "who corrects the patch, if you hand it over"
    budgets(review)


def _hook(hook: ArgumentParser) -> None:
    actions = hook.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, purpose: str) -> ArgumentParser:
        return actions.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    install = action("install", "add the hooks to this repository")
    uninstall = action("uninstall", "remove them")
    action("start", "run by the agent: takes a snapshot")
    stop = action("stop", "run by the agent: judges its work")
    for each in (install, uninstall):
        each.add_argument("agent", type=str.lower, choices=AGENTS)
    install.add_argument("--program", metavar="CMD", help="how the agent starts Signoff (default: its full path)")
    stop.add_argument("--agent", type=str.lower, choices=AGENTS, metavar="NAME", help="the agent's name, for the inbox")
    for each in (install, stop):
        group = each.add_argument_group("hook flags")
        many(group, "--target", "NAME", "send the agent back until this test or check passes")
        group.add_argument(
            "--require-proof",
            action="store_true",
            help="send it back until the patch is verified and old failures are fixed",
        )
        group.add_argument(
            "--timeout", type=count, metavar="SECONDS", help="how long the agent waits for the hook (default 600)"
        )
        check(each)
