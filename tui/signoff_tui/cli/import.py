"""`signoff import`: make an export a live run of this clone."""

import json
from argparse import Namespace
from pathlib import Path

from signoff_agent.handoff.importing import import_run
from signoff_agent.handoff.summary import summary
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.runs.starting import Order
from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import UsageError
from signoff_tui.cli.watching import model_flags
from signoff_tui.record.plain import describe
from signoff_tui.text import one_line

_SAID = {
    "imported": "Imported run {run} into {place}.",
    "updated": "Updated run {run} in {place}.",
    "unchanged": "Run {run} is already in {place}, with all that this export holds. Nothing was changed.",
}


def main(arguments: Namespace) -> int:
    order = Order(
        Path.cwd(),
        _models(model_flags(arguments)),
        contract=arguments.contract,
        checks=dict(arguments.check),
        grants=arguments.grant,
        environment=arguments.env or "",
    )
    imported = import_run(arguments.file, order)
    run = imported.run
    if arguments.json:
        print(json.dumps(summary(run) | {"import": imported.outcome}))
    else:
        print(one_line(_SAID[imported.outcome].format(run=run.id, place=run.state.started.repository)))
        print(f"\n{describe(run, whole=True)}")
    return 0


def _models(flags: ModelFlags) -> Models:
    """Reading a run and deciding on its patch need no model."""
    try:
        return choose_models(flags)
    except UsageError:
        if flags != ModelFlags():
            raise
        return Models(Profile("", base_url=""))
