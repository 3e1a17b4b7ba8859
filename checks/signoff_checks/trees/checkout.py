"""Reads the user's repository. Nothing here writes to it, not even to its index."""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_checks.home import home
from signoff_checks.trees.change import SUBMODULE
from signoff_checks.trees.git import GitError, fields, git, line, records

NEVER_SOURCE = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "node_modules")
_RULES = ("--exclude-standard", *(f"--exclude={name}/" for name in NEVER_SOURCE))


@dataclass(frozen=True)
class Checkout:
    root: Path

    @staticmethod
    def around(folder: Path) -> "Checkout":
        try:
            return Checkout(Path(line(git(folder, "rev-parse", "--show-toplevel"))).resolve())
        except GitError as error:
            if "not a git repository" in error.detail or "work tree" in error.detail:
                raise UsageError(
                    f"{folder} is not in a git repository. Change to one, or run `git init` here."
                ) from None
            raise UsageError(str(error)) from None

    def branch(self) -> str:
        return line(git(self.root, "symbolic-ref", "--short", "-q", "HEAD", ok=(0, 1))) or "detached"

    def commit(self, ref: str) -> str | None:
        revision = ("--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
        return line(git(self.root, "rev-parse", *revision, ok=(0, 1))) or None

    def commits(self, since: str, until: str) -> list[tuple[str, str]]:
        """Each id and subject along the first parents, oldest first."""
        options = ("-z", "--first-parent", "--reverse", "--no-show-signature", "--format=%H %s")
        log = git(self.root, "log", *options, f"{since}..{until}")
        return [(name, subject) for name, _, subject in (row.partition(" ") for row in fields(log))]

    def subjects(self, commit: str, most: int) -> list[str]:
        """Of the latest commits up to this one, without merges."""
        return fields(
            git(self.root, "log", "-z", "--no-merges", "--no-show-signature", "--format=%s", f"-{most}", commit)
        )

    def subject_and_author(self, commit: str) -> tuple[str, str]:
        log = git(self.root, "log", "-1", "-z", "--no-show-signature", "--format=%s%x00%an", commit, "--")
        subject, author, *_ = log.decode(errors="replace").split("\0")
        return subject, author

    def is_ancestor(self, commit: str, of: str) -> bool:
        return line(git(self.root, "merge-base", commit, of, ok=(0, 1))) == commit

    def branch_point(self, commit: str) -> str:
        """The merge base of `commit` and the checkout, or `commit` itself if a shallow clone has none."""
        heads = filter(None, map(self.commit, ("HEAD", "MERGE_HEAD")))
        return line(git(self.root, "merge-base", commit, *heads, ok=(0, 1, 129))) or commit

    def start_of_patch(self, ref: str | None) -> str:
        """The commit that `--base REF` compares the working tree with."""
        if commit := self.commit(ref or "HEAD"):
            return self.branch_point(commit)
        if ref:
            raise UsageError(f"There is no commit `{ref}`. Fetch it, or give another --base.")
        raise UsageError("There is no commit yet to compare with. Commit the code as it was before the patch.")

    def git_path(self, name: str) -> Path:
        return (self.root / line(git(self.root, "rev-parse", "--git-path", name))).resolve()

    def tags(self) -> bytes:
        return git(self.root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")

    def tracked(self) -> list[str]:
        return fields(git(self.root, "ls-files", "-z"))

    def unwatched(self) -> set[str]:
        """Tracked files that git does not look for on disk: those outside a sparse checkout, or assumed unchanged."""
        return {row[2:] for row in fields(git(self.root, "ls-files", "-zv")) if row[0] == "S" or row[0].islower()}

    def untracked(self) -> list[str]:
        listed = fields(git(self.root, "ls-files", "-zo", *_RULES))
        unwanted = tuple(f"{folder}/" for folder in self._always_ignored(listed))
        return [path for path in listed if not path.startswith(unwanted)]

    def _always_ignored(self, untracked: list[str]) -> list[str]:
        """Folders that we ignore even if the repository does not: virtual environments, and Signoff's home."""
        folders = [path.removesuffix("/pyvenv.cfg") for path in untracked if path.endswith("/pyvenv.cfg")]
        return folders + ([str(home().relative_to(self.root))] if home().is_relative_to(self.root) else [])

    @cached_property
    def _excludes(self) -> list[str]:
        folders = self._always_ignored(fields(git(self.root, "ls-files", "-zo", *_RULES)))
        return [*_RULES, *("--exclude=/" + re.sub(r"[][*?\\]", r"\\\g<0>", folder) + "/" for folder in folders)]

    def nested(self, path: str) -> "Checkout | None":
        """The submodule or inner repository at `path`, if there is one."""
        folder = self.root / path
        return Checkout(folder) if not folder.is_symlink() and os.path.lexists(folder / ".git") else None

    def ignored(self) -> list[str]:
        """Ignored files, submodules' too. A wholly ignored folder is one item."""
        listed = fields(git(self.root, "ls-files", "-zoi", *self._excludes, "--directory"))
        # git also lists a folder that is not ignored itself but holds only ignored files.
        found = [path.rstrip("/") for path, after in zip(listed, [*listed[1:], ""], strict=False)
                 if not (path.endswith("/") and after.startswith(path))]  # fmt: skip
        for row in fields(git(self.root, "ls-files", "-zs")):
            if row.startswith(SUBMODULE) and (inner := self.nested(path := row.split("\t", 1)[1])):
                found += [f"{path}/{item}" for item in inner.ignored()]
        return found

    def ignores(self, paths: list[str]) -> set[str]:
        """Those of `paths` that the ignore rules match, whether they exist or not."""
        command = ("check-ignore", "-z", "--no-index", "--stdin")
        asked = records(f"./{path}" for path in paths)  # "./" keeps a leading colon literal
        env = {"GIT_LITERAL_PATHSPECS": "0"}
        # 128 is a path behind a symbolic link, which no rule can match.
        matched = fields(git(self.root, *command, stdin=asked, env=env, ok=(0, 1, 128)))
        return {path.removeprefix("./") for path in matched}

    def differences(self, commit: str, scratch: Path) -> list[tuple[str, str, str, bool]]:
        """For each tracked path that differs on disk: its mode (0 if absent) and object in `commit`, and whether
        git considers its mode unchanged."""
        index = scratch / "user-index"
        index.unlink(missing_ok=True)
        if (real := self.git_path("index")).exists():
            shutil.copy2(real, index)  # `git diff` refreshes whichever index it is given
        options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")
        rows = fields(git(self.root, "diff", *options, commit, "--", env={"GIT_INDEX_FILE": str(index)}))
        pairs = zip(rows[::2], rows[1::2], strict=True)
        return [(path, meta[1:7], meta.split()[2], meta[1:7] == meta[8:14]) for meta, path in pairs]

    def as_checked_out(self, blob: str, path: str) -> bytes:
        """A stored file after line-ending conversion and filters, as git would write it."""
        return git(self.root, "cat-file", "--filters", f"--path={path}", blob)
