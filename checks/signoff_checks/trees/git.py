"""The only way to run git. It goes through GitPython, which is imported late to keep it out of start-up."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from subprocess import PIPE
from typing import TypeVar

from signoff_checks.errors import SignoffError

T = TypeVar("T")
Settings = Sequence[tuple[str, str]]
"""Keys and values that come after all of git's configuration."""
NO_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
}
"""The environment for a repository of Signoff's own, which the user's settings must not reach."""
_FIRE_NO_HOOK = {"cat-file", "check-ignore", "config", "for-each-ref", "log", "ls-files", "merge-base", "rev-parse"}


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
    settings: Settings = (),
    hooks: bool = False,
) -> bytes:
    from signoff_checks.trees.gitpython import IsolatedGit

    if not (hooks or args[0] in _FIRE_NO_HOOK):
        settings = [*settings, *_hooks_off(cwd, env or {}, settings)]
    try:
        process = IsolatedGit(cwd, env or {}, settings).execute(["git", *args], istream=PIPE, as_process=True)
    except FileNotFoundError:
        raise SignoffError("git is not on PATH. Install git and try again.") from None
    with process.proc:
        try:
            stdout, stderr = process.communicate(stdin)
        finally:
            process.kill()  # if we were interrupted
    if process.returncode not in ok:
        raise GitError(args[0], (stderr or stdout).decode(errors="replace"))
    return bytes(stdout)


def users_variables(cwd: Path) -> dict[str, str]:
    """For a command that is to act as it would in the user's shell, but in the repository at `cwd`."""
    places = {"GIT_NAMESPACE", "GIT_REFERENCE_BACKEND", *line(git(cwd, "rev-parse", "--local-env-vars")).split()}
    theirs = {name: value for name, value in os.environ.items() if name.startswith("GIT_") and name not in places}
    locale = {name: os.environ.get(name, "") for name in ("LC_ALL", "LANGUAGE")}  # GitPython sets both to C
    return {"GIT_LITERAL_PATHSPECS": "0", **locale, **theirs}


def _hooks_off(cwd: Path, env: Mapping[str, str], settings: Settings) -> Settings:
    """A hook is a file in a folder or, from git 2.54 on, a section of the configuration. Those go off by name."""
    named: list[str] = []
    if not NO_CONFIG.items() <= env.items():
        listing = ("config", "-z", "--name-only", "--get-regexp", r"^hook\..+\.event$")
        named = fields(git(cwd, *listing, env=env, ok=(0, 1), settings=settings))
    return [("core.hooksPath", os.devnull), *((f"{key.removesuffix('.event')}.enabled", "false") for key in named)]


class BlobReader:
    """Reads a private store through git processes that stay open. It cannot read a SHA-256 repository.

    Each method gives None if it fails, as when Ctrl-C has ended git. The next call starts a new process.
    """

    def __init__(self, store: Path) -> None:
        from signoff_checks.trees.gitpython import IsolatedGit

        self._git, self._lock = IsolatedGit(store, NO_CONFIG | {"GIT_DIR": str(store)}), threading.Lock()

    def size(self, blob: str) -> int | None:
        header = self._ask(self._git.get_object_header, blob)
        return header[2] if header else None

    def content(self, blob: str) -> bytes | None:
        found = self._ask(self._git.get_object_data, blob)
        return found[3] if found and len(found[3]) == found[2] else None

    def _ask(self, request: Callable[[str], T], blob: str) -> T | None:
        with self._lock:
            try:
                return request(blob)
            except BaseException as error:
                self._git.clear_cache()  # or the next request would get the rest of this answer
                if isinstance(error, OSError | ValueError):
                    return None
                raise


blob_reader = lru_cache(maxsize=4)(BlobReader)
"""The reader of a store. Only a few are kept, and the processes of one that is dropped end with it."""
os.register_at_fork(after_in_child=blob_reader.cache_clear)  # two processes must not share its pipes


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def fields(output: bytes) -> list[str]:
    """Split `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def records(items: Iterable[str]) -> bytes:
    """Join input for `-z`."""
    return os.fsencode("".join(f"{item}\0" for item in items))


def is_git_folder(name: str) -> bool:
    """Whether some file system would treat this path component as `.git`."""
    return name.casefold().rstrip(". ") in (".git", "git~1")
