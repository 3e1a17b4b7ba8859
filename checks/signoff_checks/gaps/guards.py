"""Deleted guards, `raise` statements and branches of Python code.

Each is put back so that it fails any test which reaches it. If all tests pass, none reaches it or asks for it to go.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from signoff_checks.edits.edit import Edit
from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.gaps.trial import Trial, quoted
from signoff_checks.syntax.statements import CLAUSES, Statement

_REACHED = b'raise BaseException("reached")'
_KINDS = {
    **dict.fromkeys(("if_statement", "elif_clause", "else_clause", "case_clause"), "branch"),
    "except_clause": "handler",
    "raise_statement": "raise",
    "assert_statement": "check",
}
_CHECKS = "check|require|validate|verify|ensure|assert|authori[sz]e|authenticate|permission|guard|protect|raise_|_only"
_CHECKING_CALL = re.compile(rf"(@ |await )?(\w+ \. )*\w*({_CHECKS})\w*( \(|$)", re.IGNORECASE)


def deleted_guards(hunks: Sequence[ChangedHunk]) -> Iterator[Trial]:
    added = {statement.shape for hunk in hunks for new in hunk.came if _kind(new) for statement in new.walk()}
    for hunk in (hunk for hunk in hunks if hunk.is_python and hunk.file.new):
        moved = {old for old in hunk.went if _kind(old) and all(s.shape in added for s in old.body or [old])}
        yield from _trials(hunk, [guard for guard in _deleted(hunk) if guard not in moved])


def _trials(hunk: ChangedHunk, gone: list[Statement]) -> Iterator[Trial]:
    for guard in (guard for guard in gone if not any(outer in gone for outer in guard.outers)):
        function = hunk.function_of(guard)
        index = _index_for(hunk, guard)
        if guard.function and not (function and index <= function.node.last_line + len(hunk.hunk.new) + 1):
            continue  # its whole function is gone
        is_clause = guard.kind in CLAUSES
        if _is_whole_line(hunk, guard) and (edit := _put_back(hunk, guard, index)):
            head = hunk.before.content[guard.node.start : guard.tokens[-1].end]
            inner = [] if is_clause or not _has_lost_its_body(hunk, guard) else guard.body[:1]
            shown = b" ".join([head, *(hunk.before.content[s.node.start : s.tokens[-1].end] for s in inner)])
            message = f"{quoted(shown)} was deleted here, and no test reaches it or needs it gone"
            near = (function,) if function else ()
            yield Trial(
                "removed", edit, (hunk.shown_at(index),), message, near, bool(near) and guard.kind != "decorator"
            )


def _kind(statement: Statement) -> str:
    is_call = statement.kind in ("expression_statement", "decorator") and _CHECKING_CALL.match(statement.spelling)
    return "check" if is_call else _KINDS.get(statement.kind, "")


def _deleted(hunk: ChangedHunk) -> list[Statement]:
    """The old guards, less the one that is most like each new guard of its kind: that one was only changed."""
    gone = list(filter(_kind, hunk.went))
    for new in filter(_kind, hunk.came):
        if alike := [old for old in gone if _may_have_become(hunk, old, new)][:20]:
            gone.remove(max(alike, key=lambda old: SequenceMatcher(None, old.spelling, new.spelling).ratio()))
    return gone


def _may_have_become(hunk: ChangedHunk, old: Statement, new: Statement) -> bool:
    """A branch that lost its body and is about other names is another branch."""
    if _kind(old) != _kind(new):
        return False
    names = [{token.text for token in side.tokens if token.is_name} - {"self"} for side in (old, new)]
    return _kind(old) != "branch" or not names[0] or bool(names[0] & names[1]) or not _has_lost_its_body(hunk, old)


def _has_lost_its_body(hunk: ChangedHunk, guard: Statement) -> bool:
    """Otherwise the body now runs without the condition."""
    return all(statement in hunk.went or statement.is_logging for statement in guard.body)


def _is_whole_line(hunk: ChangedHunk, guard: Statement) -> bool:
    is_deleted = all(line - 1 in hunk.hunk.old for line in guard.lines)
    return is_deleted and not _indent(hunk, guard).strip()


def _indent(hunk: ChangedHunk, old: Statement) -> bytes:
    return hunk.before.content[hunk.before.offsets[old.node.line - 1] : old.node.start]


def _index_for(hunk: ChangedHunk, guard: Statement) -> int:
    """Where it belongs among the hunk's new lines: after as many statements of its block as it came after before."""
    old, new = ([n + 1 for n in indexes] for indexes in hunk.hunk)
    depth = len(list(guard.outers))
    earlier = [s for s in hunk.before.on(old) if s.node.line < guard.node.line and len(list(s.outers)) <= depth]
    places = [s.node.line - 1 for s in hunk.after.on(new) if s.node.line in new and len(list(s.outers)) <= depth]
    return places[len(earlier)] if len(earlier) < len(places) else hunk.hunk.new.stop


def _put_back(hunk: ChangedHunk, guard: Statement, index: int) -> Edit | None:
    content, condition = hunk.before.content, guard.node.child("condition")
    head = content[guard.node.start : guard.tokens[-1].end]
    if guard.kind == "raise_statement":
        text = _REACHED
    elif not guard.inner:
        text = content[guard.node.start : guard.node.end]
    elif _has_lost_its_body(hunk, guard):
        text = head + b" " + _REACHED
    elif guard.kind == "if_statement" and condition:
        text = b"if not (%s): %s" % (content[condition.start : condition.end], _REACHED)
    else:
        return None
    return hunk.replacing(range(index, index), _indent(hunk, guard) + text + b"\n")
