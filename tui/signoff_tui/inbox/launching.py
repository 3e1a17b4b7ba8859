"""Starts or resumes a run. The imports are in the functions because the first paint must not wait for pydantic."""

from importlib import import_module
from pathlib import Path

from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import ELSEWHERE
from signoff_checks.errors import UsageError
from signoff_checks.task_kinds import Kind


def preload() -> None:
    """What starting a run and showing it would otherwise load after the person has pressed enter.

    Whatever else needs these calls this first, as two threads that load a package in different orders can deadlock.
    """
    for module in (
        "signoff_agent.runs",
        "signoff_agent.tracing",
        "signoff_tui.screens.replay",
        "signoff_tui.flows.table",
    ):
        import_module(module)


def start_task(cwd: Path, task: str, kind: Kind | None) -> str:
    preload()
    from signoff_agent.runs import wake
    from signoff_agent.runs.starting import Order, create_run
    from signoff_agent.settings import ModelFlags, choose_models
    from signoff_agent.tracing import backends

    backends()  # raises if tracing is asked for and cannot work
    wake(run := create_run(Order(cwd, choose_models(ModelFlags()), task, is_attended=True, kind=kind)))
    return run.id


def start_demo(story: str, stepping: bool, speed: float | None = 1) -> str:
    preload()
    from signoff_agent.demo.staging import Staging
    from signoff_agent.demo.starting import start_story

    return start_story(story, Staging(speed, stops=True), stepping=stepping).id


def resume(run: str) -> None:
    from signoff_agent import runs
    from signoff_agent.storage.run import Run

    runs.resume(Run(run), runs.Resumption())


def fetch(run: str, cwd: Path) -> str:
    """Gives its id, if a shared run can be opened here now."""
    preload()
    from signoff_agent.sharing.fetching import catch_up, fetch
    from signoff_agent.storage.link import unsettled_runs
    from signoff_agent.storage.run import Run, run_ids

    if run in unsettled_runs():
        catch_up(run)
    elif run not in run_ids():
        fetch(run, cwd)
    if (status := Run(run).status()) in ELSEWHERE:
        raise UsageError(f"This run is {status_in_words(status)}. It can be opened when it ends or needs you.")
    return run


def take_or_release(run: str, holder: str) -> str:
    preload()
    from signoff_agent.sharing import managing
    from signoff_agent.team.database import call

    return managing.assign(run, None, takes_over=False) if holder == call("whoami")["name"] else managing.take(run)
