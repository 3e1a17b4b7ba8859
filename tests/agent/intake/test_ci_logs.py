"""CI logs as they are downloaded, and the targets that they give."""

import subprocess
import tracemalloc
import zipfile

import pytest
from ruff import find_ruff_bin

from signoff_agent.intake.ci_log import read_log
from signoff_checks.errors import UsageError
from signoff_checks.limits import CI_LOG
from support.repo import FIXED, TARGET, TESTS
from support.server import call, done, edit, fix

OUTPUT = [
    "============================= test session starts ==============================",
    "rootdir: /home/runner/work/shop/shop",
    "___________________________________ test_add ___________________________________",
    "ERROR    root:calc.py:3 a logged line, which is no failure",
    "\x1b[31mFAILED\x1b[0m test_calc.py::\x1b[1mtest_add\x1b[0m - assert -1 == 5",
    "\x1b[31m1 failed\x1b[0m, 1 passed in 0.03s",
]
GITHUB = ["##[group]Run pytest", "##[endgroup]", *OUTPUT, "##[error]Process completed with exit code 1."]
GITLAB = [
    "section_start:1:step_script\r\x1b[0K\x1b[32;1m$ pytest\x1b[0;m",
    *OUTPUT,
    "\x1b[31;1mERROR: Job failed\x1b[0;m",
]
WHEN = "2026-03-01T10:00:00.1234567Z"
JUNIT = """<?xml version="1.0"?><testsuites><testsuite><testcase classname="{}" name="test_add"><failure/></testcase>
<testcase classname="test_calc" name="test_zero"/></testsuite></testsuites>"""


def saved(tmp_path, lines, prefix="", ending="\n", encoding="utf-8"):
    file = tmp_path / "ci.log"
    file.write_bytes("".join(f"{prefix}{line}{ending}" for line in lines).encode(encoding))
    return file


def named(file):
    return [str(failure) for failure in read_log(file)]


@pytest.mark.parametrize(
    ("lines", "how"),
    [
        (OUTPUT, {}),
        (GITHUB, {"prefix": f"{WHEN} ", "encoding": "utf-8-sig", "ending": "\r\n"}),
        (GITHUB, {"prefix": f"test (3.12)\tRun pytest\t{WHEN} "}),
        (GITLAB, {"ending": "  \r\n"}),
        (GITLAB, {"prefix": f"{WHEN} 01O "}),
        (OUTPUT, {"prefix": "tests-1  | "}),
    ],
)
def test_prefixes_colours_and_line_endings_make_no_difference(tmp_path, lines, how):
    assert named(saved(tmp_path, lines, **how)) == [TARGET]


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ("FAILED t/test_a.py::T::test_b[a - b] - assert [1] == [2]", "t/test_a.py::T::test_b[a - b]"),
        ("FAILED t/test_a.py::test_b[x[0]-1]", "t/test_a.py::test_b[x[0]-1]"),
        ("[gw1] [ 50%] FAILED t/test_a.py::test_b ", "t/test_a.py::test_b"),
        ("t/test_a.py::test_b FAILED                [ 50%]", "t/test_a.py::test_b"),
        ("ERROR t\\test_a.py - ImportError: no b.py", "t\\test_a.py"),
        ("SUBFAILED(i=2) t/test_a.py::test_b - no", "t/test_a.py::test_b"),
        ("FAIL: test_b (t.test_a.T.test_b)", "t.test_a.T::test_b"),
        ("______ T.test_b ______", "T.test_b"),
        ("Found 2 errors.", "ruff"),
        ("Found 1 error in 1 file (checked 9 source files)", "mypy"),
        ("##[error]src/a.ts(1,2): error TS2322: no", "tsc"),
        ("$ npm run e2e\nERROR: Job failed: exit code 1", "`npm run e2e`"),
    ],
)
def test_what_tools_print(tmp_path, line, failure):
    assert named(saved(tmp_path, [line])) == [failure]


def test_junit_and_githubs_archive(tmp_path):
    assert named(saved(tmp_path, [JUNIT.format("test_calc")], encoding="utf-8-sig")) == ["test_calc::test_add"]
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        for name in ("0_test.txt", "test/4_Run pytest.txt"):
            archive.write(saved(tmp_path, GITHUB, f"{WHEN} "), name)
    assert named(tmp_path / "logs.zip") == [TARGET]


@pytest.mark.parametrize(
    ("lines", "encoding", "words"),
    [
        (["2 passed"], "utf-8", "names no failing test"),
        (OUTPUT, "utf-16", "UTF-16"),
        (["<testsuite><testcase>"], "utf-8", "not readable JUnit"),
        (['<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><testsuite/>'], "utf-8", "not readable JUnit"),
    ],
)
def test_a_log_that_cannot_be_used_says_why(tmp_path, lines, encoding, words):
    with pytest.raises(UsageError, match=words):
        read_log(saved(tmp_path, lines, encoding=encoding))


@pytest.mark.thorough
def test_100_mb_is_read_in_bounded_memory_and_more_than_the_limit_not_at_all(tmp_path):
    file = saved(tmp_path, ["x" * 60_000_000, *["." * 1000] * 40_000, *OUTPUT])
    tracemalloc.start()
    try:
        assert named(file) == [TARGET]
        assert tracemalloc.get_traced_memory()[1] < 16 * 2**20
    finally:
        tracemalloc.stop()
    with file.open("r+b") as stream:
        stream.truncate(CI_LOG.most + 1)
    with pytest.raises(UsageError, match="over the limit of 256 MB"):
        read_log(file)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "log",
    [
        "FAILED /builds/shop/shop/pkg/test_calc.py::test_add - no",
        "FAILED D:\\a\\shop\\pkg\\test_calc.py::test_add",
        "FAILED test_calc.py::test_add",
        JUNIT.format("pkg.test_calc"),
    ],
)
def test_another_machines_paths_give_this_ones_targets(empty, model, tmp_path, log):
    empty.commit({"pkg/calc.py": FIXED.replace("+", "-"), "pkg/test_calc.py": TESTS})
    empty.commit({"test_other.py": "def test_other():\n    assert 0\n"})
    model.says([edit("a - b", "a + b", "pkg/calc.py"), done()])
    result = empty.run("--from-log", saved(tmp_path, [log]), "--accept")
    assert (result.code, result["targets"]) == (0, [f"pkg/{TARGET}"])


@pytest.mark.thorough
def test_a_logs_linter_is_a_target_and_what_is_missing_here_is_said(repo, model, tmp_path):
    repo.commit({"ruff.toml": 'lint.select = ["F"]\n', "extra.py": "import os\n\nA = 1\n"})
    log = saved(tmp_path, [*OUTPUT, "Found 1 error.", "FAILED test_gone.py::test_x"])
    model.says([fix(), done()], [edit("import os\n", "", "extra.py"), done()])
    result = repo.run("--from-log", log, "--accept")
    assert (result.code, sorted(result["targets"]), len(result["attempts"])) == (0, ["ruff", TARGET], 2)
    assert "test_gone.py::test_x is no test of this checkout" in result["warnings"][0]


@pytest.mark.thorough
def test_a_formatter_is_the_target_and_not_a_failing_test_that_its_output_quotes(repo, model, tmp_path):
    contract = "checks: {tests: {run: pytest}, lint: {run: ruff check .}, layout: {run: ruff format --check .}}"
    repo.commit({"signoff.yaml": contract, "a.py": f'TEXT = """\nFAILED {TARGET} - no"""\nx=1\n'})
    command = [find_ruff_bin(), "format", "--check", "--no-cache"]
    output = subprocess.run(command, cwd=repo.root, capture_output=True, text=True).stdout
    assert TARGET in output
    model.says([edit("x=1", "x = 1", "a.py"), done()])
    result = repo.run("--from-log", saved(tmp_path, output.splitlines(), "#12 3.456 "), "--accept")
    assert (result.code, result["targets"]) == (0, ["layout"])


def test_a_failure_that_does_not_happen_here_is_said_before_any_model_call(repo, model, tmp_path):
    repo.commit({"calc.py": FIXED})
    result = repo.run("--from-log", saved(tmp_path, GITHUB), "--accept")
    assert (result.code, model.requests) == (4, [])
    assert f"does not happen here: {TARGET} passes" in result["reason"]
    model.says(call("report_no_change", reason="Mended since.", reproduction=[TARGET]))
    assert repo.signoff("resume", result["run"], "--hint", "look anyway", "--json")["status"] == "no_change_required"
    assert "look anyway" in model.heard()


@pytest.mark.thorough
def test_the_model_gets_its_rules_and_task_even_if_a_person_edited_first(repo, model, tmp_path):
    stopped = repo.commit({"calc.py": FIXED}).run("--from-log", saved(tmp_path, GITHUB))
    (tmp_path / "mine.patch").write_text(repo.write({"calc.py": f"# mine\n{FIXED}"}).git("diff"))
    repo.write({"calc.py": FIXED})
    assert repo.approve(stopped, "--edited", tmp_path / "mine.patch")["verdict"] == "unproven"
    model.says(call("ask_human", question="?"))
    repo.signoff("resume", stopped["run"], "--hint", "look anyway")
    rules, *later = model.requests[0]["messages"]
    said = "\n".join(message["content"] for message in later)
    assert (rules["role"], said.index("failing checks") < said.index("The person edited")) == ("system", True)
