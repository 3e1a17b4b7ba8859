"""Makes tasks of a repository's own fix commits: the message is the report, and the commit's tests are hidden."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from signoff_agent.bench.tasks.task import Edit, Source, Task
from signoff_checks.errors import UsageError
from signoff_checks.paths import TESTS, matches
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import fields, git

_SAYS_FIX = re.compile(r"\b(fix|bug|hotfix|regress|crash|repair|resolve)", re.IGNORECASE)
_SAYS_OTHER = re.compile(r"(feat|add|implement|introduce|refactor|rename|docs?\b|chore|bump|release)", re.IGNORECASE)
_TRAILER = re.compile(r"(?im)^[\w-]+-by:.*$")
_PROSE = (".md", ".rst", ".txt")


def from_history(folder: Path, count: int) -> list[Task]:
    checkout = Checkout.around(folder)
    tasks = list(islice(_fixes(checkout.root), count)) if checkout.commit("HEAD") else []
    if not tasks:
        raise UsageError(
            "No commit here makes a task. It has to be a fix that changes both source and tests; "
            "in a shallow clone, fetch more history."
        )
    return tasks


def _fixes(root: Path) -> Iterator[Task]:
    one_parent = ("--min-parents=1", "--max-parents=1")
    log = git(root, "log", "-z", "--no-show-signature", "--encoding=UTF-8", *one_parent, "--format=%H %P %B")
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        commit, parent, message = entry.split(" ", 2)
        if _SAYS_OTHER.match(message) and not _SAYS_FIX.search(message):
            continue
        paths = fields(git(root, "diff-tree", "-r", "-z", "--name-only", parent, commit))
        tests = [path for path in paths if matches(path, TESTS)]
        rest = [path for path in paths if path not in tests]
        if tests and not all(path.endswith(_PROSE) for path in rest):
            hidden, fix = (_part(root, parent, commit, part) for part in (tests, rest))
            report = _TRAILER.sub("", message).strip()
            yield Task(commit[:12], "history", report, hidden, fix, source=Source(root, parent))


def _part(root: Path, parent: str, commit: str, paths: list[str]) -> Edit:
    return Edit(patch=git(root, "diff-tree", "-p", "--binary", "--full-index", parent, commit, "--", *paths))
