"""Starts or resumes a run. The imports are in the functions because the first paint must not wait for pydantic."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from signoff_agent.runs.starting import Order
    from signoff_checks.findings import Kind


def start_task(cwd: Path, task: str, kind: "Kind | None") -> str:
    from signoff_agent.runs.starting import Order
    from signoff_agent.settings import ModelFlags, choose_models
    from signoff_agent.tracing import backends

    backends()  # raises if tracing is asked for and cannot work
    return _start(Order(cwd, choose_models(ModelFlags()), task, is_attended=True, kind=kind))


def start_demo(story: str, stepping: bool) -> str:
    from signoff_agent.demo.repository import demo_order

    return _start(demo_order([], story, stepping=stepping))


def _start(order: "Order") -> str:
    from signoff_agent import runs
    from signoff_agent.runs.starting import create_run

    run = create_run(order)
    runs.wake(run)
    return run.id


def resume(run: str) -> None:
    from signoff_agent import runs
    from signoff_agent.storage.run import Run

    runs.resume(Run(run), runs.Resumption())
