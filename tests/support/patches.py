"""Patches in a real store, for the functions that read them."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from signoff_checks.contract.schema import Contract
from signoff_checks.patch.patch import Patch
from signoff_checks.trees.change import FILE, Change, Entry
from signoff_checks.trees.store import Store

_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


@cache
def _store():
    folder = TemporaryDirectory()
    return Store(Path(folder.name) / "store"), folder


def entry(text, mode=FILE):
    return None if text is None else Entry(mode, _store()[0].put(text.encode()))


def patch_of(before, after, mode=FILE, **contract):
    """Each side has the text of files by their paths. `after` need only have those that change; None deletes one."""
    store = _store()[0]
    base = store.edit(_EMPTY_TREE, {path: entry(text) for path, text in before.items() if text is not None})
    tree = store.edit(base, {path: entry(text, mode) for path, text in after.items()})
    return Patch(store, Change(base, tree), Contract(**contract))
