"""`signoff worker`: do the runs that the team has queued for this repository."""

import signal
import time
from argparse import Namespace
from pathlib import Path

from signoff_agent.runs.starting import Order
from signoff_agent.settings import choose_models
from signoff_agent.sharing.working import work
from signoff_agent.team.database import connection_settings
from signoff_tui.cli.orders import first_limits, model_flags
from signoff_tui.text import one_line


def main(arguments: Namespace) -> int:
    connection_settings()
    order = Order(
        Path.cwd(),
        choose_models(model_flags(arguments)),
        contract=arguments.contract,
        checks=dict(arguments.check),
        grants=arguments.grant,
        allowed_commands=arguments.allow_command,
        limits=first_limits(arguments),
    )

    def say(text: str) -> None:
        print(f"{time.strftime('%H:%M:%S')} {one_line(text)}", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    work(order, say, jobs=arguments.jobs, lease_seconds=arguments.lease_seconds, once=arguments.once)
    return 0
