"""`signoff stats`: what the user's own runs achieved, and what they cost."""

import json
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from signoff_agent.stats.record import Record, record_of
from signoff_agent.stats.totals import statistics
from signoff_agent.storage.run import run_ids
from signoff_checks.errors import SignoffError
from signoff_checks.trees.checkout import Checkout
from signoff_tui.figures.stats import tables
from signoff_tui.figures.tables import Table, show
from signoff_tui.terminal import complain, with_progress


def main(arguments: Namespace) -> int:
    repository = arguments.repository and _root(arguments.repository)
    if arguments.team:
        from signoff_agent.sharing.managing import by_person, team_records
        from signoff_agent.team.repository import repository_name

        repository = repository and repository_name(Path(repository))
    every, people = (team_records(), by_person()) if arguments.team else (list(_records()), {})
    records = [
        record
        for record in every
        if repository in (None, record.repository)
        and arguments.model in (None, record.model, record.profile)
        and (not arguments.since or record.started.date() >= arguments.since)
    ]
    totals = statistics(records, arguments.period, arguments.check_rate)
    if arguments.json:
        print(json.dumps(totals | ({"by_person": people} if arguments.team else {})))
    elif records:
        rows = [[name, *map(str, counts.values())] for name, counts in people.items()]
        who = Table("By person, in all", ("Who", "Runs taken", "Decisions", "Refused"), rows)
        show([*tables(totals, arguments.period), *[who] * bool(rows)])
    else:
        print("No run matches those flags." if every else "No runs yet. Demos and benches are not counted.")
    return 0


def _root(folder: Path) -> str:
    """A repository that has since been removed still has its runs."""
    return str(Checkout.around(folder).root if folder.is_dir() else folder.resolve())


def _records() -> Iterator[Record]:
    now = time.time()
    for run in with_progress(run_ids()):
        try:
            yield from filter(None, [record_of(run, now)])
        except SignoffError as error:  # one unreadable run must not hide the others
            complain(str(error))
