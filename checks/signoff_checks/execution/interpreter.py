"""Finds the project's Python as its developers would."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import MODEL_KEY
from signoff_checks.execution.logs import last_line

_NAMES = (".venv", "venv", "env")
_DESCRIBE = "import json, sys; print(json.dumps([sys.executable, sys.prefix, sys.base_prefix, sys.path[1:]]))"


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    prefix: Path
    base_prefix: Path
    import_path: tuple[Path, ...]

    @staticmethod
    def at(program: str) -> "Interpreter":
        try:
            executable, prefix, base, path = json.loads(last_line(ask(Path("/"), program, "-E", "-c", _DESCRIBE)))
        except ValueError:
            raise UsageError(
                f"{program} does not start. Rebuild that environment, or set SIGNOFF_PYTHON to another Python."
            ) from None
        return Interpreter(Path(executable), Path(prefix), Path(base), tuple(map(Path, path)))

    def has(self, module: str) -> bool:
        return any((folder / module).exists() for folder in self.import_path)


def find_python(root: Path, project: str, setting: str | None) -> str:
    """`setting` is the contract's `python`."""
    if chosen := os.environ.get("SIGNOFF_PYTHON") or setting:
        found = shutil.which(root / Path(chosen).expanduser() if "/" in chosen else chosen)
        if not found:
            raise UsageError(f"No Python at {chosen}. Correct SIGNOFF_PYTHON or the contract's `python`.")
        return str(found)
    for prefix in _environments(root, root / project):
        if os.path.lexists(prefix / "bin/python"):
            return str(prefix / "bin/python")
    return shutil.which("python3") or shutil.which("python") or sys.executable


def own_python(root: Path, folder: str) -> str | None:
    """That of the environment which a project below the root has to itself."""
    inner = [place for place in (root / folder, *(root / folder).parents) if root in place.parents]
    found = (place / name / "bin/python" for place in inner for name in _NAMES)
    return next((str(python) for python in found if os.path.lexists(python)), None)


def _environments(root: Path, project: Path) -> Iterator[Path]:
    folders = [folder for folder in (project, *project.parents) if folder.is_relative_to(root)]
    if uv := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from (folder / uv for folder in folders if (folder / "uv.lock").exists())
    yield from (folder / name for folder in folders for name in _NAMES)
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active)
    if (project / "poetry.lock").exists() and (poetry := last_line(ask(project, "poetry", "env", "info", "--path"))):
        yield Path(poetry)
    yield from _named_conda_environments(project)
    if active := os.environ.get("CONDA_PREFIX"):
        yield Path(active)


def _named_conda_environments(project: Path) -> Iterator[Path]:
    register = Path.home() / ".conda/environments.txt"
    for file in project.glob("environment.y*ml") if register.exists() else ():
        if name := re.search(r"(?m)^name:\s*['\"]?([\w.-]+)", file.read_text("utf-8-sig", errors="replace")):
            yield from (Path(row) for row in register.read_text().splitlines() if Path(row).name == name[1])


def ask(cwd: Path, *argv: str) -> str:
    """What a program prints; empty if it cannot be run."""
    env = {name: value for name, value in os.environ.items() if name != MODEL_KEY}
    try:
        done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)
