"""What checks need besides the snapshot: an interpreter, and the files that git ignores."""

import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dotenv import dotenv_values

from signoff_checks.execution.grants import Grants
from signoff_checks.execution.interpreter import Interpreter
from signoff_checks.home import digest, home
from signoff_checks.paths import is_secret, matches

# Left over from earlier runs of the checkout's code, so they would show the wrong code or the wrong result.
STALE = (
    *("__pycache__", "*.pyc", ".*_cache", ".cache", ".hypothesis", ".tox", ".nox", ".coverage", ".coverage.*"),
    *("htmlcov", "coverage", "dist", ".next", "test-results", "playwright-report", "*.tsbuildinfo"),
    *(".eslintcache", ".idea", ".vscode"),
)
_COPY_FILES, _COPY_BYTES = 2000, 20 * 2**20


@dataclass(frozen=True)
class Environment:
    python: Interpreter
    copied: dict[str, Path]
    """Small ignored files and folders, by their place in the repository. A check may change its copy."""
    shared: dict[str, Path]
    """Large ones, such as `.venv` and `node_modules`, which are used where they are."""
    withheld: tuple[str, ...]
    """Ignored secrets files that no grant covers."""
    origin: Path
    """The folder that editable installs point at."""
    other_pythons: dict[str, Interpreter] = field(default_factory=dict)
    """By the folder of each project that has an environment to itself."""

    def python_in(self, folder: str) -> Interpreter:
        places = (folder, *map(str, PurePosixPath(folder).parents))
        return next((self.other_pythons[place] for place in places if place in self.other_pythons), self.python)

    @property
    def _import_path(self) -> list[Path]:
        return [folder for python in (self.python, *self.other_pythons.values()) for folder in python.import_path]

    def source_of(self, path: str) -> Path | None:
        """Where a path that git ignores comes from."""
        given = self.copied | self.shared
        outers = (outer for outer in (path, *map(str, PurePosixPath(path).parents)) if outer in given)
        return next((given[outer] / PurePosixPath(path).relative_to(outer) for outer in outers), None)

    def packages(self) -> str:
        """Changes when one is installed, upgraded or removed, and at no other time."""
        installed = [info.name for folder in self._import_path for info in folder.glob("*.dist-info")]
        locks = (folder / ".package-lock.json" for folder in self.shared.values() if folder.name == "node_modules")
        return digest(sorted(installed), [lock.stat().st_mtime_ns for lock in locks if lock.exists()])

    def fingerprint(self) -> str:
        """Changes when packages or ignored files do."""
        watched = [*self._import_path, *self.copied.values(), *self.shared.values()]
        # An editable install puts the checkout on the import path, but the snapshot stands in for that.
        sources = [p for p in self._import_path if p.is_relative_to(self.origin) and "site-" not in p.name]
        stamps = [(str(path), path.stat().st_mtime_ns) for path in watched if path not in sources and path.exists()]
        return digest(str(self.python.executable), stamps)


def environment_of(root: Path, sources: dict[str, Path], python: Interpreter, grants: Grants) -> Environment:
    copied, shared, withheld = {}, {}, []
    readable = grants.paths("read", root)
    for path, source in sources.items():
        if matches(path, STALE) or home() == source or not source.exists():
            continue
        installed = source.name == "node_modules" or python.prefix.is_relative_to(source)
        installed = installed or (source / "pyvenv.cfg").exists()
        granted = root / path in readable or ("dotenv" in grants and is_dotenv(path))
        if not installed and not granted and is_secret(f"{path}/" if source.is_dir() else path):
            withheld.append(path)
        elif not installed and (source / "CACHEDIR.TAG").exists():  # such as Cargo's `target`
            continue
        elif installed or _is_large(source):
            shared[path] = source
        else:
            copied[path] = source
    return Environment(python, copied, shared, tuple(withheld), root)


def is_dotenv(path: str) -> bool:
    return matches(path, (".env", ".env.*", "*.env"))


def read_dotenv(file: Path) -> dict[str, str | None]:
    """Undecodable bytes are kept, so that a value can still be found in a log."""
    if not file.is_file():
        return {}
    with file.open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        return dotenv_values(stream=stream)


def _is_large(top: Path) -> bool:
    waiting, files, size = [top], 0, 0
    while waiting and files <= _COPY_FILES and size <= _COPY_BYTES:
        path = waiting.pop()
        if not os.access(path, os.R_OK):
            return True  # it cannot be copied either
        if path.is_dir() and not path.is_symlink():
            waiting += path.iterdir()
        files, size = files + 1, size + path.lstat().st_size
    return files > _COPY_FILES or size > _COPY_BYTES
