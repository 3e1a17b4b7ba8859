"""Commits an accepted change on a new branch. The user's files, index and HEAD are left alone."""

import os
from dataclasses import dataclass
from pathlib import PurePosixPath

from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.paths import is_secret
from signoff_checks.trees.apply import apply
from signoff_checks.trees.capture import capture_folder
from signoff_checks.trees.change import SUBMODULE, Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import GitError, fields, git, line, records
from signoff_checks.trees.ignored_files import lend_ignored_files
from signoff_checks.trees.store import Store
from signoff_checks.trees.worktree import Worktree, worktree

_EARLIER_WORK = "Uncommitted work that the repair started from"


class NotCommitted(SignoffError):
    pass


@dataclass(frozen=True)
class Rewritten:
    """A hook changed the files, so nothing was committed."""

    tree: str


@dataclass(frozen=True)
class NewBranch:
    name: str
    parent: str
    """Empty in a repository with no commit."""
    maker: str
    """Starts each line of its reflog, so that a branch which a killed worker left is told from anyone else's."""

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"


def check_new_branch(checkout: Checkout, name: str) -> None:
    try:
        git(checkout.root, "check-ref-format", f"refs/heads/{name}")
    except GitError:
        raise UsageError(f"`{name}` cannot be a branch's name. Give another.") from None
    if name.startswith("-") or name in ("HEAD", "@") or checkout.commit(f"refs/heads/{name}"):
        raise UsageError(f"The branch name `{name}` is taken. Give another.")
    ours = PurePosixPath(name)
    for other in line(git(checkout.root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).splitlines():
        if ours.is_relative_to(other) or PurePosixPath(other).is_relative_to(ours):
            raise UsageError(f"git cannot have a branch `{name}` beside `{other}`. Give another name.")


def commit_on_branch(
    checkout: Checkout, store: Store, change: Change, branch: NewBranch, message: str
) -> str | Rewritten:
    """As `git commit` on that branch would. The branch stays only if it holds exactly the change.

    Uncommitted work that the run started from gets its own commit before the patch's, with no hooks.
    """
    if branch.parent and not checkout.commit(branch.parent):
        raise NotCommitted(f"this clone lacks {branch.parent[:12]}, which the run started from. Fetch it")
    if checkout.commit(branch.ref) and (checkout.branch() == branch.name or not _is_ours(checkout, branch)):
        raise NotCommitted(f"the branch name `{branch.name}` has been taken")
    files = store.files(change)
    with worktree(checkout, store, change.before, branch.name) as work:
        work.git("read-tree", branch.parent or "--empty")
        paths = [file.path for file in files]
        lend_ignored_files(checkout, work.folder, paths)
        committed, earlier = _staged(work, []), _staged(work, _earlier_work(work, paths))
        apply(work.folder, files)
        wanted = _staged(work, paths)
        if _tree_of(checkout, branch) == wanted:  # a worker was killed after it had committed
            return _tip(checkout, branch)
        _drop(checkout, branch)
        try:
            if start := branch.parent if earlier == committed else _commit_earlier_work(work, earlier, branch):
                work.git("update-ref", "-m", f"{branch.maker}: created", branch.ref, start, "")
            refusal = _commit(work, wanted, branch, message)
        finally:
            if not (is_made := _tree_of(checkout, branch) == wanted != earlier):
                _drop(checkout, branch)
        return _tip(checkout, branch) if is_made else _as_hooks_left_it(work, store, change.after, wanted, refusal)


def _as_hooks_left_it(work: Worktree, store: Store, snapshot: str, wanted: str, refusal: str) -> Rewritten:
    restaged = fields(work.git("diff-index", "-z", "--cached", "--name-only", wanted))
    if (after := capture_folder(store, work.folder, {*store.entries(snapshot), *restaged})) == snapshot:
        raise NotCommitted("a hook changed what was staged, and not the files" if restaged else refusal)
    return Rewritten(after)


def _earlier_work(work: Worktree, patched: list[str]) -> list[str]:
    """The paths that differ from the parent commit because the user had changed them."""
    links = [row.split("\t", 1)[1] for row in fields(work.git("ls-files", "-zs")) if row.startswith(SUBMODULE)]
    if inside := [path for path in patched if path.startswith(tuple(f"{link}/" for link in links))]:
        raise NotCommitted(f"{inside[0]} is in a submodule, so one commit cannot hold the patch")
    differing = set(fields(work.git("ls-files", "-zmo", "--exclude-standard")))
    return [path for path in differing.difference(links, work.checkout.unwatched()) if not is_secret(path)]


def _staged(work: Worktree, paths: list[str]) -> str:
    """Adds the paths to the index, through the user's filters, and gives its tree."""
    if paths:
        work.git("add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=records(paths))
    return line(work.git("write-tree"))


def _commit_earlier_work(work: Worktree, tree: str, branch: NewBranch) -> str:
    signing = ["-S"] * (work.setting("commit.gpgSign", "bool") == "true")
    return line(
        work.git("commit-tree", *signing, *["-p", branch.parent] * bool(branch.parent), "-m", _EARLIER_WORK, tree)
    )


def _commit(work: Worktree, tree: str, branch: NewBranch, message: str) -> str:
    """What git and the hooks said, for when the commit is not the one that was wanted."""
    # git starts the editor after the hooks that may stage changes. This one ends the commit if they did, or else a
    # post-commit hook could push a tree that was never verified.
    env = {"GIT_EDITOR": f'test "$(git write-tree)" = {tree} && :', "GIT_REFLOG_ACTION": branch.maker}
    cleanup = work.setting("commit.cleanup")
    as_with_no_editor = ("--no-status", "--no-verbose", f"--cleanup={cleanup.removeprefix('default') or 'whitespace'}")
    try:
        work.git_as_user("commit", "-q", "--file=-", "--edit", *as_with_no_editor, stdin=os.fsencode(message), env=env)
    except GitError as error:
        return error.detail[-1500:] or "a hook refused, and gave no reason"
    return "a hook changed the commit"


def _tip(checkout: Checkout, branch: NewBranch) -> str:
    return line(git(checkout.root, "rev-parse", branch.ref))


def _tree_of(checkout: Checkout, branch: NewBranch) -> str:
    return line(git(checkout.root, "rev-parse", "--verify", "-q", f"{branch.ref}^{{tree}}", ok=(0, 1)))


def _is_ours(checkout: Checkout, branch: NewBranch) -> bool:
    moves = fields(git(checkout.root, "log", "-g", "-z", "--no-show-signature", "--format=%gs", branch.ref, "--"))
    return bool(moves) and all(move.startswith(branch.maker) for move in moves)


def _drop(checkout: Checkout, branch: NewBranch) -> None:
    if checkout.commit(branch.ref) and _is_ours(checkout, branch):
        git(checkout.root, "update-ref", "-d", branch.ref)
