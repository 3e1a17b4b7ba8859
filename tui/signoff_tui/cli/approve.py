"""`signoff approve`: approve a request, as it is or edited."""

import shlex
from argparse import Namespace
from dataclasses import replace

from signoff_agent import runs
from signoff_agent.approval.commands import EVERY_COMMAND
from signoff_agent.approval.decide import answer, edited, pending_request
from signoff_agent.approval.own_fix import own_fix
from signoff_agent.journal.request import Decision, Request
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.limits import EDITED
from signoff_tui.cli.choosing import chosen_run
from signoff_tui.cli.publishing import accept_and_publish, publish_again
from signoff_tui.cli.watching import answer_on_a_worker
from signoff_tui.headless import follow

_NO_ACCEPTANCE = ("always", "prefix", "waive", "target", "kind")
_EXCLUDES = {
    "pr": (*_NO_ACCEPTANCE, "patch", "queue", "here"),
    "pick": (*_NO_ACCEPTANCE, "pr", "branch", "patch", "here", "edited", "unverified", "fixed", "message", "queue"),
    "here": ("branch", "patch"),
    "fixed": (*_NO_ACCEPTANCE, "pr", "branch", "patch", "here", "edited", "unverified", "message", "queue"),
}


def main(arguments: Namespace) -> int:
    run = Run(chosen_run(arguments.run))
    _refuse_mixtures(arguments)
    if arguments.pr and run.state.delivery.commit_made_here:
        return publish_again(run, arguments)
    request = pending_request(run, arguments.request)
    if arguments.pr:
        return accept_and_publish(run, _decision(run, request, arguments), arguments)
    seen = run.state.seq
    if arguments.queue:
        if arguments.target is not None or arguments.kind or arguments.waive or arguments.prefix:
            raise UsageError("A worker takes only a plain yes or no. Leave out --queue.")
        return answer_on_a_worker(run, _decision(run, request, arguments), arguments)
    if arguments.pick:
        runs.pick_candidate(run, request, arguments.pick, arguments.as_test or 0)
    elif arguments.prefix == EVERY_COMMAND:
        runs.allow_all_commands(run, True, request)
    elif arguments.target is not None:
        runs.choose_targets(run, request, arguments.target)
    elif arguments.kind and request.is_final:
        runs.change_kind(run, arguments.kind)
    elif arguments.kind:
        raise UsageError(f"--kind judges a finished patch again, and request {request.id} is not about one.")
    elif not arguments.waive:
        runs.answer_request(run, _decision(run, request, arguments))
    elif request.is_final and not (arguments.edited or arguments.unverified):
        runs.waive_target(run, arguments.waive, arguments.reason)
    else:
        raise UsageError("--waive answers an escalation by itself. Leave out --edited and --unverified.")
    return follow(run.id, after=seen, as_json=arguments.json)


def _refuse_mixtures(arguments: Namespace) -> None:
    given = {name for name, value in vars(arguments).items() if value not in (None, False)}
    if "base" in given and "pr" not in given:
        raise UsageError("--base is for a pull request. Add --pr.")
    if "as_test" in given and "pick" not in given:
        raise UsageError("--as-test needs the candidate whose result is right. Add --pick N.")
    for flag, others in _EXCLUDES.items():
        for other in others:
            if {flag, other} <= given:
                raise UsageError(f"--{flag} does not go with --{other}. Leave one out.")


def _decision(run: Run, request: Request, arguments: Namespace) -> Decision:
    if arguments.fixed:
        return own_fix(run, request, arguments.reason)
    always = arguments.always or arguments.prefix
    if always and arguments.edited:
        raise UsageError("An edit approves one exact content. Leave out --always and --prefix.")
    try:
        prefix = tuple(shlex.split(arguments.prefix or ""))
    except ValueError as error:
        raise UsageError(f"--prefix: {error}. Quote it as in a shell.") from None
    decision = answer(request, "always" if always else "approve", arguments.reason)
    decision = replace(decision, unverified=arguments.unverified, prefix=prefix, message=arguments.message or "")
    if arguments.here:
        decision = replace(decision, on_any_branch=True)
    elif arguments.branch is not None:
        decision = replace(decision, into="branch", place=arguments.branch)
    elif arguments.patch is not None:
        decision = replace(decision, into="patch", place=arguments.patch)
    return edited(run, request, EDITED.read(arguments.edited), decision) if arguments.edited else decision
