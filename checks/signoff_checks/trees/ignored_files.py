"""Gives a second working tree the checkout's ignored files, which hooks and filters expect to find."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from signoff_checks.limits import UNTRACKED_BYTES
from signoff_checks.paths import is_secret
from signoff_checks.trees.checkout import NEVER_SOURCE, Checkout


def lend_ignored_files(checkout: Checkout, folder: Path, patched: Collection[str]) -> None:
    """Installed packages are linked. The rest is copied, so that a hook's build does not replace the user's."""
    for path in checkout.ignored():
        theirs, ours = checkout.root / path, folder / path
        if _overlaps(path, patched) or os.path.lexists(ours) or not ours.resolve().is_relative_to(folder.resolve()):
            continue
        with suppress(OSError):
            if theirs.name == "node_modules" or (theirs / "pyvenv.cfg").exists():
                _link_contents(theirs, ours)
            else:
                _copy_if_small(checkout.root, path, folder)
            if ours.is_dir():  # the user's rules may not cover it, and a hook may run `git add --all`
                (ours / ".gitignore").write_text("*\n")


def _overlaps(path: str, others: Collection[str]) -> bool:
    return any(f"{other}/".startswith(f"{path}/") or path.startswith(f"{other}/") for other in others)


def _link_contents(theirs: Path, ours: Path) -> None:
    """A link to the folder itself would be a file to git, which a rule such as `.venv/` does not ignore."""
    ours.mkdir(parents=True)
    for entry in theirs.iterdir():
        if entry.name != ".gitignore":
            (ours / entry.name).symlink_to(entry)


def _copy_if_small(root: Path, path: str, folder: Path) -> None:
    """A file or a whole folder, without its secrets and caches."""
    names, size = [], 0
    for file in (root / path).rglob("*") if (root / path).is_dir() else [root / path]:
        if (size := size + file.lstat().st_size) > UNTRACKED_BYTES:
            return
        name = file.relative_to(root)
        if file.is_file() and not is_secret(str(name)) and set(name.parts).isdisjoint(NEVER_SOURCE):
            names.append(name)
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, folder / name)
