"""`signoff reject`: turn a request down, with a reason."""

from argparse import Namespace

from signoff_agent import runs
from signoff_agent.approval.decide import answer, pending_request
from signoff_agent.storage.run import Run, find_run
from signoff_tui.headless import follow


def main(arguments: Namespace) -> int:
    run = Run(find_run(arguments.run))
    request = pending_request(run, arguments.request)
    seen = run.state.seq
    runs.answer_request(run, answer(request, "reject", arguments.reason))
    return follow(run.id, after=seen, as_json=arguments.json)
