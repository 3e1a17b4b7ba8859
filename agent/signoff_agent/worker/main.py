"""Where a worker's process starts. It loads what it can until it is given a run, and then serves that."""

import gc
import sys
from contextlib import suppress
from importlib import import_module

from signoff_agent.launch import assignment, is_spare
from signoff_agent.worker.deferring import defer_unused

_FOR_EVERY_RUN = (
    "langchain_core.messages",
    "langsmith.client",
    "langgraph.graph",
    "signoff_agent.assembly",
    "signoff_checks.trees.gitpython",
    "langchain_core.tracers.context",
)
"""In pieces, as a run that arrives has to wait for the end of one before its baseline can start."""


def main(for_its_proposer: list[str]) -> None:
    gc.disable()  # until all is loaded, as collecting would take as long as the loading
    defer_unused()
    from signoff_agent.tracing import configure_tracing
    from signoff_agent.worker.serving import serve

    with suppress(Exception):  # the run meets the same fault, and records it
        configure_tracing()
        for module in (*_FOR_EVERY_RUN, *for_its_proposer):
            if is_spare():
                import_module(module)
        if is_spare():
            _build_what_any_run_would()
    serve(*assignment())


def _build_what_any_run_would() -> None:
    """These are built or found out at their first use, and kept. None depends on a run."""
    from signoff_agent.journal.profile import Profile
    from signoff_agent.proposers.builtin.tools.offer import offered
    from signoff_checks.contract.schema import Contract
    from signoff_checks.execution.bubblewrap import why_unavailable
    from signoff_checks.paths import is_secret

    Contract().is_test_or_config("a.py")
    is_secret("a.py")
    why_unavailable()
    offered(is_terse=False)
    if openai := sys.modules.get("signoff_agent.models.openai"):
        openai.OpenAIModel(Profile("none"), "")  # this sends nothing


if __name__ == "__main__":
    main(sys.argv[1:])
