"""`signoff import`: make an export a live run of this clone."""

import json
from argparse import Namespace
from pathlib import Path

from signoff_agent.demo.starting import for_practice
from signoff_agent.handoff.importing import start_in
from signoff_agent.handoff.summary import summary
from signoff_agent.runs.starting import Order
from signoff_agent.settings import ModelFlags
from signoff_agent.sharing.fetching import import_or_fetch
from signoff_tui.cli.orders import model_flags, models_if_any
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
        models_if_any(arguments),
        contract=arguments.contract,
        checks=dict(arguments.check),
        grants=arguments.grant,
        environment=arguments.env or "",
    )
    order = for_practice(order, *start_in(arguments.file), keeps_models=model_flags(arguments) != ModelFlags())
    imported = import_or_fetch(arguments.file, order)
    run = imported.run
    if arguments.json:
        print(json.dumps(summary(run) | {"import": imported.outcome}))
    else:
        print(one_line(_SAID[imported.outcome].format(run=run.id, place=run.state.started.repository)))
        print(f"\n{describe(run, whole=True)}")
    return 0
