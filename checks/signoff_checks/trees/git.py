"""The only caller of the git program."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from signoff_checks.errors import SignoffError

# These choose configuration files and who commits. Other inherited GIT_ variables could aim git at another repository.
_INHERITED = (
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
)


NO_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
"""The environment for a repository of Signoff's own, which the user's settings must not reach."""


class GitError(SignoffError):
    def __init__(self, verb: str, stderr: str) -> None:
        self.detail = " ".join(stderr.split())
        super().__init__(f"git {verb} failed: {self.detail}")


def git(
    cwd: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    ok: Iterable[int] = (0,),
    hooks: str = os.devnull,
) -> bytes:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _INHERITED}
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
    try:
        done = subprocess.run(
            ["git", "-C", cwd, "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={hooks}", *args],
            input=stdin,
            capture_output=True,
            env={**inherited, **quiet, **(env or {})},
            check=False,
        )
    except FileNotFoundError:
        raise SignoffError("git is not on PATH. Install git and try again.") from None
    if done.returncode not in ok:
        raise GitError(args[0], (done.stderr or done.stdout).decode(errors="replace"))
    return done.stdout


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def fields(output: bytes) -> list[str]:
    """Split `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def records(items: Iterable[str]) -> bytes:
    """Join input for `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def is_git_folder(name: str) -> bool:
    """Whether some file system would take this part of a path for `.git`."""
    return name.casefold().rstrip(". ") in (".git", "git~1")
