"""A trial: one small edit of the patched code. If everything still passes with it, that is a gap."""

import re
from dataclasses import dataclass

from signoff_checks.edits.edit import Edit, tree_with
from signoff_checks.edits.hunks import ChangedHunk, hunks_of
from signoff_checks.edits.probes import probed
from signoff_checks.gaps.report import Gap, GapKind
from signoff_checks.syntax.statements import CLAUSES, Statement
from signoff_checks.trees.change import Change, with_moves_followed
from signoff_checks.trees.store import Store

_SCOPING = {"yield", "await", "global", "nonlocal"}
_BINDING = re.compile(r"([-+*/%&|^@:]*|<<|>>)=|as|for|import|def|class|del|case")


@dataclass(frozen=True, eq=False)
class Trial:
    kind: GapKind
    edit: Edit
    lines: tuple[int, ...]
    """The lines that are held if it fails, and a gap if it passes."""
    message: str
    near: tuple[Statement, ...] = ()
    """Only a test that runs one of these Python statements should notice the edit. Empty if any test might."""
    is_in_function: bool = False
    """It changes only the body of a Python function, so it can be tried without importing the module again."""
    mutated: Statement | None = None

    @property
    def path(self) -> str:
        return self.edit.file.path


def reverted(hunk: ChangedHunk) -> Trial:
    what = "change" if hunk.changed else "deletion"
    is_all = not (hunk.file.old and hunk.file.new)
    without = f"this file is {'taken away' if hunk.file.new else 'put back'}" if is_all else ""
    message = f"everything still passes if {without or f'this {what} is reverted'}"
    around = [*(new.function for new in hunk.came), *map(hunk.function_of, hunk.went)]
    is_inside = hunk.is_python and all(around)
    near = (_way_in(hunk) or tuple(dict.fromkeys(filter(None, around)))) if is_inside else ()
    return Trial("not_needed", hunk.taken_back, hunk.lines, message, near, is_in_function=bool(near))


def _way_in(hunk: ChangedHunk) -> tuple[Statement, ...]:
    """Its first statement, if both sides of it can be reached only from there, and mean nothing to the code around."""
    old, new = (side.on(n + 1 for n in rows) for side, rows in zip((hunk.before, hunk.after), hunk.hunk, strict=True))
    if not (new and new[0].node.line == hunk.hunk.new.start + 1 and new[0].function):
        return ()
    old_words, new_words = ({token.text for s in side for token in s.tokens} for side in (old, new))
    is_local = not (old_words | new_words) & _SCOPING and not any(map(_BINDING.fullmatch, old_words))
    depth, firsts = _depth(new[0]), (*old[:1], new[0])
    starts = all(probed(s) is s and s.kind not in CLAUSES and not s.is_prose and _depth(s) == depth for s in firsts)
    return (new[0],) if is_local and starts and min(map(_depth, (*old, *new))) == depth else ()


def _depth(statement: Statement) -> int:
    """How far it is indented. A clause, such as `else`, stands level with its `if`."""
    return sum(outer.kind not in CLAUSES for outer in statement.outers) - (statement.kind in CLAUSES)


def without_gap(store: Store, base: str, tree: str, gap: Gap) -> str:
    """The tree with the hunk of a `not_needed` gap taken back."""
    file = next(file for file in with_moves_followed(store.files(Change(base, tree))) if file.path == gap.path)
    hunks = list(hunks_of(file))
    around = (hunk for hunk in hunks if gap.start - 1 in hunk.hunk.new)
    deletions = (hunk for hunk in hunks if not hunk.hunk.new and hunk.lines == (gap.start,))
    first, second = (deletions, around) if "deletion" in gap.message else (around, deletions)
    return tree_with(store, tree, [(next(first, None) or next(second)).taken_back])


def quoted(code: bytes) -> str:
    """Code for a message: one short line in backticks."""
    text = " ".join(code.decode(errors="replace").split())
    return f"`{text}`" if len(text) <= 80 else f"`{text[:77]}...`"
