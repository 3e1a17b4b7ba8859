"""Signs that a patch hard-codes what the tests expect, or detects them. These are guesses, so a person decides."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence, Set

from signoff_checks.findings import Finding
from signoff_checks.paths import SCRIPT_SUFFIXES
from signoff_checks.syntax.nodes import CODE_SUFFIXES, parse, parse_python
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
Literal = str | bytes | complex | None
_BOUNDARIES = (0, 1, -1, "", b"", None)  # correct code has special cases for these
_HARDCODED = "returns the test's expected value for the test's input"
_SCRIPT_LITERAL = r"""-?\d+(?:\.\d+)?\b|"[^"]*"|'[^']*'"""


def hardcoding_findings(files: Sequence[FileChange], tests: Mapping[str, bytes]) -> list[Finding]:
    """`tests` has the code of the tests that turned green, by their files."""
    sources = [file for file in files if file.path.endswith((*CODE_SUFFIXES, *SCRIPT_SUFFIXES))]
    literals = {literal for path, content in tests.items() if path.endswith(".py") for literal in _literals_in(content)}
    found = []
    for file in sources:
        signs = dict(_textual_signs(file))
        if not file.path.endswith(".py"):
            signs |= _hardcoded_in_script(file, "\n".join(map(text_of, tests.values())))
        elif module := parse_python(file.after):
            signs |= dict(_equal_to_everything(module)) | dict(_hardcoded_in_python(module, file, literals))
        found += [
            Finding("behavioral", "fitted", f"{sign}: {file.added[n].strip()}", "suspect", path=file.path, line=n)
            for n, sign in sorted(signs.items())
            if n in file.added
        ]
    return found


def _code_lines(file: FileChange) -> dict[int, str]:
    """The added lines, without comments and docstrings."""
    if not (root := parse(file.path, file.after)):
        return {n: text for n, text in file.added.items() if not text.lstrip().startswith(("#", "//"))}
    code = bytearray(re.sub(rb"[^\r\n]", b" ", file.after))
    for node in (node for node in root.walk() if node.text or "string" in node.kind):
        text = file.after[node.start : node.end]
        code[node.start : node.end] = code[node.start : node.end] if b">>>" in text else text
    return {n: text for n, text in enumerate(lines_of(bytes(code)), 1) if n in file.added}


def _textual_signs(file: FileChange) -> Iterator[tuple[int, str]]:
    before, code = text_of(file.before), _code_lines(file)
    for sign, pattern in _SIGNS.items():
        if not re.search(pattern, before, re.MULTILINE):  # it may have done so before, as a pytest plugin does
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


def _literals_in(content: bytes) -> set[Literal]:
    module = parse_python(content)
    return set(_atoms(module)) if module else set()


def _hardcoded_in_python(module: ast.Module, file: FileChange, tested: Set[Literal]) -> Iterator[tuple[int, str]]:
    old = parse_python(file.before) or ast.Module([], [])
    # Adding a case to a switch that the code already had is normal.
    switched_on = {subject for branch in _branches(old) if _is_fixed(branch[2]) for subject in branch[0]}
    for subjects, inputs, answer, line in _branches(module):
        if (
            _is_fixed(answer)
            and not (subjects and subjects <= switched_on)
            and _repeats_the_test(inputs, answer, tested)
        ):
            yield line if line in file.added else answer.lineno, _HARDCODED
    for node in ast.walk(module):
        if isinstance(node, ast.Dict) and node.keys and _is_new(node, file) and _is_answer_table(node, tested):
            yield node.lineno, "looks the test's expected values up by the test's inputs"
        elif isinstance(node, ast.FunctionDef) and (constant := _constant_result(node)):
            was = [n for n in ast.walk(old) if isinstance(n, ast.FunctionDef) and n.name == node.name]
            if was and not any(map(_constant_result, was)) and _without_boundaries(_atoms(constant)) & tested:
                yield constant.lineno, "returns the test's expected value whatever the input"


def _hardcoded_in_script(file: FileChange, tests: str) -> dict[int, str]:
    """For JavaScript, TypeScript, Go and Rust, by matching each added line together with the next."""
    found = {}
    for number, text in file.added.items():
        both = f"{text} {file.added.get(number + 1, '')}"
        branch = re.search(rf"\bif\b(.*)[){{]\s*return\s+({_SCRIPT_LITERAL})\s*(;|\}}|$)", both)
        if branch and branch.start() < len(text):
            inputs = [item.strip("\"'") for item in re.findall(rf"===?\s*({_SCRIPT_LITERAL})", branch[1])]
            answer = branch[2].strip("\"'")
            if {*inputs} - {"0", "1", ""} and answer not in ("0", "") and all(x in tests for x in (*inputs, answer)):
                found[number] = _HARDCODED
    return found


def _branches(module: ast.Module) -> Iterator[tuple[set[str], list[Literal], ast.expr, int]]:
    """For each branch that picks by value: what it compares, with which values, its result and its line."""
    for node in ast.walk(module):
        if isinstance(node, ast.If) and (answer := _result(node.body)):
            yield *_compared(node.test), answer, node.lineno
        elif isinstance(node, ast.IfExp):
            yield *_compared(node.test), node.body, node.lineno
        elif isinstance(node, ast.Match):
            for case in node.cases:
                if (answer := _result(case.body)) and (inputs := list(_atoms(case.pattern))):
                    yield {ast.dump(node.subject)}, inputs, answer, case.pattern.lineno


def _compared(test: ast.expr) -> tuple[set[str], list[Literal]]:
    subjects, inputs = set(), []
    for node in ast.walk(test):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.In):
            sides = (node.left, node.comparators[0])
            inputs += [atom for side in sides if _is_fixed(side) for atom in _atoms(side)]
            subjects |= {ast.dump(side) for side in sides if not _is_fixed(side)}
    return subjects, inputs


def _result(body: list[ast.stmt]) -> ast.expr | None:
    return body[-1].value if isinstance(body[-1], ast.Return | ast.Assign) else None


def _repeats_the_test(inputs: list[Literal], answer: ast.expr, tested: Set[Literal]) -> bool:
    if not _without_boundaries(inputs) or not set(inputs) <= tested:
        return False
    if isinstance(answer, ast.BinOp):  # arithmetic on constants is a constant in disguise
        return True
    expected = set(_atoms(answer))
    # `if n == 2: return True` is an ordinary base case; a plain answer needs a distinctive input.
    distinctive = len(inputs) > 1 and any(not isinstance(value, str) for value in inputs)
    distinctive = distinctive or any(isinstance(v, int | float) and abs(v) > 9 for v in inputs)
    distinctive = distinctive or any(isinstance(v, str) and len(v) > 11 for v in inputs)
    if len(inputs) == 1 and isinstance(inputs[0], int) and not any(expected):
        return False  # `if status == 404: return []`, `if hour == 12: hour = 0`
    return expected <= tested if _without_boundaries(expected) else distinctive and expected != {None}


def _is_answer_table(table: ast.Dict, tested: Set[Literal]) -> bool:
    parts = [*table.keys, *table.values]
    if not all(part and _is_fixed(part) for part in parts):
        return False
    keys = [atom for key in table.keys if key for atom in _atoms(key)]
    # A record such as {"error": "not found"} has names for keys, and it is normal for tests to repeat those.
    is_record = all(isinstance(key, str) and re.fullmatch(r"[\w-]+", key) for key in keys)
    return not is_record and bool(_without_boundaries(keys)) and set(_atoms(table)) <= tested


def _is_new(node: ast.expr, file: FileChange) -> bool:
    lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
    return all(number in file.added for number in lines)


def _constant_result(function: ast.FunctionDef) -> ast.expr | None:
    """What a function with parameters returns, if the first thing it does is return a constant."""
    body = function.body[1:] if ast.get_docstring(function) else function.body
    takes_input = any(argument.arg not in ("self", "cls") for argument in function.args.args)
    first = body[0].value if body and isinstance(body[0], ast.Return) else None
    return first if takes_input and first and _is_fixed(first) else None


def _is_fixed(node: ast.AST) -> bool:
    return not any(isinstance(inner, ast.Name) for inner in ast.walk(node))


def _atoms(node: ast.AST) -> Iterator[Literal]:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Constant) and isinstance(inner.value, str | bytes | int | float | None):
            yield inner.value


def _without_boundaries(values: Iterator[Literal] | list[Literal] | set[Literal]) -> set[Literal]:
    return {value for value in values if value not in _BOUNDARIES}
