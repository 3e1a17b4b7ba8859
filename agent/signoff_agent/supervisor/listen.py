"""Takes a person's notes to the proposer: into its work, or on the side while a request waits."""

from collections.abc import Iterator

from signoff_agent.approval.human_edits import taken_in
from signoff_agent.journal import events as e
from signoff_agent.journal.parts.steering import Note
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.feedback import CARRY_ON, person_says
from signoff_agent.prompt.fence import fenced_diff
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.proposers.protocol import Proposer, drop_open_calls
from signoff_agent.run_context import RunContext
from signoff_agent.supervisor.nodes import Node
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.trees.change import Change


def listen(context: RunContext) -> Iterator[e.Body]:
    note = context.state.steering.unheard[0]
    yield e.NoteHeard(note.number)
    if note.queued.tree:
        yield from _new_workspace(context, note)
    if note.text:
        yield person_says(note.text)
    elif note.queued.tree in ("", context.state.work.tree) and not note.queued.is_rewind:
        yield CARRY_ON


def after_listen(state: RunState) -> Node:
    return "propose" if state.steering.is_briefed else "brief"


def _new_workspace(context: RunContext, note: Note) -> Iterator[e.Body]:
    state, tree = context.state, note.queued.tree
    yield from drop_open_calls(state, "the person has changed the workspace")
    if not note.queued.is_rewind:
        yield from taken_in(context.run, context.patch(tree), note.queued.who)
        yield e.WorkspaceRestored(tree, f"handed back by {note.queued.who}")
        return
    diff = fenced_diff(context.store, Change(state.work.base, tree), "diff", output_budget(state.settings.model))
    text = f"The person took the files back to an earlier attempt. Your later edits are gone. The changes now:\n{diff}"
    earlier = next(attempt for attempt in reversed(state.work.attempts) if attempt.change.after == tree)
    yield e.WorkspaceRestored(tree, f"rewound by {note.queued.who}")
    yield e.ModelTold(text, "person")
    if earlier.judged and earlier.judged.feedback:
        yield e.ModelTold(earlier.judged.feedback, "failure")


def answer(context: RunContext, proposer: Proposer) -> Iterator[e.Body]:
    """Nothing is changed by this, so the request stays exactly as it was shown."""
    work, note = context.state.work, context.state.side_question
    assert note
    judged = work.attempt.judged if work.attempt and work.due == "assess" else None
    facts = [judged.feedback or f"The checks say: {judged.judgement.headline}"] if judged else []
    try:
        said = proposer.answer("\n".join([*facts, f"The person asks: {note.text}"]))
    except (Cancelled, SignoffError) as error:
        yield e.NoteAnswered(note.number, f"(No answer: {str(error) or 'interrupted.'})")
        return
    yield said
    yield e.NoteAnswered(note.number, said.text or "(The model gave no answer in words.)")
    yield e.ModelTold(f"The person asked: {note.text}\nYou answered: {said.text}", "nudge")


def after_answer(_: RunState) -> Node:
    return "end"
