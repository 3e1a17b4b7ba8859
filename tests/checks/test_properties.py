"""What holds for every path and for every mix of results."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from signoff_checks.contract.schema import Check, Contract
from signoff_checks.findings import Waiver
from signoff_checks.goal import Goal
from signoff_checks.policy.rule import Allow, Ask, Deny, rule
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import Case, CheckResult
from signoff_checks.verdict import Evidence, Measurements, judge
from support.patches import entry, patch_of
from support.properties import seeded

CONTRACT = {"protected_paths": ("billing/**",), "forbidden_paths": ("vault/**",)}
NAMES = st.lists(st.text("abé _-[]*!#", min_size=1, max_size=5), min_size=1, max_size=3).map("/".join)
ORDINARY = NAMES.map("src/{}.py".format)


def in_any_case(*patterns):
    paths = st.builds(str.format, st.sampled_from(patterns), NAMES)
    return paths.flatmap(lambda path: st.tuples(*(st.sampled_from([c, c.upper()]) for c in path)).map("".join))


PROTECTED = in_any_case(".github/{}", "billing/{}", "{0}/migrations/{0}", "{}/conftest.py", "{}/.env", "{}.lock")


def written(paths, text="x = 1\n"):
    return patch_of({}, dict.fromkeys(paths, text), **CONTRACT)


@seeded
@given(st.lists(ORDINARY, max_size=3), PROTECTED)
def test_a_protected_path_asks_until_that_very_content_is_approved(ordinary, path):
    patch, approval = written([*ordinary, path]), [Waiver(path, entry("x = 1\n"))]
    assert rule(patch, [], ordinary) == Allow()
    assert isinstance(rule(patch, []), Ask)
    assert rule(patch, approval) == Allow()
    assert isinstance(rule(written([path], "x = 2\n"), approval), Ask)


@seeded
@given(st.lists(ORDINARY | PROTECTED, max_size=3), in_any_case("vault/{}"))
def test_no_approval_opens_a_forbidden_path(others, path):
    paths = [*others, path]
    assert isinstance(rule(written(paths), [Waiver(p, any_content=True) for p in paths]), Deny)


GOAL = Goal("base", Contract(), (PlannedCheck("pytest", Check(run="pytest")),))
RED = ("failed", "error")
OUTCOME = st.sampled_from(["passed", "passed", "passed", *RED, "skipped", "xfailed", None])
FATES = st.lists(st.tuples(OUTCOME, OUTCOME | st.just("passed")), max_size=5)
"""Each test's outcome on the base and with the patch. None is a test that is not there."""


def results(outcomes):
    tests = {f"t.py::test_{n}": Case(outcome, "no", path="t.py") for n, outcome in enumerate(outcomes) if outcome}
    code = int(any(case.red for case in tests.values()))
    return {"pytest": CheckResult("pytest", "behavioral", "pytest", code, 0, "", tests)}


def judged(fates, goal=GOAL, **measured):
    return judge(
        goal, results(old for old, _ in fates), Measurements("tree", results(new for _, new in fates), **measured)
    )


@seeded
@given(FATES)
def test_verified_means_that_something_was_mended_and_nothing_lost(fates):
    is_lost = any(new in RED or (old in ("passed", *RED) and new != "passed") for old, new in fates)
    is_mended = any(old in RED and new == "passed" for old, new in fates)
    assert judged(fates).verdict == ("failed" if is_lost else "verified" if is_mended else "unproven")


@seeded
@given(FATES)
def test_what_is_flaky_or_excused_is_never_proof(fates):
    tests = [f"t.py::test_{n}" for n in range(len(fates))]
    assert judged(fates, evidence={"pytest": Evidence(flaky=set(tests))}).verdict == "unproven"
    assert judged(fates, replace(GOAL, known_failures=tuple(tests))).verdict != "verified"
