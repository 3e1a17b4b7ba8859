"""Puts two differing answers into words, and writes for each the body of a test that expects it."""

import ast
import re
from collections.abc import Iterator, Sequence

from signoff_checks.disagreements.answers import ENDING, Answer, is_same, variable_of
from signoff_checks.disagreements.functions import Function
from signoff_checks.disagreements.report import Disagreement, Outcome
from signoff_checks.disagreements.script import Script, expression
from signoff_checks.execution.process import MASK
from signoff_checks.goal import Results
from signoff_checks.limits import CALL_SECONDS
from signoff_checks.patch.patch import Patch
from signoff_checks.proof.hardcoding import hardcoding_findings
from signoff_checks.runners.coverage import public
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.syntax.nodes import parse_python

_LONGEST = 300
_MODULES = ("asyncio", "itertools", "pytest", "zlib")
_APPROX = 1e-5  # values that differ by less could both pass an approximate assertion


def disagreement(
    function: Function,
    call: Script,
    answers: tuple[Answer, Answer],
    facet: str,
    check: PlannedCheck,
    baseline: Results,
    patches: Sequence[Patch],
) -> Disagreement:
    path, beside = _place(function, call, patches[0], baseline)
    contents = [patch.store.read(patch.change.after, path) or b"" for patch in patches]
    is_unittest = all(runner.name != "pytest" for runner in check.runners) or (
        b"TestCase" in b"".join(contents) and not re.search(rb"(?m)^(async )?def test", b"\n".join(contents))
    )

    def outcome(side: int) -> Outcome:
        own, other = answers[side], answers[1 - side]
        text = one_line(_in_words(own, facet))
        if own.kind in ("hung", "crashed"):
            return Outcome(text, why=f"a test cannot expect a call that {text}")
        test = "\n".join(_body(call, own, other, facet, is_unittest))
        why = _objection(test, patches[side], path, contents[side])
        known = {**dict.fromkeys(_MODULES, ""), **own.imports, **dict(call.imports)}
        used = {node.id for node in ast.walk(parse_python(test.encode()) or ast.Pass()) if isinstance(node, ast.Name)}
        imports = tuple(sorted((name, module) for name, module in known.items() if name in used))
        return Outcome(text, why=why) if why else Outcome(text, test, imports)

    trees = (patches[0].change.after, patches[1].change.after)
    outcomes = (outcome(0), outcome(1))
    return Disagreement(function.path, function.name, str(call), trees, outcomes, check.name, path, beside, is_unittest)


def one_line(text: str) -> str:
    text = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 3]}..."


def _in_words(answer: Answer, facet: str) -> str:
    match answer.kind:
        case "hung":
            return f"does not return within {CALL_SECONDS} s"
        case "crashed":
            return "ends the process"
        case "raised":
            return f"raises {answer.text}"
    result = ("yields " if "list(" in answer.form else "") + public(answer.text)
    result += " and more" * ("islice" in answer.form)
    if facet in (ENDING, "result"):
        return result
    result = result if len(result) <= _LONGEST // 3 else f"{result[: _LONGEST // 3]}..."
    value = answer.facets[facet] or "an object"
    return (
        f"{result}, where {facet} is {value}"
        if variable_of(facet) == "result"
        else f"{result}, and leaves {facet} as {value}"
    )


def _place(function: Function, call: Script, patch: Patch, baseline: Results) -> tuple[str, str]:
    """The file of the test that made the call, and its function or class. For a doctest, another test file."""
    check, path, test = call.test
    if path.endswith(".py") and patch.contract.is_test(path):
        return path, test.partition("::")[2].partition("::")[0].partition("[")[0]
    paths = sorted({case.path for case in baseline[check].cases.values() if case.path.endswith(".py")})
    naming = patch.store.grep(patch.change.after, function.name.partition(".")[0], syntax="-Fw")
    return max(filter(patch.contract.is_test, paths), key=lambda path: path in naming, default=""), ""


def _objection(test: str, patch: Patch, path: str, content: bytes) -> str:
    if not path:
        return "no Python test file was found to put it in"
    if MASK in test:
        return "it would hold a secret"
    if "float('nan')" in test.rpartition("\n")[2]:
        return "the result holds a NaN, which is equal to nothing"
    tests = {path: content, f"{path}.new.py": test.encode()}
    if hardcoding_findings(patch.sources, tests) != hardcoding_findings(patch.sources, {}):
        return "the patch has a special case for just these values, so the test would make it look hard-coded"
    return ""


def _body(script: Script, own: Answer, other: Answer, facet: str, is_unittest: bool) -> Iterator[str]:
    facet = facet or "result"
    variable = variable_of(facet)
    setup, call, _ = script.split([variable])
    call = ast.unparse(expression(own.form.replace("{}", call)))
    yield from setup
    if own.kind == "raised":
        yield f"with {'self.assertRaises' if is_unittest else 'pytest.raises'}({ast.unparse(expression(own.error))}):"
        yield f"    {call}" if call.endswith(")") else f"    _ = {call}"
        return
    # A value that has no source is held by its first parts that have one, such as its type or its length.
    facets = [facet] if own.facets[facet] else [key for key, value in own.facets.items() if value and facet in key][:3]
    if facets == ["result"]:
        yield _assertion(call, own.facets[facet], other.facets.get(facet, ""), is_unittest)
        return
    yield f"result = {call}" if variable == "result" else call
    for key in facets:
        yield _assertion(ast.unparse(expression(key)), own.facets[key], other.facets.get(key, ""), is_unittest)
    if not facets:
        yield f"self.assertIsNotNone({facet})" if is_unittest else f"assert {facet} is not None"


def _assertion(actual: str, value: str, other: str, is_unittest: bool) -> str:
    expected = ast.unparse(expression(value))
    if expected in ("None", "True", "False"):
        method = f"assertIsNone({actual})" if expected == "None" else f"assertIs({actual}, {expected})"
        return f"self.{method}" if is_unittest else f"assert {actual} is {expected}"
    if re.fullmatch(r"-?\d+\.\d{9,}", expected) and not is_same(value, other, _APPROX):
        rounded = f"{float(expected):.9g}" if not is_unittest else round(float(expected), 9)
        if is_unittest:
            return f"self.assertAlmostEqual({actual}, {rounded})"
        expected = f"pytest.approx({rounded})"
    return f"self.assertEqual({actual}, {expected})" if is_unittest else f"assert {actual} == {expected}"
