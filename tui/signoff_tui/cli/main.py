"""Parses the command line and hands over to a verb."""

import gc
import io
import os
import sys
from importlib import import_module

from signoff_checks.errors import SignoffError, UsageError
from signoff_tui.cli.flags import parser


def main() -> int:
    gc.set_threshold(100_000)  # at the usual rate, collecting takes a fifth of the time to the first paint
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    if sys.argv[1:3] in (["hook", "start"], ["hook", "stop"]):
        from signoff_tui.cli.hook import answer_agent  # an agent takes any other exit code or output for an order

        return answer_agent()
    arguments = parser(*sys.argv[1:2]).parse_args()
    if arguments.verb in ("run", "review", "demo") and not getattr(arguments, "queue", False):
        from signoff_agent import launch  # `list` and --help have no time for it

        launch.start_ahead()
    try:
        code: int = import_module(f"signoff_tui.cli.{arguments.verb or 'inbox'}").main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # `signoff show RUN | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (SignoffError, OSError) as error:
        from signoff_tui.terminal import complain  # --help has no time for it

        remedy = ". Check that path and its permissions." if isinstance(error, OSError) else ""
        complain(f"{error}{remedy}")
        return 2 if isinstance(error, UsageError) or arguments.verb == "verify" else 1
    except KeyboardInterrupt:
        return 130
    gc.freeze()  # or Python would search everything for garbage on its way out
    return code
