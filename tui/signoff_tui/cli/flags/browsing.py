"""The verbs that show stored runs and the demo."""

from argparse import ArgumentTypeError

from signoff_tui.cli.flags.common import Verbs, amount, count, headless

STORIES = ("repair", "cheat", "gap", "no-op", "escalation")


def add(verbs: Verbs) -> None:
    demo = verbs.add("demo", "watch a scripted model repair a throw-away repository")
    demo.add_argument(
        "story",
        nargs="?",
        type=_story,
        default=STORIES[0],
        metavar="STORY",
        help=f"{', '.join(STORIES)} (default repair)",
    )
    headless(demo)
    demo.add_argument(
        "--accept", action="store_true", help="approve the write and the verified patch, with no key press"
    )
    demo.add_argument("--speed", type=amount, metavar="N", help="play at N times the usual pace (headless: no waits)")
    demo.add_argument("--step", action="store_true", help="pause on each caption of the story")
    demo.add_argument("--choose", action="store_true", help="choose the story on the screen")

    verbs.add("inbox", "browse runs and start tasks (the default command)", json=False)
    listing = verbs.add("list", "list runs, newest first")
    which = listing.add_mutually_exclusive_group()
    which.add_argument("--demos", action="store_true", help="list the demos, which otherwise only --json includes")
    which.add_argument("--team", action="store_true", help="use the team's runs instead of yours")
    listing.add_argument(
        "--limit", type=count, metavar="N", help="with --team: how many (default 200 open, 50 finished)"
    )

    replay = verbs.add("replay", "go through a stored run again, with no model and no repository", "run")
    replay.add_argument("--speed", type=amount, metavar="N", help="start playing at once, at N times the usual pace")
    replay.add_argument("--headless", action="store_true", help="print the events")

    gc = verbs.add("gc", "free disk space; unfinished runs stay")
    gc.add_argument("runs", nargs="*", metavar="RUN", help="remove only these finished runs, whatever their age")
    gc.add_argument("--older-than", type=days, default=30, metavar="DAYS", help="keep what is newer (default 30)")
    gc.add_argument("--dry-run", action="store_true", help="only list what would go")


def _story(text: str) -> str:
    name = text.strip().lower().replace("noop", "no-op")
    if name not in STORIES:
        raise ArgumentTypeError(f"there is no story `{text}`; choose from {', '.join(STORIES)}")
    return name


def days(text: str) -> float:
    number = text.strip().removesuffix("d")
    if not number.replace(".", "", 1).isdecimal():
        raise ArgumentTypeError(f"`{text}` is not a number of days")
    return float(number)
