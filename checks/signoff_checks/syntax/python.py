"""Python source as the interpreter's own syntax tree, for what is asked of Python alone."""

import ast
import warnings


def parse(content: bytes) -> ast.Module | None:
    """None if this interpreter cannot parse it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the project's bad escapes are not ours to print
            return ast.parse(content)
    except (SyntaxError, ValueError, RecursionError):
        return None
