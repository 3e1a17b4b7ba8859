"""Makes a copy of the changed Python files that notes which tests run which statements.

A tracer would slow every call of the suite, and clash with the project's own coverage tool. A probe is one call in
front of a changed statement. It needs nothing installed, and works in threads and child processes.
"""

from collections.abc import Collection, Iterator

from signoff_checks.edits.edit import Edit
from signoff_checks.runners.coverage import PROBE_DEFINITION
from signoff_checks.syntax.statements import CLAUSES, Statement
from signoff_checks.trees.change import FileChange

_RUN_WITH_THEIR_BODY = {"function_definition", "case_clause", *CLAUSES} - {"elif_clause"}


def probed(statement: Statement) -> Statement | None:
    """The statement whose probe tells whether this one runs. For `def` or `else`, that is the first in its body."""
    if statement.kind in _RUN_WITH_THEIR_BODY:
        first = next((inner for inner in statement.body if not inner.is_prose), None)
        is_definition = first and first.kind in ("function_definition", "decorator")
        return first if is_definition or not first else probed(first)
    return None if statement.kind in ("decorator", "future_import_statement") else statement


def probes(file: FileChange, all_statements: Collection[Statement], watched: Collection[Statement]) -> Iterator[Edit]:
    """Each probe is known by the line of its statement."""
    targets = dict.fromkeys(filter(None, map(probed, watched)))
    starts, decorated = dict[Statement, int](), None
    for statement in all_statements:  # nothing may come between a decorator and its definition
        starts[statement] = statement.node.start if decorated is None else decorated
        decorated = starts[statement] if statement.kind == "decorator" else None
    code = (s for s in all_statements if not (s.is_prose or s.kind == "future_import_statement"))
    if targets and (first := next(code, None)):
        yield Edit(file, starts[first], starts[first], PROBE_DEFINITION)
    for statement in targets:
        call, at = b"_signoff_ran(%d)" % statement.node.line, starts[statement]
        indent = file.after[file.after.rfind(b"\n", 0, at) + 1 : at].removeprefix(b"\xef\xbb\xbf")
        if statement.kind == "elif_clause":
            keyword = statement.tokens[0]
            colon = statement.tokens[-1]
            yield Edit(file, keyword.end, keyword.end, b" %s or (" % call)
            yield Edit(file, colon.start, colon.start, b")")
        else:
            yield Edit(file, at, at, call + (b"; " if indent.strip() else b"\n" + indent))
