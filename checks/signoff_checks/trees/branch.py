"""Commits an accepted change on a new branch. The user's files, index and HEAD are left alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.paths import is_secret
from signoff_checks.trees.apply import apply
from signoff_checks.trees.capture import capture_folder
from signoff_checks.trees.change import SUBMODULE, Change
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import GitError, fields, git, line, records
from signoff_checks.trees.layout import laid_out
from signoff_checks.trees.store import Store

_EARLIER_WORK = "Uncommitted work that the repair started from"
_NOBODY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Signoff"), ("EMAIL", "signoff@localhost"))
}


class HookRefused(SignoffError):
    pass


@dataclass(frozen=True)
class Rewritten:
    """A hook changed the files, so nothing was committed."""

    tree: str


def check_new_branch(checkout: Checkout, name: str) -> None:
    try:
        git(checkout.root, "check-ref-format", f"refs/heads/{name}")
    except GitError:
        raise UsageError(f"`{name}` cannot be a branch's name. Give another.") from None
    if name.startswith("-") or name == "HEAD" or checkout.commit(f"refs/heads/{name}"):
        raise UsageError(f"The branch name `{name}` is taken. Give another.")


def tip_with_message(checkout: Checkout, branch: str, words: str) -> str | None:
    """The branch's last commit, if its message contains `words`."""
    tip = checkout.commit(f"refs/heads/{branch}")
    return tip if tip and words.encode() in git(checkout.root, "cat-file", "commit", tip) else None


def commit_on_branch(
    checkout: Checkout, store: Store, change: Change, parent: str, branch: str, message: str
) -> str | Rewritten:
    """Runs the user's hooks. Uncommitted work that the run started from gets its own commit, before the patch's."""
    files = store.files(change)
    paths = [file.path for file in files]
    with _worktree(checkout, store, change.before, parent) as work:
        links = [row.split("\t", 1)[1] for row in fields(work.git("ls-files", "-zs")) if row.startswith(SUBMODULE)]
        if inside := [path for path in paths if path.startswith(tuple(f"{link}/" for link in links))]:
            raise HookRefused(f"{inside[0]} is in a submodule, so one commit cannot hold the patch")
        differing = fields(work.git("ls-files", "-zmo", "--exclude-standard"))
        if earlier := [path for path in differing if not is_secret(path)]:
            work.stage(earlier)
            if work.git("diff", "--cached", "--name-only"):
                work.git("commit", "--quiet", "-m", _EARLIER_WORK)
        work.borrow_ignored_files()
        apply(work.folder, files)
        work.stage(paths)
        refusal = work.commit(message)
        after = capture_folder(store, work.folder, store.entries(change.after))
        if after != change.after:
            return Rewritten(after)
        if refusal:
            raise HookRefused(refusal)
        commit = line(work.git("rev-parse", "HEAD"))
        committed = fields(work.git("diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit))
        if extra := set(committed) - set(paths):
            return Rewritten(capture_folder(store, work.folder, {*store.entries(change.after), *extra}))
    git(checkout.root, "update-ref", "-m", "signoff", f"refs/heads/{branch}", commit, "")
    return commit


@dataclass(frozen=True)
class _Worktree:
    checkout: Checkout
    folder: Path
    identity: dict[str, str]

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self.folder, *args, stdin=stdin, env=self.identity)

    def stage(self, paths: list[str]) -> None:
        self.git("add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=records(paths))

    def borrow_ignored_files(self) -> None:
        """Hooks expect `.venv` and `node_modules`."""
        for path in self.checkout.ignored():
            if Path(path).name in ("node_modules", "_") or (self.checkout.root / path / "pyvenv.cfg").exists():
                with suppress(OSError):
                    (self.folder / path).symlink_to(self.checkout.root / path)

    def commit(self, message: str) -> str:
        """The hook's output if it refused the commit; empty if the commit was made."""
        root = self.checkout.root
        chosen = line(git(root, "config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"))
        own = [row.partition("\t")[2] for row in chosen.split("\n") if not row.startswith("command")]
        hooks = root / own[-1] if own else _common_folder(self.checkout) / "hooks"
        locale = {name: os.environ.get(name, "") for name in ("LC_ALL", "LANGUAGE")}  # GitPython sets both to C
        env = self.identity | locale | {"GIT_LITERAL_PATHSPECS": "0"}
        try:
            git(self.folder, "commit", "--quiet", "--file=-", stdin=os.fsencode(message), env=env, hooks=str(hooks))
        except GitError as error:
            return error.detail[-1500:] or "it gave no reason"
        return ""


def _common_folder(checkout: Checkout) -> Path:
    return (checkout.root / line(git(checkout.root, "rev-parse", "--git-common-dir"))).resolve()


@contextmanager
def _worktree(checkout: Checkout, store: Store, tree: str, parent: str) -> Iterator[_Worktree]:
    """Like `git worktree add`, but not registered in the repository, so a kill leaves nothing behind there."""
    with laid_out(store, tree, checkout.root.name) as layout:
        private = layout.scratch / "git"
        private.mkdir()
        (private / "commondir").write_bytes(os.fsencode(_common_folder(checkout)))
        (private / "HEAD").write_text(f"{parent}\n" if parent else "ref: refs/worktree/unborn\n")
        (layout.folder / ".git").write_bytes(b"gitdir: " + os.fsencode(private))
        try:
            git(checkout.root, "var", "GIT_COMMITTER_IDENT")
            work = _Worktree(checkout, layout.folder, {})
        except GitError:  # git has not been told who the user is, as on most CI machines
            work = _Worktree(checkout, layout.folder, _NOBODY)
        work.git("read-tree", *([parent] if parent else ["--empty"]))
        yield work
