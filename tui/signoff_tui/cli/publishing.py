"""`approve --pr`: accepts the patch on a branch, pushes that, and opens a pull request."""

from argparse import Namespace

from signoff_agent import runs
from signoff_agent.handoff.pull_request import for_pull_request
from signoff_agent.journal.request import Decision
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_tui.headless import conclude, print_until_at_rest
from signoff_tui.record.pull_request import open_with_report


def accept_and_publish(run: Run, decision: Decision, arguments: Namespace) -> int:
    seen = run.state.seq
    runs.answer_request(run, for_pull_request(run, decision, arguments.base or ""))
    run = print_until_at_rest(run.id, after=seen, as_json=arguments.json)
    return _publish(run, arguments) if run.state.delivery.commit_made_here else conclude(run, as_json=arguments.json)


def publish_again(run: Run, arguments: Namespace) -> int:
    """For a run whose commit is made."""
    acceptance, commit = run.state.requests.acceptance, run.state.delivery.commit_made_here
    assert acceptance and commit
    if arguments.request != acceptance.request:
        raise UsageError(f"The patch of run {run.id} was accepted in {acceptance.request}. Name that request.")
    if arguments.branch and arguments.branch != commit.place:
        raise UsageError(f"The patch is committed on {commit.place} already. Leave out --branch.")
    return _publish(run, arguments)


def _publish(run: Run, arguments: Namespace) -> int:
    open_with_report(run, arguments.base or "", may_prompt=True)
    return conclude(run, as_json=arguments.json)
