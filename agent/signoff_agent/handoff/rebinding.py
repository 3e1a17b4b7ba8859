"""Puts this clone's contract, models and secrets in place of an import's, and says what that changes."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from signoff_agent.approval.asking import command_reason
from signoff_agent.approval.roles import ENVIRONMENTS, person
from signoff_agent.handoff.archive import is_plain_path
from signoff_agent.handoff.snapshots import committed_files
from signoff_agent.journal import events as e
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState
from signoff_agent.runs.starting import Order, started_for
from signoff_agent.status_words import status_in_words
from signoff_checks.contract.schema import Contract
from signoff_checks.execution.bubblewrap import why_unavailable
from signoff_checks.paths import is_secret
from signoff_checks.project import Project
from signoff_checks.runners.steps import argv_of
from signoff_checks.trees.change import Change, Entry
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.store import Store
from signoff_checks.words import first_few


def started_here(state: RunState, order: Order, checkout: Checkout) -> e.RunStarted:
    """As if the same task had been started in this clone. Only what says what the task is comes from the import."""
    theirs, root = state.started, checkout.root
    folder = (root / theirs.folder).resolve() if is_plain_path(theirs.folder) else root
    environment = order.environment or (theirs.environment if theirs.environment in ENVIRONMENTS else "dev")
    cwd = folder if folder.is_dir() and folder.is_relative_to(root) else root
    here = started_for(replace(order, cwd=cwd, environment=environment))
    return structs.replace(
        here,
        task=theirs.task,
        branch=theirs.branch,
        head=theirs.head,
        provenance=theirs.provenance,
        targets=theirs.targets,
        known_failures=theirs.known_failures,
        logged=theirs.logged,
        kind=theirs.kind or here.kind,
        patch=theirs.patch and structs.replace(theirs.patch, tree=""),
    )


def is_bound_alike(state: RunState, here: e.RunStarted) -> bool:
    """Whether importing the same export again would change nothing."""
    before = state.started
    if not state.imported:  # it was started here
        return before.repository == here.repository
    return structs.replace(before, base="", left_out=()) == structs.replace(here, base="", left_out=())


def own_secrets(withheld: Sequence[str], project: Project, here: e.RunStarted) -> dict[str, Entry | None]:
    """As the run's commit has them, or else as they are in this checkout."""
    wanted = [path for path in withheld if is_secret(path)]
    committed = committed_files(project.checkout, here.head) if wanted else {}
    found: dict[str, Entry | None] = {}
    for path in wanted:
        if entry := committed.get(path):
            found[path] = Entry(entry.mode, project.store.put(project.checkout.as_checked_out(entry.blob, path)))
        elif entry := project.store.entries(here.base).get(path):
            found[path] = entry
    return found


def as_asked_here(request: Request, store: Store, here: e.RunStarted) -> Request:
    """What a person reads before approving is worked out again, and not taken from the file."""
    request = replace(request, paths=tuple(store.paths(request.change)))
    if request.kind == "grant":
        return replace(request, reason=f"the imported run's checks need this access: {', '.join(request.words)}")
    if request.kind == "command" and request.call:
        return replace(request, reason=command_reason(request.words, sandboxed=not why_unavailable()))
    if request.kind == "command":
        setup = tuple(argv_of(here.contract.get("setup") or "true"))
        return replace(request, words=setup, reason=f"run `{shlex.join(setup)}` with the network, as `setup`")
    return request


def arrival(state: RunState, here: e.RunStarted, project: Project, notes: Sequence[str], digest: str) -> list[e.Body]:
    """The events that end an imported journal."""
    warnings = (*notes, *_about_the_base(state, project, here), *_about_the_rules(state, here))
    if state.finished:
        ending = status_in_words(state.resting_status or "")
        warnings = (*notes, f"the run ended elsewhere ({ending}); nothing was applied here")
    return [e.RunImported(here, person(), digest), *(e.Noted(text, warning=True) for text in warnings)]


def _about_the_base(state: RunState, project: Project, here: e.RunStarted) -> Iterator[str]:
    """No diff shows the base, and yet a retry would run its code."""
    committed, entries = committed_files(project.checkout, here.head), project.store.entries(state.work.base)
    if here.head and not project.checkout.commit(here.head):
        yield f"this clone lacks the run's commit. To make a branch from it, first: git fetch origin {here.head}"
    differing = project.store.paths(Change(here.base, state.work.base))
    if strange := [path for path in differing if path in entries and entries[path] != committed.get(path)]:
        yield f"the run started from files that this clone does not have, and a retry runs them: {first_few(strange)}"


def _about_the_rules(state: RunState, here: e.RunStarted) -> Iterator[str]:
    ours = Contract.model_validate(here.contract).checks
    ran = {run.started.name: run.started.command for run in state.work.checks}
    declared = state.started.contract.get("checks")
    for name in declared if isinstance(declared, dict) else ():
        if name in ran and not (name in ours and ours[name].run == ran[name]):
            flag = shlex.quote(f"{name}={ran[name]}")
            yield f"this clone's contract lacks one of the run's checks. To trust it, import again with --check {flag}"
    if dropped := [grant for grant in state.settings.grants if grant not in here.grants]:
        yield f"checks there had access that they lack here: {first_few(dropped)}. Import again with --grant to give it"
    if waived := [
        *(waiver.path for waiver in state.requests.waivers),
        *(waiver.target for waiver in state.goal.waived_targets),
    ]:
        named = first_few(list(dict.fromkeys(waived)))
        yield f"the import says that a person made an exception for {named}. Accepting it agrees to that"
    if why := why_unavailable():
        yield f"checks will not be sandboxed here: {why}"
