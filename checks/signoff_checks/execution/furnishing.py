"""Brings the files that git ignores into a snapshot's folder."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from signoff_checks.execution.bubblewrap import Layers, can_layer
from signoff_checks.execution.environment import STALE, Environment
from signoff_checks.paths import BUILT_SUFFIXES, is_secret, matches
from signoff_checks.trees.layout import Layout

LONG_AGO = 10**9
"""The time that copies of compiled files get, so that a check which builds takes them for outdated."""
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")  # in node_modules


@dataclass
class Mounts:
    """What is left for the sandbox to do. Each mapping goes from a place inside to its source outside."""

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


def furnish(layout: Layout, environment: Environment, root: Path | None) -> Mounts:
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
        is_workspace = package.is_symlink() and not package.readlink().is_absolute()  # then it is the snapshot's own
        link.symlink_to(package.readlink() if is_workspace else seen_at / package.relative_to(source))


def _packages(folder: Path) -> Iterator[Path]:
    for child in folder.iterdir():
        if child.name.startswith("@") and child.is_dir():
            yield from child.iterdir()
        elif child.name not in _TOOL_CACHES:
            yield child
