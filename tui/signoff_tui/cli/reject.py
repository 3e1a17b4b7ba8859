"""`signoff reject`: turn a request down, with a reason."""

from argparse import Namespace

from signoff_agent import runs
from signoff_agent.approval.decide import answer, pending_request
from signoff_agent.storage.run import Run
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.watching import answer_on_a_worker
from signoff_tui.headless import follow


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    request = pending_request(run, arguments.request)
    seen = run.state.seq
    decision = answer(request, "reject", arguments.reason)
    if arguments.queue:
        return answer_on_a_worker(run, decision, arguments)
    runs.answer_request(run, decision)
    return follow(run.id, after=seen, as_json=arguments.json)
