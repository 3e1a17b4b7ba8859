"""`signoff bench`: a bare agent and the harness on the same tasks, scored by hidden tests."""

import json
import signal
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from signoff_agent.bench.results import ARMS, Ledger, opened
from signoff_agent.bench.running import Bench, Runner
from signoff_agent.bench.table.chart import chart
from signoff_agent.bench.table.report import Report, as_json, report_of
from signoff_agent.bench.tasks.finding import listed, load_tasks
from signoff_agent.bench.tasks.history import from_history
from signoff_agent.bench.tasks.task import Task
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.models.prices import require_prices
from signoff_agent.settings import ModelFlags, choose_limits, choose_models
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.home import write_atomically
from signoff_tui.cli.orders import first_limits
from signoff_tui.figures.bench import tables
from signoff_tui.figures.progress import progress_bar
from signoff_tui.figures.tables import Table, markdown, show
from signoff_tui.text import one_line


def main(arguments: Namespace) -> int:
    if arguments.show:
        ledger = Ledger.read(arguments.show)
        if arguments.check_rate is not None:
            ledger.settings = replace(ledger.settings, check_usd_per_hour=arguments.check_rate)
        _print(report_of(ledger), arguments)
        return 0
    tasks = _tasks(arguments)
    if arguments.list:
        _list(tasks[: arguments.limit], arguments)
        return 0
    limits = first_limits(arguments)
    whole = Bench(tasks, _models(arguments, limits), limits, arguments.check_rate or 0)
    bench = replace(whole, tasks=tasks[: arguments.limit])
    with opened(arguments.out or whole.default_folder, bench.settings) as ledger:
        faults = _run(bench, ledger, arguments.jobs)
    report = report_of(ledger, bench.models, [task.id for task in bench.tasks])
    _print(report, arguments)
    if faults:
        raise SignoffError(f"Some runs have no result yet. {faults[-1]} Run the same command to resume.")
    if len(report.broken) == len(bench.tasks):
        raise SignoffError("Every task is broken, so nothing was measured. Fix them, and run this again.")
    return 0


def _tasks(arguments: Namespace) -> list[Task]:
    places = arguments.tasks or ([] if arguments.from_history else ["shipped"])
    tasks = load_tasks(places, arguments.repos)
    tasks += from_history(Path.cwd(), arguments.from_history) if arguments.from_history else []
    if arguments.check and not any(task.source for task in tasks):
        raise UsageError("--check is for tasks that come from a repository, and there is none. Leave it out.")
    tasks = [replace(task, checks=dict(arguments.check)) if task.source else task for task in tasks]
    return listed(tasks, arguments.only) if arguments.only else tasks


def _models(arguments: Namespace, limits: dict[str, float]) -> dict[str, Profile]:
    """Each works alone: a stronger or a fallback model would be part of one arm only."""
    server = {name: getattr(arguments, name) for name in ("base_url", "protocol", "context_tokens", "reasoning_effort")}
    named = [{flag: value} for flag in ("model", "agent", "acp", "agent_command") for value in getattr(arguments, flag)]
    profiles = [choose_models(ModelFlags(**server, **one)).first for one in named or [{}]]
    for profile in profiles if choose_limits({}, limits).max_cost_usd is not None else ():
        require_prices(Models(profile))
    by_name = {profile.name or profile.model: profile for profile in profiles}
    if any(profile not in by_name.values() for profile in profiles):
        raise UsageError(
            "Two of these have the same name. Name each as [agents.NAME] in your config, and give --agent."
        )
    return by_name


def _run(bench: Bench, ledger: Ledger, jobs: int) -> list[str]:
    total = len(bench.tasks) * len(bench.models) * len(ARMS)
    done = total - sum(len(bench.left(ledger, task)) for task in bench.tasks)
    if why := why_unavailable():
        _say(f"Not sandboxed: {why}.")
    advice = " Another --out starts from scratch." if done == total else ""
    _say(f"{done} of {total} runs are stored in {ledger.folder}.{advice}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_bar(done, total) as tell:
            runner = Runner(bench, ledger, tell)
            runner.run(jobs)
    except KeyboardInterrupt:
        _say("Stopped. Run the same command to resume.")
        raise
    finally:
        report = report_of(ledger)
        write_atomically(ledger.folder / "report.md", markdown(list(tables(report))).encode())
        write_atomically(ledger.folder / "chart.svg", chart(report).encode())
    _say(f"report.md and chart.svg are in {ledger.folder}. `signoff replay RUN` opens any run.")
    return runner.faults


def _print(report: Report, arguments: Namespace) -> None:
    if arguments.json:
        print(json.dumps(as_json(report)))
    elif arguments.markdown:
        print(markdown(list(tables(report))), end="")
    else:
        show(list(tables(report)))
    if arguments.chart:
        arguments.chart.write_text(chart(report), "utf-8")


def _list(tasks: list[Task], arguments: Namespace) -> None:
    if arguments.json:
        print(*(json.dumps({"id": task.id, "kind": task.kind, "task": task.report}) for task in tasks), sep="\n")
    else:
        show([Table("Tasks", ("Id", "Kind", "Task"), [(t.id, t.kind, one_line(t.report, 70)) for t in tasks])])


def _say(text: str) -> None:
    print(one_line(text), file=sys.stderr, flush=True)
