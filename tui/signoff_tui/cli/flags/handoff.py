"""The verbs that hand a run to someone else."""

from argparse import ArgumentParser
from pathlib import Path

from signoff_tui.cli.flags.common import Verbs, checks, environment, models

_FORMATS = ("markdown", "html", "json", "patch")


def add(verbs: Verbs) -> None:
    _report(verbs.add("report", "write a run's report", "run", json=False))
    export = verbs.add("export", "save a run as one file, without secrets", "run")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="default RUN.signoff")
    export.add_argument("--whole", action="store_true", help="include all committed files, however large")
    _import(verbs.add("import", "continue an exported run in this clone"))


def _report(report: ArgumentParser) -> None:
    report.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write to FILE, whose suffix can choose the format"
    )
    form = report.add_mutually_exclusive_group()
    form.add_argument(
        "--format",
        type=lambda text: "markdown" if text.lower() == "md" else text.lower(),
        choices=_FORMATS,
        help="default markdown",
    )
    for name in _FORMATS:
        form.add_argument(f"--{name}", dest="format", action="store_const", const=name, help="short for --format")


def _import(verb: ArgumentParser) -> None:
    verb.add_argument("file", type=Path, metavar="FILE")
    environment(verb, default=None)
    checks(verb)
    models(verb)
