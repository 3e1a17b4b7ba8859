"""`signoff list`: the stored runs, newest first."""

import time
from argparse import Namespace
from pathlib import PurePath

from signoff_agent.storage.index import Index, Listing
from signoff_tui.terminal import complain
from signoff_tui.text import one_line


def main(arguments: Namespace) -> int:
    index = Index()
    for problem in index.problems.values():
        complain(problem)
    lines = index.json if arguments.json else index.lines(_line, style=f"2 {time.tzname} {time.timezone}")
    if lines:
        print("\n".join(lines))
    elif not arguments.json:
        print("No runs yet. Try `signoff demo`, or `signoff run` in a repository.")
    return 0


def _line(listing: Listing) -> str:
    """The index remembers these lines: change the number in `style` when they change."""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(listing["started_at"]))
    where = one_line(PurePath(listing["repository"]).name, 16)
    task = "(undone) " * listing["undone"] + listing["task"]
    return f"{one_line(listing['run'])}  {when}  {listing['status']:<19}  {where:<16}  {one_line(task, 60)}"
