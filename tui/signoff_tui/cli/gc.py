"""`signoff gc`: free disk space, and say how."""

import json
import time
from argparse import Namespace
from dataclasses import asdict

from signoff_agent.storage.gc import Collector, Garbage, Spared
from signoff_agent.storage.run import find_run
from signoff_checks.words import counted
from signoff_tui.text import one_line

_DAY = 24 * 3600


def main(arguments: Namespace) -> int:
    only, days = {find_run(run) for run in arguments.runs}, arguments.older_than
    removed, spared = list[Garbage](), list[Spared]()
    verb = "would remove" if arguments.dry_run else "removed"
    for item in Collector(time.time() - days * _DAY, arguments.dry_run, only).collect():
        if isinstance(item, Garbage):
            removed.append(item)
            owner = "that Signoff stored for " * (item.kind not in ("run", "demo"))
            line = f"{verb} {item.kind:<9} {_size(item.bytes):>9}  {owner}{one_line(item.subject, 200)}"
        else:
            spared.append(item)
            line = one_line(f"kept {item.subject}: {item.why}")
        if not arguments.json:
            print(line)
    freed, runs = sum(item.bytes for item in removed), sum(item.kind == "run" for item in removed)
    if arguments.json:
        lists = {"removed": list(map(asdict, removed)), "kept": list(map(asdict, spared))}
        print(json.dumps({"dry_run": arguments.dry_run, "bytes": freed, **lists}))
    else:
        outcome = f"{verb.capitalize()} {counted(runs, 'run')} and {_size(freed)}" if removed else "Nothing to remove"
        recent = f", and so do runs of the last {days:g} days" if days and not only else ""
        print(f"{outcome}. Unfinished runs other than demos always stay{recent}.")
    return 2 if runs < len(only) else 0


def _size(count: int) -> str:
    power = min(3, (len(str(count)) - 1) // 3)
    return f"{count / 1000**power:.1f} {('kB', 'MB', 'GB')[power - 1]}" if power else f"{count} B"
