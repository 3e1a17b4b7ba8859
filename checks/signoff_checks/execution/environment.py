"""What checks need besides the snapshot: an interpreter, and the files that git ignores, copied or mounted in."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dotenv import dotenv_values

from signoff_checks.execution.bubblewrap import Layers, can_layer
from signoff_checks.execution.grants import Grants
from signoff_checks.execution.toolchains import Interpreter
from signoff_checks.home import digest, home
from signoff_checks.paths import BUILT_SUFFIXES, is_secret, matches
from signoff_checks.trees.layout import Layout

# Left over from earlier runs of the checkout's code, so they would show the wrong code or the wrong result.
STALE = (
    *("__pycache__", "*.pyc", ".*_cache", ".cache", ".hypothesis", ".tox", ".nox", ".coverage", ".coverage.*"),
    *("htmlcov", "coverage", "dist", ".next", "test-results", "playwright-report", "*.tsbuildinfo"),
    *(".eslintcache", ".idea", ".vscode"),
)
_COPY_FILES, _COPY_BYTES = 2000, 20 * 2**20
LONG_AGO = 10**9
"""The modification time of copied build outputs, so that a check which builds sees them as out of date."""
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")  # in node_modules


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
    """The interpreter of each inner project that has its own environment, by its folder."""

    def python_in(self, folder: str) -> Interpreter:
        places = (folder, *map(str, PurePosixPath(folder).parents))
        return next((self.other_pythons[place] for place in places if place in self.other_pythons), self.python)

    @property
    def import_path(self) -> list[Path]:
        return [folder for python in (self.python, *self.other_pythons.values()) for folder in python.import_path]

    def source_of(self, path: str) -> Path | None:
        """Where a path that git ignores comes from."""
        given = self.copied | self.shared
        outers = (outer for outer in (path, *map(str, PurePosixPath(path).parents)) if outer in given)
        return next((given[outer] / PurePosixPath(path).relative_to(outer) for outer in outers), None)

    def packages(self) -> str:
        """Changes when one is installed, upgraded or removed, and at no other time."""
        installed = [info.name for folder in self.import_path for info in folder.glob("*.dist-info")]
        locks = (folder / ".package-lock.json" for folder in self.shared.values() if folder.name == "node_modules")
        return digest(sorted(installed), [lock.stat().st_mtime_ns for lock in locks if lock.exists()])

    def fingerprint(self) -> str:
        """Changes when packages or ignored files do."""
        watched = [*self.import_path, *self.copied.values(), *self.shared.values()]
        # An editable install puts the checkout on the import path, but checks import the snapshot instead.
        sources = [p for p in self.import_path if p.is_relative_to(self.origin) and "site-" not in p.name]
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


@dataclass
class Mounts:
    """The ignored folders that the sandbox has to mount. Each mapping goes from a path inside to its source outside."""

    read_only: dict[Path, Path] = field(default_factory=dict)
    layered: dict[Path, Path] = field(default_factory=dict)

    def layers(self, layout: Layout) -> Layers | None:
        if not self.layered:
            return None
        (anchor := layout.slot / "layers").mkdir(exist_ok=True)
        caches = (
            place / name for place, source in self.layered.items() for name in _TOOL_CACHES if (source / name).is_dir()
        )
        return Layers(self.layered, anchor, tuple(caches))


def bring_in_ignored_files(layout: Layout, environment: Environment, root: Path | None) -> Mounts:
    """`root` is where the sandbox will show the snapshot, if there is a sandbox."""
    folder, mounts = layout.folder, Mounts()

    def vacant(path: str) -> bool:
        target = folder / path
        if os.path.lexists(target) or not target.resolve().is_relative_to(folder):
            return False
        target.parent.mkdir(parents=True, exist_ok=True)
        return True

    for path, source in environment.copied.items():
        if source.is_dir() and vacant(path):
            shutil.copytree(source, folder / path, symlinks=True, ignore=_unwanted, copy_function=_copy)
        elif source.is_file() and vacant(path):
            _copy(source, folder / path)
    for number, (path, source) in enumerate(environment.shared.items()):
        if not vacant(path):
            continue
        if source.is_symlink() and not source.readlink().is_absolute():
            (folder / path).symlink_to(source.readlink())
        elif source.name != "node_modules" and root:
            mounts.read_only[root / path] = source
        elif source.name != "node_modules":
            (folder / path).symlink_to(source)
        elif root and can_layer(source):  # tools write their caches straight into it
            mounts.layered[root / path] = source
        else:
            seen_at = layout.scratch / f"packages-{number}/node_modules" if root else source
            mounts.read_only |= {seen_at: source} if root else {}
            _link_each_package(source, folder / path, seen_at)
    return mounts


def _unwanted(parent: str, names: list[str]) -> list[str]:
    regular = {name for name in names if Path(parent, name).is_file() or Path(parent, name).is_dir()}
    return [name for name in names if name not in regular or matches(name, STALE) or is_secret(name)]


def _copy(source: str | Path, target: str | Path) -> None:
    shutil.copy2(source, target)
    if str(target).endswith(BUILT_SUFFIXES):
        os.utime(target, (LONG_AGO, LONG_AGO))


def _link_each_package(source: Path, target: Path, seen_at: Path) -> None:
    for package in _packages(source):
        link = target / package.relative_to(source)
        link.parent.mkdir(parents=True, exist_ok=True)
        is_workspace = package.is_symlink() and not package.readlink().is_absolute()  # it points into the snapshot
        link.symlink_to(package.readlink() if is_workspace else seen_at / package.relative_to(source))


def _packages(folder: Path) -> Iterator[Path]:
    for child in folder.iterdir():
        if child.name.startswith("@") and child.is_dir():
            yield from child.iterdir()
        elif child.name not in _TOOL_CACHES:
            yield child
