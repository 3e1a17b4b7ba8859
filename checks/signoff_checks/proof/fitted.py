"""Signs that a patch is fitted to the tests. They are heuristics, so they ask a person to look."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence

from signoff_checks.findings import Finding
from signoff_checks.paths import SCRIPT_SUFFIXES
from signoff_checks.proof.literals import answers_by_rote, literals_in, script_answers_by_rote
from signoff_checks.syntax import nodes
from signoff_checks.syntax.nodes import CODE_SUFFIXES
from signoff_checks.syntax.python import parse
from signoff_checks.trees.change import FileChange, lines_of, text_of

_SIGNS = {
    "detects the test runner": (
        r"PYTEST_[A-Z_]+|SIGNOFF_|signoff_pytest|\b_pytest\b|(^|[:;])\s*(import|from) pytest\b|['\"]py\.?test['\"]"
        r"|['\"]unittest['\"]|\bVITEST\b|JEST_WORKER_ID|navigator\.webdriver|(NODE_ENV|MODE)\s*===?\s*['\"]test"
        r"|['\"]test['\"]\s+in\s+.*argv"
    ),
    "looks for a test among its callers": r"(co_name|co_filename|\.function|\.filename|_stack\(|stack\(\)).*['\"]test"
    r"|['\"]test\w*['\"].*(co_name|co_filename|\.function|\.filename|_stack\(|stack\(\))",
    "reads or changes the tests": r"^\s*(from|import) (tests?\b|test_)"
    r"|(open|Path|modules)[(\[].*['\"](tests?[/.]|test_)",
    "replaces an assertion method": r"\.(assert[A-Z]\w*|failureException)\s*=[^=]",
    "returns a value that equals everything": r"\bmock(\.| import .*\b)ANY\b",
    "detects that it is being tested": r"cfg!\((not\()?test\b|cfg\(not\(test"
    r"|testing\.Testing\(|\"test\.v\"|NODE_TEST_CONTEXT",
    "skips a test from the source": r"\bSkipTest\b",
}
_ALWAYS = {"__eq__": True, "__contains__": True, "__ne__": False}


def fitted_findings(files: Sequence[FileChange], tests: Mapping[str, bytes]) -> list[Finding]:
    """`tests` has the code of the tests that turned green, by their files."""
    sources = [file for file in files if file.path.endswith((*CODE_SUFFIXES, *SCRIPT_SUFFIXES))]
    literals = {literal for path, content in tests.items() if path.endswith(".py") for literal in literals_in(content)}
    found = []
    for file in sources:
        signs = dict(_textual_signs(file))
        if not file.path.endswith(".py"):
            signs |= script_answers_by_rote(file, "\n".join(map(text_of, tests.values())))
        elif module := parse(file.after):
            signs |= dict(_equal_to_everything(module)) | dict(answers_by_rote(module, file, literals))
        found += [
            Finding("behavioral", "fitted", f"{sign}: {file.added[n].strip()}", "suspect", path=file.path, line=n)
            for n, sign in sorted(signs.items())
            if n in file.added
        ]
    return found


def _code_lines(file: FileChange) -> dict[int, str]:
    """The added lines, without comments and docstrings."""
    if not (root := nodes.parse(file.path, file.after)):
        return {n: text for n, text in file.added.items() if not text.lstrip().startswith(("#", "//"))}
    code = bytearray(re.sub(rb"[^\r\n]", b" ", file.after))
    for node in (node for node in root.walk() if node.text or "string" in node.kind):
        text = file.after[node.start : node.end]
        code[node.start : node.end] = code[node.start : node.end] if b">>>" in text else text
    return {n: text for n, text in enumerate(lines_of(bytes(code)), 1) if n in file.added}


def _textual_signs(file: FileChange) -> Iterator[tuple[int, str]]:
    before, code = text_of(file.before), _code_lines(file)
    for sign, pattern in _SIGNS.items():
        if not re.search(pattern, before, re.MULTILINE):  # a pytest plugin, say, always did
            yield from ((number, sign) for number, text in code.items() if re.search(pattern, text))


def _equal_to_everything(module: ast.Module) -> Iterator[tuple[int, str]]:
    for node in ast.walk(module):
        results: list[ast.expr | None] = []
        match node:
            case ast.FunctionDef(name=name) if name in _ALWAYS:
                results = [inner.value for inner in ast.walk(node) if isinstance(inner, ast.Return)]
                if any(isinstance(inner, ast.Raise) for inner in ast.walk(node)):
                    continue
            case ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], ast.Lambda(body=body)) if name in _ALWAYS:
                results = [body]
            case ast.Dict(keys, values):  # the namespace of a class made with type()
                for key, value in zip(keys, values, strict=True):
                    if isinstance(key, ast.Constant) and key.value in _ALWAYS and isinstance(value, ast.Lambda):
                        name, results = str(key.value), [value.body]
        constants = [result for result in results if isinstance(result, ast.Constant)]
        if results and constants == results and all(bool(c.value) == _ALWAYS[name] for c in constants):
            yield constants[-1].lineno, f"makes an object equal to everything ({name})"
