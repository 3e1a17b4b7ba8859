"""What holds for every command that a check can have, and for every way in which tests can be renumbered."""

import shlex

from hypothesis import given
from hypothesis import strategies as st

from signoff_checks.runners.identity import with_ids_from
from signoff_checks.runners.result import Case, CheckResult, with_own_ids
from signoff_checks.runners.steps import steps_of
from support.properties import seeded

WORDS = st.lists(st.text("ab -;&|#'\"$*\\é", min_size=1, max_size=5), max_size=3)
COMMANDS = st.lists(WORDS.map(lambda words: ("tool", *words)), min_size=1, max_size=4)


def steps(command):
    return steps_of(command, ".", lambda path: None, lambda step: True)


@seeded
@given(COMMANDS, st.sampled_from([" && ", "\n", "  # don't\n", " &&\n  "]))
def test_a_command_splits_into_its_programs_whatever_their_arguments_hold(commands, joint):
    found = steps(joint.join(map(shlex.join, commands)))
    assert [step.argv for step in found] == commands
    assert [tuple(shlex.split(str(step))) for step in found] == commands


@seeded
@given(st.text("ab =-;&|#'\"$()<>\\\n", max_size=20))
def test_any_text_is_at_least_one_step(command):
    assert all(step.argv for step in steps(command) or [None])


@seeded
@given(st.lists(st.sampled_from(["a", "b", "a #2", "a #3"]), max_size=8))
def test_two_tests_never_share_an_id(names):
    assert len(with_own_ids((name, Case("passed")) for name in names)) == len(names)


def run_of(values, path):
    """Its ids count the cases, as pytest's do for values that it cannot print."""
    tests = {
        f"{path}::test[p{n}]": Case("passed", str(value), path=path, family=f"{path}::test", mark=f"m{value}")
        for n, value in enumerate(values)
    }
    return CheckResult("pytest", "behavioral", "pytest", 0, 0, "", tests)


@seeded
@given(st.permutations(range(6)), st.integers(1, 6), st.sampled_from(["a.py", "b.py"]))
def test_a_case_keeps_its_id_when_others_are_inserted_and_its_file_moves(order, known, path):
    before = run_of(range(known), "a.py")
    after = with_ids_from(before, run_of(order, path), {"a.py", path})
    assert len(after.tests) == len(order)
    assert all(after.tests[test].message == case.message for test, case in before.tests.items())
