"""The verbs that start a run, decide on it and resume it."""

from argparse import ArgumentParser, ArgumentTypeError, _ActionsContainer, _ArgumentGroup
from pathlib import Path

from signoff_checks.task_kinds import KINDS, PATCH_KINDS
from signoff_tui.cli.flags.common import (
    REPEATABLE,
    Verbs,
    allow_command,
    amount,
    budgets,
    checks,
    count,
    environment,
    grant,
    headless,
    many,
    models,
)


def add(verbs: Verbs) -> None:
    _run(verbs.add("run", "give a task to an agent or model"))
    _verify(verbs.add("verify", "judge your changes, with no model"))
    show = verbs.add("show", "print a run's status, attempts and patch", "run")
    show.add_argument("--transcript", action="store_true", help="print every model request and reply")
    verbs.add("attach", "open a run's screen", "run", json=False)
    _approve(verbs.add("approve", "approve a request, or accept the patch", "run", "request"))
    reject = verbs.add("reject", "reject a request; rejecting the patch ends the run", "run", "request")
    reject.add_argument("--reason", required=True, metavar="TEXT", help="why; it is required, and the model is told")
    _queue(reject)
    _resume(verbs.add("resume", "resume a run, or send its patch back", "run"))
    verbs.add("undo", "remove an accepted patch from your files", "run")
    memory = verbs.add("memory", "list or forget lessons from accepted runs")
    memory.add_argument("action", nargs="?", choices=["list", "forget"], default="list")
    memory.add_argument("entries", nargs="*", metavar="ID")
    memory.add_argument("--all", action="store_true", help="forget everything")
    init = verbs.add("init", "write signoff.yaml with this repository's checks", json=False)
    init.add_argument("--schema", action="store_true", help="print its JSON Schema instead")
    doctor = verbs.add("doctor", "find setup problems, and say how to fix them")
    doctor.add_argument("--call-model", action="store_true", help="send each model one small, paid request")
    completion = verbs.add("completion", "print a shell completion script", json=False)
    completion.add_argument("shell", choices=["bash", "zsh"])


def _run(run: ArgumentParser) -> None:
    headless(run)
    task = run.add_argument_group("the task")
    usual = "what to do; - reads standard input (default: fix the failing checks)"
    task.add_argument("task", nargs="?", default="", metavar="TASK", help=usual)
    task.add_argument("--task-file", type=Path, metavar="FILE", help="read the task from a file")
    task.add_argument("--from-log", type=Path, metavar="FILE", help="fix the failures in a CI log or JUnit file")
    task.add_argument("--last-good", default="", metavar="REF", help="find which commit since REF caused the failures")
    task.add_argument("--follows", metavar="RUN", help="follow up a finished run")
    several = "try N proposals on one budget and offer the best. Repeat --model or an agent flag to give each one"
    task.add_argument("--candidates", type=count, metavar="N", help=several)
    _other_models(run)

    approvals = run.add_argument_group("approvals")
    approvals.add_argument("--accept", action="store_true", help="apply a verified patch without asking")
    approvals.add_argument(
        "--branch", nargs="?", const="", metavar="NAME", help="with --accept: commit on a new branch"
    )
    _message(approvals)
    approvals.add_argument(
        "--approve-plan", action="store_true", help="ask for approval of the plan before work starts"
    )
    approvals.add_argument("--ask-writes", action="store_true", help="ask for approval of every edit")
    approvals.add_argument("--step", action="store_true", help="pause before each step")
    allow_command(approvals)
    unattended = "what happens when an edit or command needs approval (default pause)"
    approvals.add_argument("--on-request", choices=["pause", "reject"], default="pause", help=unattended)

    goal_flags(run)
    no_gaps(gap_flags(run, "send gaps back to be tested; --accept waits until none remain"))
    budgets(run)
    team = run.add_argument_group("teams")
    team.add_argument("--share", action="store_true", help="share the run with your team")
    _queue(team)
    environment(team)


def _verify(verify: ArgumentParser) -> None:
    base(verify)
    verify.add_argument("--require-proof", action="store_true", help="also exit 1 if the patch is unproven")
    many(verify, "--allow", "PATH", "approve a protected change to PATH, or its deletion")
    verify.add_argument("--allow-protected", action="store_true", help="approve all protected changes, and list them")
    verify.add_argument("--setup", action="store_true", help="run signoff.yaml's setup if dependencies changed")
    goal_flags(verify)
    gaps = gap_flags(verify, "search for gaps; exit 1 if there is one, or time runs out")
    gaps.add_argument("--gaps", action="store_true", help="search for gaps: changed lines that are not tested")
    gaps.add_argument(
        "--annotations",
        type=Path,
        metavar="FILE",
        help="write gaps as annotations for GitHub, or for GitLab if FILE ends in .json",
    )


def _queue(group: _ActionsContainer) -> None:
    group.add_argument("--queue", action="store_true", help="leave the work to your team's workers")


def _approve(approve: ArgumentParser) -> None:
    approve.add_argument(
        "--edited", type=Path, metavar="FILE", help="approve your own version of the file, plan or patch"
    )
    _queue(approve)

    during = approve.add_argument_group("during the run")
    during.add_argument("--always", action="store_true", help="approve this file or command for the rest of the run")
    during.add_argument("--prefix", metavar="WORDS", help="also approve commands that start with WORDS; '*' is all")
    which = during.add_mutually_exclusive_group()
    which.add_argument(
        "--target",
        action="append",
        metavar="NAME",
        help=f"when asked about old failures: fix only this one{REPEATABLE}",
    )
    which.add_argument(
        "--no-targets", action="store_const", const=[], dest="target", help="when asked about old failures: fix none"
    )

    delivery = approve.add_argument_group("where the patch goes (default: your working tree)")
    where = delivery.add_mutually_exclusive_group()
    where.add_argument(
        "--branch", nargs="?", const="", metavar="NAME", help="commit on a new branch (default signoff/RUN)"
    )
    where.add_argument("--patch", metavar="FILE", help="save as a patch file")
    _message(delivery)
    delivery.add_argument("--pr", action="store_true", help="commit, push and open a pull request")
    delivery.add_argument("--base", metavar="BRANCH", help="with --pr: merge into this branch (default: the run's)")
    delivery.add_argument(
        "--here", action="store_true", help="apply an imported patch to this branch instead of its own"
    )

    candidates = approve.add_argument_group("a run with candidates")
    candidates.add_argument("--pick", type=count, metavar="N", help="offer candidate N instead; nothing is applied yet")
    as_test = "with --pick: make its result in disagreement N a test"
    candidates.add_argument("--as-test", type=count, metavar="N", help=as_test)

    failed = approve.add_argument_group("a patch that is not verified")
    failed.add_argument("--fixed", action="store_true", help="verify your own fix in the working tree")
    failed.add_argument("--waive", metavar="TARGET", help="let this target keep failing, and judge again")
    failed.add_argument("--kind", choices=PATCH_KINDS, help="judge again as another kind of task")
    failed.add_argument("--unverified", action="store_true", help="accept an unverified patch")
    failed.add_argument("--reason", default="", metavar="TEXT", help="why; required with --unverified and --waive")


def _message(group: _ActionsContainer) -> None:
    group.add_argument("--message", type=_words, metavar="TEXT", help="with --branch: the commit message")


def _words(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("it is empty. Leave it out to have Signoff write one")
    return text.strip()


def _resume(resume: ArgumentParser) -> None:
    resume.add_argument("--hint", default="", metavar="TEXT", help="tell the model something")
    resume.add_argument("--rewind", type=count, metavar="N", help="continue from attempt N")
    _queue(resume)
    headless(resume)
    grant(resume)
    _other_models(resume)
    budgets(resume)


def _other_models(verb: ArgumentParser) -> None:
    models(verb)
    group = verb.add_argument_group("second opinions")
    group.add_argument("--screening-model", metavar="NAME", help="a model that allows or blocks the task first")
    group.add_argument("--review-model", metavar="NAME", help="a model that reviews the patch before you do")


def base(verb: ArgumentParser) -> None:
    verb.add_argument("--base", metavar="REF", help="the commit or branch to compare with (default HEAD)")


def gap_flags(verb: ArgumentParser, strict: str) -> _ArgumentGroup:
    group = verb.add_argument_group("gaps", "changed lines that could break without any test failing")
    group.add_argument("--strict", action="store_true", help=strict)
    limit = "the gap search's time limit (default 60, or three times the checks' time if longer)"
    group.add_argument("--gap-seconds", type=amount, metavar="N", help=limit)
    return group


def no_gaps(group: _ActionsContainer) -> None:
    group.add_argument("--no-gaps", action="store_true", help="skip the gap search")


def goal_flags(verb: ArgumentParser) -> None:
    group = verb.add_argument_group("goal flags")
    group.add_argument("--kind", choices=list(KINDS), help="the kind of task, which decides what counts as proof")
    many(group, "--target", "NAME", "a test or check that must pass")
    many(group, "--known-failure", "NAME", "a test or check that may keep failing")
    checks(verb)
