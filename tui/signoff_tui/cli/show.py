"""`signoff show`: one run's outcome, or its conversation."""

import json
from argparse import Namespace

import msgspec

from signoff_agent.handoff.summary import summary
from signoff_agent.storage.run import Run
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.record.plain import describe
from signoff_tui.text import safe


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    if arguments.transcript:
        _print_transcript(run.id, as_json=arguments.json)
    else:
        print(json.dumps(summary(run)) if arguments.json else describe(run, whole=True))
    return 0


def _print_transcript(run: str, *, as_json: bool) -> None:
    from signoff_agent.models.exchanges import exchanges

    shown, candidate = 0, None
    for exchange in exchanges(run):
        if as_json:
            print(json.dumps(msgspec.to_builtins(exchange)))
            continue
        if exchange.candidate != candidate:
            print(f"══ candidate {(candidate := exchange.candidate)}")
        # Each request repeats the one before it, unless the conversation was shortened in between.
        for message in (*exchange.request[shown if exchange.extends else 0 :], exchange.reply):
            calls = [f"{call.name} {call.arguments}" for call in message.calls]
            author = exchange.model if message.role == "assistant" else message.role
            print(safe("\n".join(filter(None, [f"── {author}", message.text, *calls]))))
        shown = len(exchange.request) + 1
