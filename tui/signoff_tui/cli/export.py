"""`signoff export`: a run as one file, to be imported in another clone."""

import json
import shlex
from argparse import Namespace
from pathlib import Path

from signoff_agent.handoff.export import export_run
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.file_names import writable
from signoff_tui.text import one_line


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    file = writable(arguments.output or Path(f"{run.id}.signoff"))
    if file.exists() and not file.is_file():
        raise UsageError(f"{file} is not an ordinary file. Give a file's name with -o.")
    exported = export_run(run, file, whole=arguments.whole)
    size = file.stat().st_size
    if arguments.json:
        facts = {"needs_commit": exported.needs_commit or None, "notes": exported.notes}
        print(json.dumps({"run": run.id, "file": str(file.resolve()), "bytes": size, **facts}))
        return 0
    print(one_line(f"Exported run {run.id} to {file} ({size / 1000:.0f} kB)."))
    for note in exported.notes:
        print(one_line(f"Warning: {note}"))
    clone = f"a clone that has commit {exported.needs_commit[:12]}" if exported.needs_commit else "another clone"
    print(one_line(f"In {clone}: signoff import {shlex.quote(file.name)}"))
    return 0
