"""Any command as the proposer. Each turn runs it afresh in a private copy, and tells it all that it needs to know."""

import re
from collections.abc import Iterator
from pathlib import Path

from signoff_agent.budget import afford_model_call, out_of_time, seconds_left
from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Usage
from signoff_agent.proposers.outside import ONLY_ANSWER, OutsideProposer, changes
from signoff_agent.proposers.private_copy import PrivateCopy
from signoff_agent.proposers.protocol import has_the_turn
from signoff_agent.run_context import RunContext
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.execution.logs import last_line, tail
from signoff_checks.execution.process import Exit, run_process

_SITUATION = """You are working in a private copy of a git repository. Do the task below by changing its files, then \
exit.
- Nobody can answer you while you work. End with a few sentences that say what you did.
- The repository's checks then decide whether the task is done. If not, you are started again with their output."""
_LAST_WORDS_BYTES, _LAST_WORDS_LINES = 2000, 8
_ANSWER_BYTES = 100_000


class CommandProposer(OutsideProposer):
    def __init__(self, context: RunContext) -> None:
        super().__init__(context, _SITUATION)

    def work(self) -> None:
        context = self._context
        while has_the_turn(context.state):
            context.perform(self._next_step(), can_stop=not context.state.turns.running)
            self._copy.remove()

    def answer(self, question: str) -> e.ModelConsulted:
        context = self._context
        afford_model_call(context.state)
        copy, log = PrivateCopy(context, "answer"), context.gate.check_runner.new_log()
        try:
            ended = self._run(copy, self._whole_story(question, ONLY_ANSWER), log, e.ModelAsked(str(log)))
        finally:
            copy.remove()
        if ended.code != 0:
            raise SignoffError(_fault(self._name, ended, log) or out_of_time(context.state))
        return e.ModelConsulted("answer", self._name, _last_words(log), Usage(cost_usd=None), ended.duration)

    def _take_turn(self, call: str) -> Iterator[e.Body]:
        context, state, name = self._context, self._context.state, self._name
        log = context.gate.check_runner.new_log()
        started = e.AgentStarted(call, self._whole_story(), state.work.tree, str(log))
        try:
            with context.on_the_clock() as watch:
                ended = self._run(self._copy, started.text, log, started)
        except Cancelled:
            if not log.exists():  # it never started
                raise
            yield e.AgentEnded(name, watch.seconds)
        else:
            said = tail(log, _ANSWER_BYTES).strip() if state.goal.kind == "question" else _last_words(log)
            yield e.AgentEnded(name, watch.seconds, said, ended.code == 0, _fault(name, ended, log))
        yield from changes(self._copy, call)

    def _run(self, copy: PrivateCopy, text: str, log: Path, announcement: e.Body) -> Exit:
        context = self._context
        with copy.open(text) as launch:
            context.run.append([announcement])
            argv, left = launch.argv, seconds_left(context.state)
            return run_process(
                argv, launch.folder, launch.variables, log, timeout=left, mask=launch.mask, cancel=context.cancelled
            )


def _last_words(log: Path) -> str:
    """The last paragraph of its output."""
    paragraph = re.split(r"\n\s*\n", tail(log, _LAST_WORDS_BYTES).strip())[-1]
    return "\n".join(paragraph.splitlines()[-_LAST_WORDS_LINES:])


def _fault(name: str, ended: Exit, log: Path) -> str:
    """Empty if it succeeded, or ran out of time, which the budget reports."""
    if not ended.code:
        return ""
    output = tail(log, _LAST_WORDS_BYTES)
    said = last_line(output)[-300:] or "it printed nothing"
    if ended.flood:
        return f"{name} was stopped, because {ended.flood}"
    if ended.code in (126, 127):
        return f"{name} could not be started ({said}). Install it, or resume with another --agent-command."
    remedy = "To let it change a folder, list that under `writes` in its [agents] entry. " * (
        "Read-only file" in output
    )
    return f"{name} exited with code {ended.code} ({said}). {remedy}Its work is kept, and its output is in {log}."
