"""The names of the supervisor's nodes."""

from typing import Literal

from signoff_agent.journal.request import Request, RequestKind
from signoff_agent.journal.state import RunState

Node = Literal[
    "screen", "read_ahead", "baseline", "history", "candidates", "brief", "propose", "listen", "rule", "ask", "verify",
    "repair", "gaps", "review", "apply", "answer", "pause", "approve", "accept", "escalate", "end",
]  # fmt: skip


def waiting_for(request: Request) -> Node:
    """The node that holds the run until this is decided."""
    nodes: dict[RequestKind, Node] = {"step": "pause", "accept": "accept", "escalation": "escalate"}
    return nodes.get(request.kind, "approve")


def start_of_work(state: RunState) -> Node:
    return "candidates" if state.candidates.are_unplanned else "brief"
