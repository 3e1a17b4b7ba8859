"""Lays a task out as a repository of its own, with one commit and an interpreter that leads nowhere else."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

from signoff_agent.bench.tasks.task import Source, Task
from signoff_checks.errors import SignoffError, UsageError
from signoff_checks.execution.toolchains import Interpreter, find_python
from signoff_checks.home import home, repository_home
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.git import NO_CONFIG, git

_AUTHOR = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
_BUILT = (".so", "/_version.py", "/version.py")
# The pytest plugins among Signoff's own dependencies are slow to load, and no task asked for them.
_NO_PLUGINS = "import os; os.environ.setdefault('PYTEST_DISABLE_PLUGIN_AUTOLOAD', '1')"
_interpreter = cache(Interpreter.at)


@dataclass(frozen=True)
class Copy:
    folder: Path
    """Holds the repository and its interpreter, and nothing else."""

    @staticmethod
    def new(user: str) -> "Copy":
        (copies := home() / "bench/copies").mkdir(parents=True, exist_ok=True)
        return Copy(Path(mkdtemp(dir=copies, prefix=f"{user}-")))

    @property
    def root(self) -> Path:
        return self.folder / "task"

    @property
    def python(self) -> Path:
        return self.folder / "python/bin/python"

    def remove(self) -> None:
        """Its snapshots and logs stay, for whoever replays a run."""
        for folder in (self.folder, repository_home(self.root) / "layouts"):
            shutil.rmtree(folder, ignore_errors=True)


def lay_out(task: Task, copy: Copy) -> Copy:
    copy.root.mkdir(parents=True)
    if task.source:
        _export(task.source, copy)
    for path, content in task.files.items():
        (copy.root / path).parent.mkdir(parents=True, exist_ok=True)
        (copy.root / path).unlink(missing_ok=True)  # it could be a link that leads out of the copy
        (copy.root / path).write_text(content, "utf-8")
    git(copy.root, "init", "--quiet", "--template=", "--initial-branch=main", env=NO_CONFIG)
    git(copy.root, "add", "--all", "--force", env=NO_CONFIG)
    git(copy.root, *_AUTHOR, "commit", "--quiet", "--allow-empty", "-m", "The task", env=NO_CONFIG)
    if task.source:
        _copy_built_files(task.source.repository, copy.root)
    _lend_packages(task, copy)
    return copy


def _export(source: Source, copy: Copy) -> None:
    """Files only: the history holds the fix."""
    if not (source.repository / ".git").exists():
        raise UsageError(f"There is no git repository at {source.repository}. Clone it there, or give --repos.")
    if not (commit := Checkout(source.repository).commit(source.commit)):
        raise UsageError(f"{source.repository} has no commit {source.commit}. Fetch it.")
    index = {"GIT_INDEX_FILE": str(copy.folder / "index")}
    git(source.repository, "read-tree", "--no-sparse-checkout", commit, env=index)
    git(source.repository, "checkout-index", "--all", f"--prefix={copy.root}/", env=index)


def _copy_built_files(repository: Path, root: Path) -> None:
    """What installing a project leaves among its source, and git ignores."""
    for path in Checkout(repository).ignored():
        place = root / path
        if path.endswith(_BUILT) and (repository / path).is_file() and place.parent.is_dir() and not place.exists():
            shutil.copy(repository / path, place)


def _lend_packages(task: Task, copy: Copy) -> None:
    """The task's own interpreter may have the fixed source on its path, as an editable install."""
    origin = task.source and task.source.repository
    chosen = task.python or (find_python(origin, ".", None) if origin else "")
    python = _interpreter(chosen or sys.executable)
    prefix = copy.python.parent.parent
    made = subprocess.run([python.executable, "-I", "-m", "venv", "--without-pip", prefix], capture_output=True)
    if made.returncode:
        raise SignoffError(f"{python.executable} cannot make an environment: {made.stderr.decode(errors='replace')}")
    lines = [] if chosen else [_NO_PLUGINS]
    for folder in python.import_path:
        if folder.name in ("site-packages", "dist-packages"):
            lines.append(str(folder))
        elif origin and not folder.is_relative_to(python.base_prefix):
            lines.append(str(copy.root / folder.relative_to(origin) if folder.is_relative_to(origin) else folder))
    (packages,) = prefix.glob("lib/*/site-packages")
    (packages / "task.pth").write_bytes(os.fsencode("\n".join([*lines, ""])))
