"""`signoff list`: the stored runs, newest first."""

import json
import time
from argparse import Namespace
from pathlib import PurePath

from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import UNSETTLED
from signoff_agent.storage.index import Index, Listing
from signoff_checks.home import home
from signoff_tui.terminal import complain, with_progress
from signoff_tui.text import one_line

_DEMO = '"purpose": "demo"'  # as a listing's JSON has it, which is not parsed because that is slow


def main(arguments: Namespace) -> int:
    if arguments.team or any((home() / UNSETTLED).glob("*")):
        from signoff_agent.sharing.fetching import catch_up_with_all  # slow to load

        trouble = catch_up_with_all()
        if arguments.team:
            return _team(arguments)
        if trouble:
            complain("Shared runs may be out of date here.", trouble)
    index = Index(with_progress)
    for problem in index.problems.values():
        complain(problem)
    every = index.json if arguments.json else index.lines(_line, style=f"3 {time.tzname} {time.timezone}")
    wanted = (line for line, listing in zip(every, index.json, strict=True) if (_DEMO in listing) == arguments.demos)
    lines = every if arguments.json and not arguments.demos else list(wanted)  # programs have `purpose` to go by
    if lines:
        print("\n".join(lines))
    elif every and not (arguments.json or arguments.demos):
        print("No runs yet, apart from demos. Try `signoff run` in a repository, or `signoff list --demos`.")
    elif arguments.demos and not arguments.json:
        print("No demos yet. Try `signoff demo`.")
    elif not arguments.json:
        print("No runs yet. Try `signoff demo`, or `signoff run` in a repository.")
    return 0


def _team(arguments: Namespace) -> int:
    from signoff_agent.team.listing import team_listings

    listings = team_listings(arguments.limit)
    for listing in listings:
        print(
            json.dumps(listing) if arguments.json else _line(listing, f"{one_line(listing['holder'] or '-', 12):<12}  ")
        )
    if not (listings or arguments.json):
        print("The team has no runs yet. Share one with `signoff run --share`.")
    return 0


def _line(listing: Listing, holder: str = "") -> str:
    """The index remembers these lines: change the number in `style` when they change."""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(listing["started_at"]))
    where = one_line(PurePath(listing["repository"]).name, 16)
    status = one_line(status_in_words(listing["status"], needs=listing["needs"], undone=listing["undone"]))
    return f"{one_line(listing['run'])}  {when}  {status:<19}  {where:<16}  {holder}{one_line(listing['task'], 60)}"
