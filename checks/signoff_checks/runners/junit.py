"""Reads per-test results from JUnit XML."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from signoff_checks.execution.logs import without_colour
from signoff_checks.execution.process import Mask
from signoff_checks.runners.result import Case, CheckResult, Outcome, with_own_ids
from signoff_checks.words import shortened

_OUTCOMES: dict[str, Outcome] = {"failure": "failed", "error": "error", "skipped": "skipped"}
_STATUSES: dict[str, Outcome] = {
    **dict.fromkeys(("disabled", "notrun", "not run", "skip", "skipped", "ignored", "suppressed"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure", "error"), "failed"),
}


def read(result: CheckResult, files: Iterable[Path], mask: Mask) -> CheckResult:
    found: list[tuple[str, str, Case]] = []
    reports = list(files)
    for file in reports:
        try:
            found += _cases(ElementTree.fromstring(file.read_bytes()), (), mask)
        except (ElementTree.ParseError, ValueError, RecursionError) as error:
            return replace(result, problem=f"{file.name} is not readable JUnit XML ({error})")
    # The suites around a test are part of its id only where two tests would share one without them.
    count = Counter(short for short, _, _ in found)
    tests = with_own_ids(
        (short if count[short] == 1 else full, replace(case, mark=full)) for short, full, case in found
    )
    if tests:
        return replace(result, tests=tests, unexplained=False)
    if result.exit_code == 0:
        what = "its JUnit report holds no tests" if reports else "it wrote no JUnit report"
        return replace(result, problem=f"the command passed, but {what}. Check its `junit` pattern.")
    return result


def _cases(element: Element, suites: tuple[str, ...], mask: Mask) -> Iterator[tuple[str, str, Case]]:
    """Each test's name, the same with its suites, and its result."""
    if element.tag == "testcase":
        name = "::".join(filter(None, (element.get("classname"), element.get("name")))) or "unnamed"
        yield name, "::".join(filter(None, (*suites, name))), _case(element, mask)
    for child in element:
        yield from _cases(child, (*suites, element.get("name", "")) if element.tag == "testsuite" else suites, mask)


def _case(element: Element, mask: Mask) -> Case:
    path = element.get("file") or element.get("classname") or ""
    for child in element:
        if child.tag in _OUTCOMES:
            output = [node.text or "" for node in element if node.tag in ("system-out", "system-err")]
            detail = mask.text(without_colour("\n".join([child.text or "", *output]).strip()))
            message = mask.text(without_colour(child.get("message") or "")) or detail.partition("\n")[0]
            return Case(_OUTCOMES[child.tag], message, shortened(detail, 12000), path)
    status = (element.get("status") or element.get("result") or "").lower()
    return Case(_STATUSES.get(status, "passed"), path=path)
