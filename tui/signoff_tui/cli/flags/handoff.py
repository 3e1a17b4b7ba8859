"""The verbs that hand a run to someone else."""

from argparse import ArgumentParser
from pathlib import Path

from signoff_tui.cli.flags.common import Verbs, check, contract, environment, grant, models

_FORMATS = ("markdown", "html", "json", "patch")


def add(verbs: Verbs) -> None:
    _report(verbs.add("report", "write a run's record as Markdown, HTML, JSON or a patch", "run", json=False))
    export = verbs.add("export", "write a run into one file, without its secrets", "run")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="default RUN.signoff")
    export.add_argument("--whole", action="store_true", help="include the committed files, however large they are")
    _import(verbs.add("import", "make an exported run a live run of this clone"))


def _report(report: ArgumentParser) -> None:
    report.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here; its suffix can name the format")
    form = report.add_mutually_exclusive_group()
    form.add_argument(
        "--format",
        type=lambda text: "markdown" if text.lower() == "md" else text.lower(),
        choices=_FORMATS,
        help="default markdown",
    )
    for name in _FORMATS:
        form.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=f"--format {name}")


def _import(verb: ArgumentParser) -> None:
    verb.add_argument("file", type=Path, metavar="FILE", help="what `signoff export` wrote")
    environment(verb, "default: the run's own")
    contract(verb)
    check(verb, "as for `run`")
    grant(verb)
    models(verb)
