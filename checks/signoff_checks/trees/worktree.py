"""A second working tree of the user's repository, in which git, its hooks and its filters act as in the first.

`git worktree add` would not do: a kill leaves it registered, and it has neither what filters keep in `.git` nor the
settings that `includeIf "gitdir:…"` gives the checkout.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import GitError, Settings, fields, git, line, users_variables
from signoff_checks.trees.layout import laid_out, remove
from signoff_checks.trees.store import Store

# What git keeps for each working tree. All else in its folder is shared.
_PER_WORKTREE = re.compile(
    r"(\w+_)?HEAD|(MERGE|BISECT|NOTES_MERGE)_\w+|AUTO_MERGE|\w+MSG|index|sharedindex\..*|logs|refs|reftable|sequencer"
    r"|rebase-.*|gitdir|commondir|locked|config\.worktree|fsmonitor.*|.*\.lock"
)
_NOT_CARRIED_OVER = re.compile(r"core\.(worktree|bare)|include(if\..*)?\.path")
_OUR_SETTINGS = (
    ("core.sparseCheckout", "false"),
    ("core.logAllRefUpdates", "true"),
    ("maintenance.auto", "false"),  # it would go on in the background, in a folder that is gone
)


@dataclass(frozen=True)
class Worktree:
    checkout: Checkout
    folder: Path
    settings: Settings = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        return git(self.folder, *args, stdin=stdin, env=self.env, settings=self.settings)

    def setting(self, key: str, kind: str = "") -> str:
        return line(self.git("config", *[f"--type={kind}"] * bool(kind), "--default=", "--get", key))

    def git_as_user(self, *args: str, stdin: bytes, env: Mapping[str, str]) -> bytes:
        """With the user's hooks and variables. The hooks' folder is the checkout's, where no patch has been applied."""
        chosen = self.setting("core.hooksPath", "path")
        settings = [*self.settings, *[("core.hooksPath", str(self.checkout.root / chosen))] * bool(chosen)]
        env = {**users_variables(self.checkout.root), **self.env, **env}
        return git(self.folder, *args, stdin=stdin, env=env, settings=settings, hooks=True)


@contextmanager
def worktree(checkout: Checkout, store: Store, tree: str, branch: str) -> Iterator[Worktree]:
    """Has the files of `tree` and an empty index, and is on `branch`, which need not exist yet."""
    with laid_out(store, tree, checkout.root.name) as layout, _git_folder(checkout, layout.folder / ".git"):
        work = Worktree(checkout, layout.folder)
        # On the same branch, any setting that differs does so because of where the checkout is.
        work.git("symbolic-ref", "HEAD", _branch_of(checkout))
        work = replace(work, settings=[*_settings_lacking(checkout.root, work.folder), *_OUR_SETTINGS])
        work.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        yield replace(work, env=dict(_stand_in_identity(work)))


def _branch_of(checkout: Checkout) -> str:
    return line(git(checkout.root, "symbolic-ref", "-q", "HEAD", ok=(0, 1))) or "refs/worktree/detached"


@contextmanager
def _git_folder(checkout: Checkout, private: Path) -> Iterator[None]:
    """Links to all that is shared. What a hook or a filter adds to it goes to the real folder at the end."""
    real, common = (
        (checkout.root / line(git(checkout.root, "rev-parse", option))).resolve()
        for option in ("--git-dir", "--git-common-dir")
    )
    (private / "reftable").mkdir(parents=True)
    (private / "commondir").write_bytes(os.fsencode(common))
    (private / "HEAD").write_text("ref: refs/worktree/detached\n")
    for entry in _shared(real):
        (private / entry.name).symlink_to(entry)
    try:
        yield
    finally:
        for entry in _shared(private):
            if not entry.is_symlink():
                shutil.move(entry, real / entry.name)
        remove(private)


def _shared(git_folder: Path) -> list[Path]:
    return [entry for entry in git_folder.iterdir() if not _PER_WORKTREE.fullmatch(entry.name)]


def _settings_lacking(root: Path, folder: Path) -> Settings:
    theirs, ours = _configuration(root), _configuration(folder)
    keys = [key for key in theirs if theirs[key] != ours.get(key) and not _NOT_CARRIED_OVER.fullmatch(key)]
    return [(key, value) for key in keys for value in theirs[key]]


def _configuration(folder: Path) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for row in fields(git(folder, "config", "-z", "--list")):
        key, has_value, value = row.partition("\n")
        values.setdefault(key, []).append(value if has_value else "true")
    return values


def _stand_in_identity(work: Worktree) -> Iterator[tuple[str, str]]:
    for who in ("AUTHOR", "COMMITTER"):
        try:
            work.git("var", f"GIT_{who}_IDENT")
        except GitError:  # git has not been told who the user is, as on most CI machines
            yield from ((f"GIT_{who}_NAME", "Signoff"), (f"GIT_{who}_EMAIL", "signoff@localhost"))
