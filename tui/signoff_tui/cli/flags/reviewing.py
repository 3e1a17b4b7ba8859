"""The verbs that judge what another agent has done: after its work, and from its stop hook."""

from argparse import ArgumentParser

from signoff_tui.cli.flags.common import Verbs, budgets, check, count, environment, headless, many, models
from signoff_tui.cli.flags.running import gap_flags, goal_flags

AGENTS = ("claude", "codex", "gemini", "cursor")


def add(verbs: Verbs) -> None:
    _review(verbs.add("review", "judge the working tree or a branch on the screen, and sign it off"))
    _hook(verbs.add("hook", "have the gate judge your agent's work each time that it stops", json=False))


def _review(review: ArgumentParser) -> None:
    review.add_argument("--base", metavar="REF", help="the commit or branch to compare with (default HEAD)")
    review.add_argument(
        "--task", default="", metavar="TEXT", help="what the patch is for; the report and agents get it"
    )
    review.add_argument("--require-proof", action="store_true", help="tests that failed before must now pass")
    environment(review, "the environment, for roles (default dev)", default="dev")
    headless(review)
    review.add_argument("--accept", action="store_true", help="sign off without asking if the patch is verified")
    goal_flags(review)
    gaps = gap_flags(review, "search before you are asked; --accept signs off only if there is none")
    gaps.add_argument("--no-gaps", action="store_true", help="do not search for them")
    models(review).title = "who corrects the patch, if you hand it over"
    budgets(review, "attempts after you hand it over (default 3)")


def _hook(hook: ArgumentParser) -> None:
    actions = hook.add_subparsers(dest="action", metavar="ACTION", required=True)

    def action(name: str, purpose: str) -> ArgumentParser:
        return actions.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    install = action("install", "add the hooks to this repository's settings for an agent")
    uninstall = action("uninstall", "take them out again")
    action("start", "what the agent runs when a session starts: takes the snapshot to compare with")
    stop = action("stop", "what the agent runs when it stops: judges its work, and answers in its JSON")
    for each in (install, uninstall):
        each.add_argument("agent", type=str.lower, choices=AGENTS)
    install.add_argument(
        "--program", metavar="CMD", help="how the agent starts Signoff (default: this one's full path)"
    )
    stop.add_argument("--agent", type=str.lower, choices=AGENTS, help="whose hook this is, for the inbox")
    for each in (install, stop):
        many(each, "--target", "NAME", "send the agent back until this test or check passes")
        proof = "send it back for tests that failed before too, and until something goes from red to green"
        each.add_argument("--require-proof", action="store_true", help=proof)
        check(each, "add or replace a check (repeatable)")
        each.add_argument("--timeout", type=count, metavar="SECONDS", help="how long the agent waits for the stop hook")
