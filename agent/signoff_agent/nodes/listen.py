"""Takes a person's notes to the model: into its work, or on the side while a request waits."""

from collections.abc import Iterator

from signoff_agent.approval.own_work import taken_in
from signoff_agent.journal import events as e
from signoff_agent.journal.note import Note
from signoff_agent.models.reply import Message
from signoff_agent.nodes.calling import consult
from signoff_agent.prompt.feedback import person_says
from signoff_agent.prompt.fence import fenced_diff
from signoff_agent.prompt.redact import without_keys
from signoff_agent.prompt.room import output_budget
from signoff_agent.tools.schemas import schemas
from signoff_agent.workbench import Workbench
from signoff_checks.errors import Cancelled, SignoffError
from signoff_checks.trees.change import Change


def listen(workbench: Workbench) -> Iterator[e.Body]:
    note = workbench.state.unheard[0]
    yield e.NoteHeard(note.number)
    if note.queued.tree:
        yield from _new_workspace(workbench, note)
    if note.text:
        yield person_says(note.text)


def _new_workspace(workbench: Workbench, note: Note) -> Iterator[e.Body]:
    state, tree = workbench.state, note.queued.tree
    for call in state.transcript.open_calls:
        yield e.CallAnswered(call.id, "Not run: the person has changed the workspace.", False)
    if not note.queued.is_rewind:
        yield from taken_in(workbench.run, workbench.patch(tree), note.queued.who)
        yield e.WorkspaceRestored(tree, f"handed back by {note.queued.who}")
        return
    diff = fenced_diff(workbench.store, Change(state.base, tree), "diff", output_budget(state.model))
    text = f"The person took the files back to an earlier attempt. Your later edits are gone. The changes now:\n{diff}"
    earlier = next(attempt for attempt in reversed(state.attempts) if attempt.change.after == tree)
    yield e.WorkspaceRestored(tree, f"rewound by {note.queued.who}")
    yield e.ModelTold(without_keys(text, state.models), "person")
    if earlier.judged and earlier.judged.feedback:
        yield e.ModelTold(earlier.judged.feedback, "failure")


def answer(workbench: Workbench) -> Iterator[e.Body]:
    """No call of the model's is carried out, so the request stays exactly as it was shown."""
    state, note = workbench.state, workbench.state.side_question
    assert note
    waiting = [Message("tool", "Waiting for the person.", answers=call.id) for call in state.transcript.open_calls]
    judged = state.attempt.judged if state.attempt and state.due == "assess" else None
    facts = [judged.feedback or f"The checks say: {judged.judgement.headline}"] if judged else []
    question = "\n".join([*facts, f"The person asks: {note.text}", "Answer in a few plain sentences. Call no tool."])
    try:
        said = consult(
            workbench,
            "answer",
            state.model,
            [*state.transcript.messages, *waiting, Message("user", question)],
            schemas(),
        )
    except (Cancelled, SignoffError) as error:
        yield e.NoteAnswered(note.number, without_keys(f"(No answer: {str(error) or 'interrupted.'})", state.models))
        return
    yield said
    yield e.NoteAnswered(note.number, said.text or "(The model gave no answer in words.)")
    yield e.ModelTold(f"The person asked: {note.text}\nYou answered: {said.text}", "nudge")
