"""A result is found behind any prefix and in any spelling of colours, and quoted text is never taken for one."""

import itertools
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruff import find_ruff_bin

from signoff_agent.intake.log_failures import failures_in
from support.properties import seeded

PREFIXES = [
    "",
    "    ",
    "#12 {n}.456 ",
    "{n}.456 ",
    "2026-03-01T10:00:{n}.1234567Z #12 {n}.1 ",
    'test (3.12)\tRun echo "it\'s"\t2026-03-01T10:00:{n}.1234567Z ',
    "2026-03-01T10:00:{n}.123456Z 01O ",
    "[2026-03-01T10:00:{n}.123Z] [py311] ",
    "[{n:>4}.25] ",
    "web.1  | ",
    "test  | ",
    "[CI/test]   | ",
    "@shop/api:test: ",
    "remote: ",
    "==> default: ",
    "Mar  1 10:00:{n} builder make[{n}]: ",
    "2026-03-01 10:00:{n},123 - ci - INFO - ",
    "{n} ",
    "worker a{n}f ",
    "api|",
    'Step #{n} - "test": ',
]
ESCAPES = ["\x1b", "^[", "\\x1b", "\\033", "\\e", "\\u001b", "␛", "ESC", "#x1B", "#033", "\ufffd", ""]
QUOTED = """\
ERROR collecting tests/x.py
FAILED tests/x.py::test_x - no
FAIL: test_x (tests.x.X.test_x)
--- FAIL: TestX (0.00s)
test x ... FAILED
Found 1 error.
a.ts(1,2): error TS2322: no
$ make
___ test_x ___"""
SUITE = f'''
import pytest

TEXT = """{QUOTED}"""


@pytest.mark.parametrize("flags", ["-ra", "-q", "-qq"])
def test_outer(pytester, flags):
    pytester.makepyfile(test_inner="def test_inner():\\n    assert 0")
    pytester.runpytest(flags)
    print(TEXT)
    assert TEXT == "", TEXT


def test_passes():
    print(TEXT)
'''
OUTER = [f"test_suite.py::test_outer[{flags}]" for flags in ("-ra", "-q", "-qq")]


MESSAGES = f'''
import unittest

TEXT = """\n{QUOTED}"""


class T(unittest.TestCase):
    def test_says(self):
        self.fail(TEXT)

    def test_prints_and_has_a_name_so_long_that_its_heading_has_only_one_underscore_at_each_end(self):
        print(TEXT.replace("FAIL: ", ""))
        self.fail()
'''.replace("\nFound 1 error.\na.ts(1,2): error TS2322: no\n$ make\n___ test_x ___", "")


def found(text, prefix=""):
    lines = [prefix.format(n=number) + line for number, line in enumerate(text.splitlines(), 8)]
    return [str(failure) for failure in failures_in([lines])]


def printed(folder, *command):
    """As in CI, where pytest's summary holds whole messages."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, cwd=folder, env={**os.environ, "CI": "true"}, **output).stdout


def in_a_step(command, output):
    return f"##[group]Run {command}\n##[endgroup]\n{output}\n##[error]Process completed with exit code 1."


@pytest.fixture(scope="module", params=["-rA", pytest.param("-q", marks=pytest.mark.thorough)])
def pytests_output(request, tmp_path_factory, project_python):
    (folder := tmp_path_factory.mktemp("suite")).joinpath("test_suite.py").write_text(SUITE)
    return printed(folder, project_python, "-m", "pytest", "-p", "pytester", "--color=yes", request.param)


def test_pytests_own_failures_are_found_and_none_that_it_quotes(pytests_output):
    for prefix, escape in zip(PREFIXES, itertools.cycle(ESCAPES)):
        assert found(pytests_output.replace("\x1b", escape), prefix) == OUTER, (prefix, escape)


@pytest.mark.parametrize("runner", [["unittest"], ["pytest", "-s", "-v"]], ids=" ".join)
def test_a_failures_message_is_no_result_though_nothing_sets_it_apart(tmp_path, project_python, runner):
    (tmp_path / "test_a.py").write_text(MESSAGES)
    output = printed(tmp_path, project_python, "-m", *runner)
    assert "\nFAILED tests/x.py::test_x" in output
    for prefix in PREFIXES:
        names = [test.rpartition("::")[2][:11] for test in found(output, prefix)]
        assert sorted(names) == ["test_prints", "test_says"], prefix


def test_each_runner_of_a_step_keeps_its_own_results_and_loses_what_it_quotes():
    go = "FAILED x.py::test_x\n--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/b (0.00s)\nFAIL\tshop\t0.1s"
    jest = "FAIL a.test.js\n  ● a › b\n\n    FAIL x.test.js\n      ● x\n\n  ● c\n\nTest Suites: 1 failed, 1 total"
    vitest = " FAIL  b.test.js > d\nError: \n--- FAIL: TestX (0.00s)\n Test Files  1 failed (1)"
    node = "ℹ duration_ms 5\ntest at c.test.js:1:1\n✖ e (1ms)\n  Error:\n  --- FAIL: TestX (0.00s)"
    cut_short = "t.py::test_f FAILED  [ 50%]"
    wanted = ["::TestA", "::TestA/b", "a.test.js::a::b", "a.test.js::c", "b.test.js::d", "c.test.js::e", "t.py::test_f"]
    for prefix in PREFIXES:
        assert found("\n".join([go, jest, vitest, node, cut_short]), prefix) == wanted, prefix


def test_a_log_that_is_copied_from_a_web_page():
    assert found("#12 3.4 FAILED t.py::test_b - no".replace(" ", "\xa0")) == ["t.py::test_b"]


def test_the_end_of_pytests_output_is_enough():
    assert found("___ test_b ___\nFAILED t.py::test_a\nFAILED t.py::test_b\n2 failed in 1s") == [
        "t.py::test_a",
        "t.py::test_b",
    ]


@pytest.mark.parametrize("prefix", [prefix for prefix in PREFIXES if prefix not in ("{n} ", "    ")])
def test_a_prefix_need_not_be_on_the_first_line(prefix):
    """A bare number or an indent below other text is the margin of a quote."""
    lines = ["collected 2 items", "FAILED t.py::test_b - no", "1 failed in 0.03s"]
    assert found("\n".join(["Building", *(prefix.format(n=10) + line for line in lines)])) == ["t.py::test_b"]


def test_a_prefix_may_begin_in_the_middle_and_streams_may_be_mixed(pytests_output):
    other = itertools.cycle(["web:test: ok  \tshop/a\t0.1s", "web:test: --- FAIL: TestWeb (0.00s)"])
    mixed = "".join(f"api:test: {line}\n{next(other)}\n" for line in pytests_output.splitlines())
    assert found(in_a_step("turbo test", mixed), "10:00:{n} ") == ["::TestWeb", *OUTER]


@seeded
@given(st.lists(st.sampled_from(["{n}", "[{n}]", "app", "é", "|", ":", "-", ">", "#", "(a)", " ", "\t"]), max_size=7))
def test_whatever_every_line_starts_with_is_a_prefix(parts):
    log = "collected 2 items\n\nFAILED t/test_a.py::test_b - no\n1 failed, 1 passed in 0.03s"
    assert found(log, "".join(parts) + " ") == ["t/test_a.py::test_b"]


@seeded
@given(st.lists(st.sampled_from([*QUOTED.split(), *ESCAPES, "[", "[0m", "\n", " ", "@@ -1 +1 @@", "(", "\\"])))
def test_no_text_breaks_the_reader(words):
    assert "t.py::test_b" in found(f"FAILED t.py::test_b\n{''.join(words)}")


@pytest.mark.parametrize("test", ["t.py::test_b[\\x1b[31mred\\x1b[0m]", "t.py::test_b[5m]", "t.py::T::test_b[1-5m]"])
def test_what_looks_like_a_colour_in_a_tests_name_stays(test):
    assert found(f"FAILED {test} - no") == found(f"^[[31mFAILED^[[0m {test} - no") == [test]


def margined(margin):
    return "\n".join(margin.format(n=number) + line for number, line in enumerate(QUOTED.splitlines(), 1))


@pytest.mark.parametrize(
    "quoting",
    [
        *(f"--- a.py\n+++ a.py\n@@ -1,9 +1,9 @@\n{margined(mark)}" for mark in " +-"),
        f"@@ -1,10 +1,10 @@\n x = 1\nsomething on standard error\n{margined(' ')}",
        *map(margined, ["E   ", "> ", "# ", "{n} | ", "{n} + ", "  - ", 'echo "']),
        "a.py:1: note: here\n    FAILED tests/x.py::test_x\n    ^~~~~~",
        "HEAD is now at 4f2a91c Mend FAILED tests/x.py::test_x",
        "AssertionError: FAILED tests/x.py::test_x",
        f"---- parses stdout ----\n{QUOTED}\n\nfailures:",
        "cat <<EOF\nFAILED tests/x.py::test_x\nEOF\nshell: /usr/bin/bash -e {0}",
    ],
)
def test_quoted_text_is_no_result_behind_any_prefix(quoting):
    for prefix in PREFIXES:
        assert found(in_a_step("make check", quoting), prefix) == ["`make check`"], prefix


def test_a_result_straight_after_a_diff_is_found():
    assert found("@@ -1 +1 @@\n-a\n+b\n--- FAIL: TestGolden (0.00s)") == ["::TestGolden"]


def test_black_is_the_target_whatever_its_diff_quotes():
    diff = f"--- a.py\t2026-03-01\n+++ a.py\t2026-03-01\n@@ -1,10 +1,10 @@\n{margined(' ')}\n-y=1\n+y = 1"
    assert found(f"{diff}\nwould reformat a.py\n\nOh no! 💥 💔 💥\n1 file would be reformatted.") == ["black"]


@pytest.mark.parametrize(("verb", "tool"), [("check --select=F", "ruff"), ("format --check", "ruff format")])
@pytest.mark.parametrize("form", ["full", "concise", "grouped", "github"])
def test_ruffs_formats(tmp_path, verb, tool, form):
    (tmp_path / "a.py").write_text(f'import os\nx="""\n{QUOTED}\n"""+y\n')
    output = printed(tmp_path, find_ruff_bin(), *verb.split(), "--no-cache", f"--output-format={form}")
    assert found(output) == [tool]
    if form == "github":
        as_logged = "".join(f"##[error]{line.split('::', 2)[2]}\n" for line in output.splitlines())
        assert found(in_a_step("make lint", as_logged), "2026-03-01T10:00:{n}.1Z ") == [tool]


def test_other_tools_that_count_their_errors_are_not_ruff():
    assert found("a.ts:1:2 - error TS2322: no\n\nFound 1 error.") == ["tsc"]
    assert found(in_a_step("flake8", "##[error]a.py:1:1: F401 'os' imported but unused")) == ["`flake8`"]
