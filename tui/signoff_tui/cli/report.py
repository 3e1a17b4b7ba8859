"""`signoff report`: a run's record as Markdown, one HTML page, JSON or a plain patch."""

import json
import sys
from argparse import Namespace

import msgspec

from signoff_agent.handoff.shareable import shareable_brief, shareable_patch
from signoff_agent.storage.run import Run
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.file_names import writable

_BY_SUFFIX = {".html": "html", ".htm": "html", ".json": "json", ".patch": "patch", ".diff": "patch"}


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    file = writable(arguments.output) if arguments.output and str(arguments.output) != "-" else None
    content = _report(run, arguments.format or _BY_SUFFIX.get(file.suffix.lower() if file else "", "markdown"))
    if file:
        file.write_bytes(content)
    else:
        sys.stdout.buffer.write(content)
    return 0


def _report(run: Run, form: str) -> bytes:
    if form == "patch":
        return shareable_patch(run)
    brief = shareable_brief(run)
    if form == "json":
        record = msgspec.to_builtins(brief) | {"reproduction": brief.reproduction}
        record["ways"] = record.pop("next_commands")
        return f"{json.dumps(record)}\n".encode()
    if form == "html":
        from signoff_tui.record.page import page

        return page(brief).encode()
    from signoff_tui.record.markdown import markdown

    return markdown(brief).encode()
