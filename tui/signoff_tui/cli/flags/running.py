"""The verbs that start a run, decide on it and carry it on."""

from argparse import ArgumentParser, ArgumentTypeError, _ArgumentGroup
from pathlib import Path

from signoff_tui.cli.flags.common import (
    Verbs,
    amount,
    budgets,
    check,
    contract,
    count,
    environment,
    grant,
    headless,
    many,
    models,
)

KINDS = ("fix", "feature", "refactor", "upgrade", "flaky", "question")


def add(verbs: Verbs) -> None:
    _run(verbs.add("run", "have a task done in the repository that you are in"))
    _verify(verbs.add("verify", "judge the working tree against a commit, with no model"))
    show = verbs.add("show", "print a run's status, attempts and patch", "run")
    show.add_argument("--transcript", action="store_true", help="print every model request and reply")
    verbs.add("attach", "open a run's screen", "run", json=False)
    _approve(verbs.add("approve", "approve a request, and carry the run on", "run", "request"))
    reject = verbs.add("reject", "reject a write or a command and go on, or reject the patch and end", "run", "request")
    reject.add_argument("--reason", required=True, metavar="TEXT", help="why; the model hears it")
    _queue(reject)
    _resume(verbs.add("resume", "carry a stopped run on, or send its patch back", "run"))
    verbs.add("undo", "take a run's applied patch out of the working tree", "run")
    memory = verbs.add("memory", "list or forget what accepted runs have taught about this repository")
    memory.add_argument("action", nargs="?", choices=["list", "forget"], default="list")
    memory.add_argument("entries", nargs="*", metavar="ID", help="the entries to forget")
    memory.add_argument("--all", action="store_true", help="forget every entry")
    init = verbs.add("init", "write a signoff.yaml from the checks that are found", json=False)
    init.add_argument("--schema", action="store_true", help="print the contract's JSON Schema instead")
    doctor = verbs.add("doctor", "say what works here, what does not, and how to mend it")
    doctor.add_argument("--call-model", action="store_true", help="send each model one small, paid request")
    completion = verbs.add("completion", "print the script that completes commands in a shell", json=False)
    completion.add_argument("shell", choices=["bash", "zsh"])


def _run(run: ArgumentParser) -> None:
    run.add_argument(
        "task",
        nargs="?",
        default="",
        metavar="TASK",
        help="what is wrong; - reads it from standard input (default: the failing checks)",
    )
    run.add_argument("--task-file", type=Path, metavar="FILE", help="read the task from a file")
    run.add_argument("--from-log", type=Path, metavar="FILE", help="take the targets from a CI log or a JUnit file")
    run.add_argument("--last-good", default="", metavar="REF", help="find the commit since this one that broke them")
    run.add_argument("--follows", metavar="RUN", help="follow up this finished run; the model hears what it did")
    run.add_argument("--approve-plan", action="store_true", help="approve or edit the plan before work starts")
    run.add_argument("--ask-writes", action="store_true", help="make every edit ask")
    run.add_argument("--step", action="store_true", help="pause before each step")
    environment(run, "the environment, for roles (default dev)", default="dev")
    run.add_argument("--share", action="store_true", help="publish it to your team's database")
    run.add_argument("--queue", action="store_true", help="leave it to your team's workers, and print its id")
    headless(run)
    run.add_argument("--accept", action="store_true", help="apply the patch without asking if it is verified")
    run.add_argument("--branch", nargs="?", const="", metavar="NAME", help="with --accept: commit it on a new branch")
    _message(run)
    run.add_argument(
        "--on-request", choices=["pause", "reject"], default="pause", help="for writes and commands that would ask"
    )
    many(run, "--allow-command", "PREFIX", "let the model run commands that start so; '*' is all, in the sandbox")
    goal_flags(run)
    gaps = gap_flags(run, "send gaps back to be tested or removed; --accept waits until none is left")
    gaps.add_argument("--no-gaps", action="store_true", help="do not search for them")
    _other_models(run)
    budgets(run, "attempts in all (default 3)")


def _verify(verify: ArgumentParser) -> None:
    verify.add_argument("--base", metavar="REF", help="the commit or branch to compare with (default HEAD)")
    many(verify, "--allow", "PATH", "waive a protected or destructive change to this path")
    verify.add_argument("--require-proof", action="store_true", help="exit 1 unless something went from red to green")
    verify.add_argument(
        "--allow-protected",
        action="store_true",
        help="list what needs approval for the reviewer, and do not fail for it",
    )
    verify.add_argument("--setup", action="store_true", help="run the contract's setup command if a manifest changed")
    goal_flags(verify)
    gaps = gap_flags(verify, "search, and exit 1 on a gap or an unfinished search")
    gaps.add_argument("--gaps", action="store_true", help="search for them once the patch has passed")
    formats = "search, and write them for a pull request: FILE.json for GitLab, any other name for GitHub"
    gaps.add_argument("--annotations", type=Path, metavar="FILE", help=formats)


def _queue(verb: ArgumentParser) -> None:
    verb.add_argument("--queue", action="store_true", help="have one of your team's workers carry the run on")


def _approve(approve: ArgumentParser) -> None:
    _queue(approve)
    approve.add_argument("--edited", type=Path, metavar="FILE", help="your version of the file, the plan or the patch")
    approve.add_argument(
        "--always", action="store_true", help="also approve this file or command for the rest of the run"
    )
    approve.add_argument("--prefix", metavar="WORDS", help="also approve every command that starts so; '*' is all")
    approve.add_argument("--unverified", action="store_true", help="accept a patch that is not verified")
    approve.add_argument("--reason", default="", metavar="TEXT", help="why; needed with --unverified and --waive")
    approve.add_argument("--waive", metavar="TARGET", help="accept nothing yet: excuse this target, and judge again")
    which = approve.add_mutually_exclusive_group()
    choosing = "when asked to choose targets: "
    which.add_argument("--target", action="append", metavar="NAME", help=f"{choosing}only this one (repeatable)")
    which.add_argument("--no-targets", action="store_const", const=[], dest="target", help=f"{choosing}none")
    approve.add_argument("--kind", choices=KINDS[:-1], help="accept nothing yet: judge the patch again as this kind")
    where = approve.add_mutually_exclusive_group()
    where.add_argument("--branch", nargs="?", const="", metavar="NAME", help="accept as a commit on a new branch")
    where.add_argument("--patch", metavar="FILE", help="accept as a patch file")
    approve.add_argument("--fixed", action="store_true", help="you fixed it yourself: verify your working tree")
    approve.add_argument("--here", action="store_true", help="apply an imported patch although it is of another branch")
    approve.add_argument("--pr", action="store_true", help="accept on a new branch, push it and open a pull request")
    approve.add_argument("--base", metavar="BRANCH", help="with --pr: the branch to merge into (default: the run's)")
    _message(approve)


def _message(verb: ArgumentParser) -> None:
    verb.add_argument("--message", type=_words, metavar="TEXT", help="with --branch: the commit's message")


def _words(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("it is empty. Leave it out to have Signoff write one")
    return text.strip()


def _resume(resume: ArgumentParser) -> None:
    resume.add_argument("--hint", default="", metavar="TEXT", help="something to tell the model")
    resume.add_argument("--rewind", type=count, metavar="N", help="go on from attempt N")
    _queue(resume)
    headless(resume)
    grant(resume)
    _other_models(resume)
    budgets(resume, "how many more attempts")


def _other_models(verb: ArgumentParser) -> None:
    group = models(verb)
    group.add_argument("--screening-model", metavar="NAME", help="allows or blocks the task before work starts")
    group.add_argument("--review-model", metavar="NAME", help="reviews the patch before you see it")


def gap_flags(verb: ArgumentParser, strict: str) -> _ArgumentGroup:
    group = verb.add_argument_group("gaps: changed lines that the tests do not hold")
    group.add_argument("--strict", action="store_true", help=strict)
    limit = "the search's time limit (default 60, or three times the checks' own time if longer)"
    group.add_argument("--gap-seconds", type=amount, metavar="N", help=limit)
    return group


def goal_flags(verb: ArgumentParser) -> None:
    verb.add_argument("--kind", choices=KINDS, help="the kind of task, which says what counts as proof")
    contract(verb)
    many(verb, "--target", "NAME", "a test id or check that must pass")
    many(verb, "--known-failure", "NAME", "a failing test id or check to excuse")
    check(verb, "add or replace a check (repeatable)")
    grant(verb)
