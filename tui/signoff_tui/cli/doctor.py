"""`signoff doctor`: what works here, what does not, and how to fix it. It runs no test, and spends nothing unasked."""

import asyncio
import json
import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from signoff_agent.config.keys import api_key
from signoff_agent.config.known_agents import PRESETS, KnownAgent, installed_agents
from signoff_agent.config.providers import has_anthropic_extra, server_of
from signoff_agent.journal.profile import Profile
from signoff_agent.models.prices import has_price
from signoff_agent.onboarding.connection import Outcome, try_connection
from signoff_agent.onboarding.draft import Draft
from signoff_agent.settings import ModelFlags, choose_models
from signoff_checks.errors import SignoffError
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.grants import how_to_confirm
from signoff_checks.execution.toolchains import find_python
from signoff_checks.home import home
from signoff_checks.project import Project
from signoff_checks.runners.check import why_it_cannot_run
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.trees.capture import capture
from signoff_checks.trees.checkout import Checkout
from signoff_tui.text import one_line

_MARKS = {"ok": "✓", "warning": "!", "problem": "✗"}


@dataclass(frozen=True)
class Row:
    subject: str
    status: Literal["ok", "warning", "problem"]
    detail: str


def main(arguments: Namespace) -> int:
    rows = [
        *_guarded("repository", "problem", _repository),
        *_sandbox(),
        *map(_agent, installed_agents()),
        *_guarded("model", "warning", lambda: _models(calls_model=arguments.call_model)),
    ]
    if arguments.json:
        print(json.dumps({"checks": list(map(asdict, rows))}))
    else:
        print(
            *(f"{_MARKS[row.status]} {one_line(row.subject):<14} {one_line(row.detail)}" for row in rows),
            sep="\n",
        )
    return int(any(row.status == "problem" for row in rows))


def _guarded(subject: str, status: Literal["warning", "problem"], rows: Callable[[], Iterator[Row]]) -> Iterator[Row]:
    try:
        yield from rows()
    except (SignoffError, OSError) as error:
        yield Row(subject, status, str(error))


def _repository() -> Iterator[Row]:
    project = Project(Checkout.around(Path.cwd()))
    snapshot = capture(project.checkout, project.store)
    tree = snapshot.tree
    yield Row("repository", "ok", f"{project.root}, {len(project.store.entries(tree))} files; state in {home()}")
    contract, folder = project.contract(tree, None, {}, Path.cwd()), project.folder(tree, Path.cwd())
    goal = project.goal(tree, contract, folder, (), ())
    yield Row(
        "contract",
        "ok",
        "signoff.yaml is valid"
        if contract.model_fields_set - {"checks"} or contract.checks
        else "none; `signoff init` writes one",
    )
    python, grants = find_python(project.root, folder, contract.python), project.grants(contract, ())
    executor = project.executor(goal, python, grants, snapshot.left_out, lambda: False)
    yield Row("python", "ok", str(executor.environment.python.executable))
    yield from (_check(executor, check, tree) for check in goal.checks)
    for grant in set(contract.grants) - set(grants):
        yield Row("grant", "warning", how_to_confirm(grant))


def _check(executor: Executor, check: PlannedCheck, tree: str) -> Row:
    python, remedy = executor.environment.python_in(check.spec.cwd), why_it_cannot_run(executor, check, tree)
    command = f"{check.layer}: {check.spec.run}"
    if not check.configured:
        command += " (with its default rules, as you have set none; ignored if your code fails them already)"
    if check.tool == "ruff" and check.steps[0].argv[0] == "ruff" and not (python.executable.parent / "ruff").exists():
        command += " (the environment has no ruff, so another copy is used)"
    if not remedy:
        return Row(check.name, "ok", command)
    return Row(check.name, "warning" if check.is_optional else "problem", f"{command} cannot run; {remedy}")


def _sandbox() -> Iterator[Row]:
    why = why_unavailable()
    yield (Row("sandbox", "warning", f"not sandboxed: {why}") if why else Row("sandbox", "ok", "bubblewrap works"))


def _agent(agent: KnownAgent) -> Row:
    use = f"`--agent {agent.name}` runs {agent.title}, {agent.standing}"
    return Row("agent", "ok" if agent.is_ready else "warning", use)


def _models(*, calls_model: bool) -> Iterator[Row]:
    roles = {role: profile for role, profile in vars(choose_models(ModelFlags())).items() if profile}
    tested: dict[str, Outcome] = {}
    for role, profile in roles.items():
        subject, same = "model" if role == "first" else f"{role} model", repr(profile)
        if profile.agent:
            is_missing = profile.model in PRESETS and not shutil.which(profile.agent.command.split()[0])
            remedy = f", but is not installed. Run `{PRESETS[profile.model].install}`" if is_missing else ""
            yield Row(subject, "warning" if remedy else "ok", f"the agent {profile.model} does the work{remedy}")
            continue
        if same not in tested:
            tested[same] = asyncio.run(try_connection(Draft(profile, api_key(profile)), calls_model=calls_model))
        outcome = tested[same]
        yield Row(subject, "ok" if outcome.works else "warning", " ".join([outcome.words, *_advice(profile)]))


def _advice(profile: Profile) -> Iterator[str]:
    if not has_price(profile):
        yield "Its price is unknown."
    if server_of(profile).name == "anthropic" and not has_anthropic_extra():
        yield "For prompt caching and thinking, install Signoff's `anthropic` extra."
