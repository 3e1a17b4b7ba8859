"""Notices a model that repeats itself."""

import json
from collections import Counter
from typing import Literal

from signoff_agent.models.reply import Call
from signoff_checks.home import digest

REPEATS = 3
STEP_FAILURES_TO_REPLAN, STEP_FAILURES_TO_STOP = 2, 4


def call_signature(call: Call, tree: str, step: int) -> str:
    """The same call on the same workspace has the same result, whatever timings its output holds."""
    try:
        arguments = json.dumps(json.loads(call.arguments), sort_keys=True)
    except ValueError:
        arguments = call.arguments
    return digest(call.name, arguments, tree, step)


def going_round(repeats: Counter[str], when_challenged: int | None) -> Literal["challenge", "stuck"] | None:
    """Three identical calls force a change of approach. Three more after that are the end."""
    if when_challenged is None:
        return "challenge" if max(repeats.values(), default=0) >= REPEATS else None
    since = repeats.total() - len(repeats) - when_challenged
    return "stuck" if since >= REPEATS and sum(n - 2 for n in repeats.values() if n > 2) > REPEATS else None
