"""Holds a run before its next step, with a caption of what that will be."""

from collections.abc import Iterator

from signoff_agent.approval.asking import ask
from signoff_agent.journal import events as e
from signoff_agent.journal.state import RunState
from signoff_agent.progress.next import Node, due_node
from signoff_agent.workbench import Workbench


def pause(workbench: Workbench) -> Iterator[e.Body]:
    node = due_node(workbench.state)
    yield ask(workbench.run, "step", _caption(workbench.state, node), words=[node])


def _caption(state: RunState, node: Node) -> str:
    match node:
        case "baseline":
            return "Next, the checks run on the code as it is, to learn what fails."
        case "act":
            return "Next, the model chooses its move. What it says is only a claim."
        case "tool":
            call = state.transcript.open_calls[0]
            return f"Next, the model's call is carried out on the private workspace: {call.in_words}"
        case "verify":
            return "Next, the gate runs the checks on this snapshot. It alone can say that the work is done."
        case "repair":
            return "Next, code reads the failure and chooses: repair, replan or stop."
        case _:
            return "Next, the evidence is gathered and put before you."
