"""Has griffe compare the two sides of one Python file, and puts what broke into words."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import griffe
from griffe import BreakageKind

from signoff_checks.api.callers import Member, left_behind
from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.patch.patch import Patch
from signoff_checks.syntax.nodes import parse_python
from signoff_checks.trees.change import text_of
from signoff_checks.words import first_few

logging.getLogger("griffe").addHandler(logging.NullHandler())  # or it prints warnings about the project's code

_WORDS = {
    BreakageKind.OBJECT_REMOVED: "is gone",
    BreakageKind.OBJECT_CHANGED_KIND: "is now another kind of thing",
    BreakageKind.CLASS_REMOVED_BASE: "lost a base class",
    BreakageKind.PARAMETER_REMOVED: "lost its parameter `{}`",
    BreakageKind.PARAMETER_MOVED: "has its parameter `{}` in another place",
    BreakageKind.PARAMETER_CHANGED_KIND: "takes its parameter `{}` in another way",
    BreakageKind.PARAMETER_CHANGED_REQUIRED: "now requires `{}`",
    BreakageKind.PARAMETER_ADDED_REQUIRED: "now requires `{}`",
}


@dataclass(frozen=True)
class _Break:
    names: tuple[str, ...]
    """Its path in its module, such as a class and a method."""
    old: Member
    new: Member | None
    words: str


def api_breaks(patch: Patch, hunks: Sequence[ChangedHunk]) -> Iterator[tuple[int, str, bool]]:
    """Each break in one file: its line, its words, and whether the old form is still used, as a private one must be."""
    file = hunks[0].file
    old, new = (_module(file.path, side) for side in (file.before, file.after))
    if not (old and new):
        return
    is_private_module = any(part.startswith("_") and not part.startswith("__") for part in file.path.split("/"))
    private = _make_public(old)
    for found in _breaks(old, new):
        if not found.new and len(found.names) > 1 and _is_inherited(patch, file.path, new, found):
            continue
        users = list(left_behind(patch, file.path, found.names, found.old, found.new))
        if users or not (is_private_module or found.old.path in private):
            rest = f". Left behind: {first_few(users)}" if users else ". No use of the old form was found"
            yield _line_of(found, hunks), f"`{'.'.join(found.names)}` {found.words}{rest}", bool(users)


def _module(path: str, content: bytes) -> griffe.Module | None:
    if not parse_python(content):
        return None
    modules = griffe.ModulesCollection()
    modules["module"] = module = griffe.visit("module", Path(path), text_of(content), modules_collection=modules)
    return module


def _make_public(scope: griffe.Object, *, is_private: bool = False) -> set[str]:
    """Has griffe compare private names too, and what a package's `__init__.py` passes on. Returns the private."""
    private = set()
    for member in scope.members.values():
        if isinstance(member, griffe.Alias):
            is_passed_on = scope.is_init_module and member.target_path.startswith("module.") and not scope.exports
            member.public = True if is_passed_on and not member.is_private else None
            continue
        is_hidden = is_private or not member.is_public
        private |= {member.path} if is_hidden else set()
        member.public = not (member.is_attribute and member.is_special)
        private |= _make_public(member, is_private=is_hidden)
    return private


def _breaks(old: griffe.Module, new: griffe.Module) -> list[_Break]:
    found: dict[tuple[str, ...], _Break] = {}
    for breakage in griffe.find_breaking_changes(old, new):
        names = tuple(breakage.obj.path.split(".")[1:])
        if breakage.kind in _WORDS and names not in found:
            parameter = getattr(breakage.old_value or breakage.new_value, "name", "")
            now = None if breakage.kind is BreakageKind.OBJECT_REMOVED else breakage.obj
            with suppress(KeyError):  # an inherited member, which its own class reports
                found[names] = _Break(names, old.get_member(names), now, _WORDS[breakage.kind].format(parameter))
    return list(found.values())


def _is_inherited(patch: Patch, path: str, new: griffe.Module, found: _Break) -> bool:
    """Whether a method may have moved to a base class in another file, which griffe has not read."""
    owner = new.get_member(found.names[:-1])
    for base in owner.bases if isinstance(owner, griffe.Class) else ():
        name = str(base).partition("[")[0].rpartition(".")[2]
        homes = patch.store.grep(patch.change.after, rf"^\s*class {name}\b") if name.isidentifier() else []
        if set(homes) & set(patch.store.grep(patch.change.after, found.names[-1], syntax="-Fw")) - {path}:
            return True
    return False


def _line_of(found: _Break, hunks: Sequence[ChangedHunk]) -> int:
    """The first changed line of its definition, or the place of its deletion."""
    member = found.new or found.old
    first = (member.alias_lineno if isinstance(member, griffe.Alias) else member.lineno) or 1
    if found.new:
        return next((line for hunk in hunks for line in hunk.lines if line >= first), first)
    return next((hunk for hunk in hunks if hunk.hunk.old.stop >= first), hunks[-1]).lines[0]
