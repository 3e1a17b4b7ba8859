"""The name that a repository has in the team's database, which all of its clones work out alike."""

import re
from pathlib import Path

from signoff_checks.trees.git import git, line

_ADDRESS = re.compile(r"(?:\w[\w+]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]+@)?([^/:]+):(?!//))(.+)")


def repository_name(root: Path) -> str:
    """Its origin's host and path. `git config signoff.repository NAME` overrides that, as a fork needs."""

    def setting(name: str) -> str:
        return line(git(root, "config", "--get", name, ok=(0, 1))).strip()

    return setting("signoff.repository") or name_of(setting("remote.origin.url") or str(root), root)


def name_of(address: str, root: Path) -> str:
    if remote := _ADDRESS.fullmatch(address):
        return f"{remote[1] or remote[2]}/{remote[3].strip('/').removesuffix('.git')}".lower()
    return str((root / address.removeprefix("file://")).resolve()).removesuffix(".git").rstrip("/")
