"""What a patch should not have left in: debugger calls, stubs, "rest unchanged" comments and swallowed exceptions."""

import re
from collections.abc import Callable, Iterable, Iterator

from signoff_checks.edits.hunks import ChangedHunk, Side, name_of
from signoff_checks.gaps.report import Gap
from signoff_checks.gaps.trial import quoted
from signoff_checks.syntax.statements import Statement
from signoff_checks.trees.change import FileChange, lines_of

NeverRan = Callable[[str, Statement], bool]
"""Whether it is known that no test runs this statement of this file."""

_DEBUGGERS = "(i?pdb|pudb|pdbp|debugpy|web_pdb)"
_DEBUGGER = re.compile(
    rf"(?<![.\w] )\bbreakpoint \(|\. (set_trace|post_mortem) \(|^set_trace \(|^(import|from) {_DEBUGGERS}\b"
    r"|\bIPython \. embed \(|^debugger$|\bdbg ! \("
)
_CODE = r"(code|file|function|class|methods?|functions|implementation|logic|imports|body|module)"
_ELISION = re.compile(
    rf"(#|//|/\*) *(\.\.\.|…)? *\(?(the )?((rest|remainder)( of (the |this )?(\w+ )?{_CODE})?|everything else"
    rf"|(existing|remaining|other|previous|original) (\w+ )?{_CODE})"
    r"( (is|are|stays?|remains?|goes))?( *(\.\.\.|…)| (unchanged|omitted|here|as before|(the )?same( as before)?))\W*$",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"pass|\.\.\.|return( None)?|raise NotImplementedError\b.*")
_ABSTRACT = re.compile(r"\b(abstract\w+|overload|Protocol|ABC|ABCMeta|TYPE_CHECKING)\b")
_BROAD = re.compile(r"except :|.*\b(Base)?Exception\b")
_SUPPRESSES = re.compile(r"with .*\bsuppress \( [^()]*\b(Base)?Exception\b")


def elisions(file: FileChange) -> Iterator[Gap]:
    """Comments such as "rest unchanged", which stand where code was left out."""
    old = {row.strip() for row in lines_of(file.before)}
    found = {n: match for n, row in file.added.items() if row.strip() not in old and (match := _ELISION.search(row))}
    after = Side(file.path, file.after)
    for line, match in found.items():
        strings = (token for statement in after.on([line]) for token in statement.tokens if token.is_string)
        if not any(match[0].strip("\"') ") in token.text for token in strings):
            yield Gap("leftover", file.path, line, line, f"{quoted(match[0].encode())} stands where code was left out")


def leftovers(hunk: ChangedHunk, never_ran: NeverRan) -> Iterator[Gap]:
    def gap(statements: Iterable[Statement], message: str) -> Gap:
        lines = {line for statement in statements for line in statement.lines}.intersection(hunk.changed)
        return Gap("leftover", hunk.path, min(lines or hunk.lines), max(lines or hunk.lines), message)

    for statement in hunk.came:
        if _DEBUGGER.search(statement.spelling) and not statement.spelling.startswith("def "):
            yield gap([statement], "a debugger call is left in")
        elif _SUPPRESSES.match(statement.spelling):
            yield gap([statement], "every exception in this block is now swallowed")
    for block in _blocks_around(hunk) if hunk.is_python else ():
        is_untested = never_ran(hunk.path, block)
        if block.kind == "function_definition" and _is_new_stub(hunk, block, is_untested=is_untested):
            yield gap(block.walk(), f"the body of `{name_of(block)}` is only a stub")
        elif block.kind == "except_clause" and _is_newly_swallowed(hunk, block, is_untested=is_untested):
            head = hunk.after.content[block.node.start : block.tokens[-1].end]
            yield gap(block.walk(), f"{quoted(head)} now swallows the exception")


def _blocks_around(hunk: ChangedHunk) -> list[Statement]:
    """The statements that the hunk added, and those that it changed something in."""
    beside = hunk.after.on(range(max(1, hunk.hunk.new.start - 1), hunk.hunk.new.start + 2)) if hunk.went else []
    return list(dict.fromkeys(block for s in (*hunk.came, *beside) for block in (s, *s.outers)))


def _does_nothing(function: Statement) -> bool:
    body = [statement for statement in function.inner if not (statement.is_prose or statement.is_logging)]
    return all(_NOTHING.fullmatch(statement.spelling) for statement in body)


def _is_new_stub(hunk: ChangedHunk, function: Statement, *, is_untested: bool) -> bool:
    """A new function that does nothing is fine if a test calls it, or if it is for subclasses to fill in."""
    if not _does_nothing(function):
        return False
    above = hunk.after.on(range(function.node.line - 2, function.node.line))
    marks = (*function.outers, *(statement for statement in above if statement.kind == "decorator"))
    if any(_ABSTRACT.search(mark.spelling) for mark in marks):
        return False
    path = [name_of(part) for part in (function, *function.outers)]
    olds = (s for s in hunk.before.functions(name_of(function)) if path == [name_of(part) for part in (s, *s.outers)])
    old = next(olds, None)
    return not _does_nothing(old) if old else is_untested


def _swallows(handler: Statement, *, is_untested: bool) -> bool:
    """A narrow handler that a test runs is deliberate, and so is a broad one that logs or uses the exception."""
    body = list(handler.walk())[1:]
    if any(statement.kind == "raise_statement" for statement in body):
        return False
    name = re.search(r" as (\w+) :$", handler.spelling)
    is_seen = any(
        s.is_logging or re.search(rf"\b({name[1] if name else 'traceback'}|exc_info|exit)\b", s.spelling) for s in body
    )
    is_empty = all(s.is_logging or s.spelling == "continue" or _NOTHING.fullmatch(s.spelling) for s in body)
    return (bool(_BROAD.match(handler.spelling)) and not is_seen) or (is_empty and is_untested)


def _is_newly_swallowed(hunk: ChangedHunk, handler: Statement, *, is_untested: bool) -> bool:
    def count(function: Statement | None, side: Side) -> int:
        handlers = (s for s in (function.walk() if function else side.statements or ()) if s.shape == handler.shape)
        return sum(_swallows(other, is_untested=is_untested) for other in handlers)

    function = handler.function
    old = function and hunk.before.function_at(hunk.hunk.old.stop + 1, name_of(function))
    before = count(old, hunk.before) if old or not function else 0
    return _swallows(handler, is_untested=is_untested) and count(function, hunk.after) > before
