"""Makes git, in an open snapshot, show a proposer's work as uncommitted changes, and none of the user's."""

import os
import shutil

from signoff_checks.execution.executor import OpenSnapshot
from signoff_checks.trees.checkout import NEVER_SOURCE
from signoff_checks.trees.git import NO_CONFIG, git, line, records

_GIT_CONFIG = """[core]
autocrlf = false
hooksPath = /dev/null
[user]
name = Agent
email = agent@localhost
[commit]
gpgsign = false
"""


def show_as_uncommitted(snapshot: OpenSnapshot, base: str) -> None:
    layout, environment = snapshot.layout, snapshot.executor.environment
    private = layout.folder / ".git"
    (private / "config").write_text(_GIT_CONFIG)
    (private / "info").mkdir()
    shutil.copy(layout.store.folder / "info/attributes", private / "info")
    ignored = "".join(f"/{path}\n" for path in (*environment.copied, *environment.shared))
    (private / "info/exclude").write_bytes(os.fsencode(ignored + "\n".join(NEVER_SOURCE)))

    def ask_git(*words: str, stdin: bytes = b"") -> str:
        return line(git(layout.folder, *words, stdin=stdin, env=NO_CONFIG | {"GIT_LITERAL_PATHSPECS": "1"}, ok=(0, 1)))

    head = ask_git("rev-parse", "-q", "--verify", "HEAD")
    if not head or ask_git("rev-parse", "HEAD^{tree}") != base:
        head = ask_git("commit-tree", "-m", "Uncommitted work", *(("-p", head) if head else ()), base)
    ask_git("update-ref", "refs/heads/work", head)
    ask_git("symbolic-ref", "HEAD", "refs/heads/work")
    ask_git("reset", "-q")
    if new := snapshot.entries.keys() - layout.store.entries(base).keys():  # or `git diff` would leave them out
        ask_git(
            "add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=records(new)
        )
