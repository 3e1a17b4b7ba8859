"""Reads per-test results from JUnit XML."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from signoff_checks.execution.logs import without_colour
from signoff_checks.execution.process import Mask
from signoff_checks.runners.result import Case, CheckResult, Outcome
from signoff_checks.words import shortened

_OUTCOMES: dict[str, Outcome] = {"failure": "failed", "error": "error", "skipped": "skipped"}


def read(result: CheckResult, files: Iterable[Path], mask: Mask) -> CheckResult:
    tests: dict[str, Case] = {}
    reports = list(files)
    for file in reports:
        try:
            elements = list(ElementTree.parse(file).iter("testcase"))
        except (ElementTree.ParseError, ValueError) as error:
            return replace(result, problem=f"{file.name} is not readable JUnit XML ({error})")
        for element in elements:
            name = "::".join(filter(None, (element.get("classname"), element.get("name")))) or "unnamed"
            if not (name in tests and tests[name].red):  # of tests with one name, a failure stands
                tests[name] = _case(element, mask)
    if tests:
        return replace(result, tests=tests)
    if result.exit_code == 0:
        what = "its JUnit report holds no tests" if reports else "it wrote no JUnit report"
        return replace(result, problem=f"the command passed, but {what}. Check its `junit` pattern.")
    return result


def _case(element: Element, mask: Mask) -> Case:
    path = element.get("file") or element.get("classname") or ""
    for child in element:
        if child.tag in _OUTCOMES:
            output = [node.text or "" for node in element if node.tag in ("system-out", "system-err")]
            detail = mask.text(without_colour("\n".join([child.text or "", *output]).strip()))
            message = mask.text(without_colour(child.get("message") or "")) or detail.partition("\n")[0]
            return Case(_OUTCOMES[child.tag], message, shortened(detail, 12000), path)
    return Case("passed", path=path)
