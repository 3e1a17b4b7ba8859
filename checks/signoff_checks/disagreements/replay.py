"""Calls one patch's functions in the sandbox."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec

from signoff_checks.disagreements.answers import Answer
from signoff_checks.disagreements.recording import Recorded
from signoff_checks.disagreements.script import Script
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.grants import Grants
from signoff_checks.execution.logs import json_lines
from signoff_checks.limits import REPORT
from signoff_checks.runners.planned import PlannedCheck

_ZONES = ("UTC0", "EAST-13", "WEST+12")  # never all on one date


@dataclass(frozen=True)
class Round:
    """Each has another hash seed, clock and time zone, so that a result which depends on those varies."""

    number: int
    call_seconds: float
    seconds: float


def replay(
    executor: Executor, tree: str, check: PlannedCheck, like: Recorded, calls: Sequence[Script], turn: Round
) -> dict[int, Answer]:
    """The answers, by their calls' places. A call that there was no time for has none."""
    # Nobody has looked at these inputs, so they must not reach a service that the tests are allowed to.
    kept = tuple(grant for grant in executor.grants.given if grant.partition(":")[0] not in ("network", "socket"))
    executor = replace(executor, grants=Grants(kept), hash_seed=turn.number)
    request = {"import_path": like.import_path, "settings": like.settings, "days": 40 * turn.number}
    with executor.open(tree) as snapshot:
        asked, answered, log = (snapshot.layout.scratch / name for name in ("request", "answers", "log"))
        asked.write_text(json.dumps(request | {"seconds": turn.call_seconds, "calls": list(map(_request, calls))}))
        variables = {**check.spec.env, "TZ": _ZONES[turn.number % len(_ZONES)]}
        argv = ["python", "-m", "signoff_replay", str(asked), str(answered)]
        snapshot.run(argv, check.spec.cwd, log, turn.seconds, variables)
        found = {}
        for row in json_lines(answered) if answered.is_file() and answered.stat().st_size <= REPORT.most else ():
            with suppress(msgspec.DecodeError):
                answer = msgspec.json.decode(executor.mask.text(json.dumps(row, ensure_ascii=False)), type=Answer)
                found[answer.number] = answer
    return found


def _request(script: Script) -> dict[str, object]:
    setup, call, watched = script.split()
    imports = dict(script.imports)
    return {
        "function": script.function,
        "imports": imports,
        "setup": "\n".join(setup),
        "call": call,
        "watched": watched,
    }
