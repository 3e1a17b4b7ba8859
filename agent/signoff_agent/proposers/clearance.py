"""Whether a proposer's command may run."""

from signoff_agent.approval.asking import ask, command_reason
from signoff_agent.approval.commands import CommandLine, is_allowed, why_not_all
from signoff_agent.journal.events import CallAnswered, CommandCleared, PersonAsked
from signoff_agent.storage.run import Run
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.home import digest


def clearance(run: Run, call: str, command: CommandLine) -> CommandCleared | CallAnswered | PersonAsked:
    """A command runs if its start was allowed. Otherwise the person is asked, unless they have said no before."""
    settings, sandboxed = run.state.settings, not why_unavailable()
    if is_allowed(settings, command, sandboxed=sandboxed):
        return CommandCleared(call)
    if earlier := run.state.requests.rejection(digest(command.argv)):
        return CallAnswered(call, f"Not run, the person already rejected exactly this: {earlier}", False)
    sandbox = "the agent's sandbox, with the network" if settings.model.agent else "the sandbox"
    reason = command_reason(command.argv, sandboxed=sandboxed, sandbox=sandbox)
    if settings.allows_all_commands:
        reason += f" (all commands are allowed, but {why_not_all(settings, sandboxed=sandboxed)})"
    return ask(run, "command", reason, words=command.argv, call=call)
