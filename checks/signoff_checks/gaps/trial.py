"""A trial: one small edit of the patched code. If everything still passes with it, that is a gap."""

from dataclasses import dataclass

from signoff_checks.edits.edit import Edit, tree_with
from signoff_checks.edits.hunks import ChangedHunk, hunks_of
from signoff_checks.gaps.report import Gap, GapKind
from signoff_checks.syntax.statements import Statement
from signoff_checks.trees.change import Change, with_moves_followed
from signoff_checks.trees.store import Store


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
    near = tuple(dict.fromkeys(filter(None, around))) if is_inside else ()
    return Trial("not_needed", hunk.taken_back, hunk.lines, message, near, is_in_function=bool(near))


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
