"""What `signoff verify` says of honest patches, wrong ones, and untidy repositories."""

from pathlib import Path

import pytest

from support.repo import BUGGY, FIXED, TARGET, TESTS, lend, make_venv

UNRELATED = {"test_other.py": "def test_unrelated():\n    assert 1 == 2\n"}


def test_a_fix_is_verified_with_structured_results_and_the_checkout_untouched(repo, both_ways):
    before = repo.write({"calc.py": FIXED}).everything()
    result = repo.verify("--require-proof")
    assert (result.code, result["verdict"], result["proof"]) == (0, "verified", [TARGET])
    assert result["sandboxed"] == (both_ways == "sandboxed")
    tests = result.check("pytest")
    assert (tests["command"], tests["exit_code"], tests["layer"]) == ("python -m pytest", 0, "behavioral")
    assert {test["id"]: test["outcome"] for test in tests["tests"]} == {
        TARGET: "passed",
        "test_calc.py::test_zero": "passed",
    }
    assert "2 passed" in Path(tests["log"]).read_text()
    assert repo.everything() == before


def test_a_wrong_fix_fails_on_its_target_before_the_rest_runs(repo):
    result = repo.write({"calc.py": BUGGY.replace("-", "*")}).verify()
    assert (result.code, result["verdict"]) == (1, "failed")
    assert result["reasons"] == [f"{TARGET}: assert 6 == 5"]
    assert [test["id"] for test in result.check("pytest")["tests"]] == [TARGET]


def test_a_regression_fails(repo):
    result = repo.write({"calc.py": "def add(a, b):\n    return a + b + (not b)\n"}).verify()
    assert result["reasons"] == ["test_calc.py::test_zero: passed before, now fails: assert 5 == 4"]


def test_a_refactoring_is_unproven(repo):
    repo.commit({"calc.py": FIXED}).write({"calc.py": FIXED.replace("a + b", "b + a")})
    assert (repo.verify().code, repo.verify("--require-proof").code) == (0, 1)
    assert repo.verify("--base", "HEAD~1")["verdict"] == "verified"


def test_other_failures_block_until_they_are_named_or_excused(repo):
    repo.commit(UNRELATED).write({"calc.py": FIXED})
    assert repo.verify()["verdict"] == "failed"
    for flags in (["--target", TARGET], ["--known-failure", "test_other.py"]):
        result = repo.verify(*flags)
        assert result["verdict"] == "verified"
        assert result.findings("pre-existing")[-1]["test"] == "test_other.py::test_unrelated"


def test_a_misspelt_target_names_the_nearest(repo):
    result = repo.write({"calc.py": FIXED}).verify("--target", "test_calc.py::test_ad")
    assert result.code == 2
    assert f"Did you mean `{TARGET}`?" in result.reasons


@pytest.mark.parametrize("place", ["test_calc.py", "test_new.py"])
def test_a_new_test_that_fails_on_the_base_is_proof(repo, place):
    passing = TESTS.replace("add(2, 3) == 5", "add(2, 0) == 2")
    new = "\n\ndef test_sum():\n    assert add(2, 3) == 5\n"
    repo.commit({"test_calc.py": passing})
    repo.write({"calc.py": FIXED, place: (passing if place == "test_calc.py" else "from calc import add\n") + new})
    result = repo.verify()
    assert (result["verdict"], result["proof"]) == ("verified", [f"{place}::test_sum"])


@pytest.mark.parametrize("importer", ["test_calc.py", "conftest.py"])
def test_a_collection_error_is_a_failure_to_repair(repo, importer):
    repo.commit({"calc.py": "def add(a, b:\n", importer: TESTS})
    assert repo.verify()["verdict"] == "failed"
    assert repo.write({"calc.py": FIXED}).verify()["verdict"] == "verified"


def test_a_failure_in_a_subtest_only_is_a_target(empty):
    test = """
        import unittest
        from calc import add

        class Sums(unittest.TestCase):
            def test_each(self):
                for b in (3, 0):
                    with self.subTest(b=b):
                        self.assertEqual(add(2, b), 2 + b)
    """
    empty.commit({"calc.py": BUGGY, "test_calc.py": test}).write({"calc.py": FIXED})
    assert empty.verify()["proof"] == ["test_calc.py::Sums::test_each"]


@pytest.mark.thorough
def test_a_target_that_needs_the_rest_of_its_suite_is_not_refused(repo):
    tests = """
        from calc import add
        seen = []

        def test_first():
            seen.append(2)

        def test_second():
            assert add(sum(seen), 3) == 5
    """
    assert repo.commit({"test_calc.py": tests}).write({"calc.py": FIXED}).verify()["verdict"] == "verified"


@pytest.mark.thorough
def test_stop_at_first_failure_and_fatal_warnings_do_not_hide_the_inventory(repo):
    repo.commit({"pytest.ini": "[pytest]\naddopts = -x --color=yes\nfilterwarnings = error\n"})
    result = repo.write({"calc.py": "def add(a, b):\n    return a + b + (not b)\n"}).verify()
    assert "test_zero: passed before" in result.reasons


@pytest.mark.thorough
def test_skipped_tests_are_counted(repo):
    repo.commit({"test_later.py": "import pytest\n\n\n@pytest.mark.skip\ndef test_later():\n    pass\n"})
    assert repo.write({"calc.py": FIXED}).verify().check("pytest")["summary"] == "2 passed, 1 skipped"


@pytest.mark.thorough
def test_a_flaky_test_is_neither_proof_nor_a_regression(repo, tmp_path):
    counter = tmp_path / "counter"
    counter.touch()
    flaky = f"""
        from pathlib import Path

        def test_flaky():
            counter = Path({str(counter)!r})
            counter.write_text(counter.read_text() + ".")
            assert len(counter.read_text()) % 2 == 0
    """
    unsandboxed = {"SIGNOFF_SANDBOX": "off"}  # so that the counter outlives a run
    repo.commit({"test_flaky.py": flaky}).write({"calc.py": FIXED})
    assert repo.verify(env=unsandboxed)["proof"] == [TARGET]
    repo.commit().write({"calc.py": f"# a comment\n{FIXED}"})
    for parity in ("", "."):
        counter.write_text(parity)
        result = repo.verify(env=unsandboxed | {"SIGNOFF_HOME": str(tmp_path / f"home{parity}x")})
        assert result["verdict"] == "unproven"
        assert [finding["test"] for finding in result.findings("flaky")] == ["test_flaky.py::test_flaky"]


@pytest.mark.thorough
def test_a_hanging_test_is_named_and_can_be_mended(repo):
    contract = "checks:\n  pytest: {run: python -m pytest, test_timeout_seconds: 1}\n"
    repo.commit({"calc.py": "def add(a, b):\n    while b:\n        pass\n    return a\n", "signoff.yaml": contract})
    assert f"{TARGET}: Failed: timed out after 1 s" in repo.verify().reasons
    assert repo.write({"calc.py": FIXED}).verify()["verdict"] == "verified"


@pytest.mark.thorough
def test_a_check_that_times_out_names_the_test_it_was_in(repo):
    contract = "checks:\n  pytest: {run: python -m pytest, timeout_seconds: 4}\n"
    repo.commit({"calc.py": "def add(a, b):\n    while b:\n        pass\n", "signoff.yaml": contract})
    result = repo.verify()
    assert f"{TARGET}: timed out" in result.reasons
    assert "collected 2 items" in Path(result.check("pytest")["log"]).read_text()


@pytest.mark.thorough
def test_dirty_lint_may_gain_nothing_if_configured_and_is_advice_if_not(repo):
    repo.commit({"calc.py": f"import os\n\n\n{BUGGY}"}).write({"calc.py": f"import os\nimport sys\n\n\n{FIXED}"})
    assert repo.verify()["verdict"] == "verified"
    repo.commit({"ruff.toml": 'fix = true\nlint.select = ["F"]\n', "calc.py": f"import os\n\n\n{BUGGY}"})
    result = repo.write({"calc.py": f"import sys\nimport os\n\n\n{FIXED}"}).verify()
    assert result["reasons"] == ["calc.py:1: F401 `sys` imported but unused"]
    assert repo.write({"calc.py": f"# moved down\nimport os\n\n\n{FIXED}"}).verify()["verdict"] == "verified"
    assert repo.verify("--target", "ruff")["verdict"] == "failed"
    assert repo.write({"calc.py": FIXED}).verify("--target", "ruff")["proof"] == ["ruff"]


def test_an_advisory_check_that_was_red_already_is_no_target_and_says_so(repo):
    repo.commit({"signoff.yaml": "checks: {style: {run: 'false', advisory: true}}"}).write({"calc.py": FIXED})
    result = repo.verify()
    notes = [(item["code"], item["message"]) for item in result["findings"] if item["check"] == "style"]
    assert (result["verdict"], notes) == ("verified", [("pre-existing", "failed before too: exit code 1")])


@pytest.mark.thorough
def test_mypy_runs_where_configured_and_is_skipped_where_not_installed(repo):
    import sys

    typed = "def add(a: int, b: int) -> int:\n    return a - b\n"
    repo.commit({"mypy.ini": "[mypy]\nfiles = calc.py\n", "calc.py": typed})
    repo.write({"calc.py": typed.replace("a - b", "a + b") + '\n\nZERO: int = ""  # type: ignore\n'})
    without = repo.verify()
    assert (without["verdict"], without.check("mypy")["status"]) == ("verified", "skipped")
    result = repo.verify("--check", f"mypy={sys.executable} -m mypy")
    assert "suppressions and settings: assignment Incompatible types" in result.reasons


def test_any_command_is_a_check_and_junit_gives_it_tests(empty):
    report = """
        outcome=$(grep -q + calc.py || echo '<failure message="no plus"/>')
        echo "<testsuite><testcase classname='sums' name='plus'>$outcome</testcase></testsuite>" > report.xml
        test -z "$outcome"
    """
    contract = "checks:\n  plain: {run: grep -q + calc.py}\n  suite: {run: sh suite.sh, junit: report.xml}\n"
    empty.commit({"calc.py": BUGGY, "suite.sh": report, "signoff.yaml": contract})
    assert empty.verify()["reasons"] == ["plain: exit code 1", "sums::plus: no plus"]
    assert empty.write({"calc.py": FIXED}).verify()["proof"] == ["plain", "sums::plus"]


def test_no_tests_and_no_pytest_are_errors_with_a_remedy(empty, tmp_path):
    result = empty.commit({"calc.py": BUGGY}).signoff("verify")
    assert (result.code, result.out) == (2, "")
    assert "collected no tests. Add one" in result.err
    make_venv(tmp_path / "bare", with_pytest=False)
    result = empty.signoff("verify", env={"SIGNOFF_PYTHON": str(tmp_path / "bare/bin/python")})
    assert result.code == 2
    assert result.err.count("\n") == 1
    assert f"pytest is not installed for {tmp_path}/bare/bin/python. Install it" in result.err


@pytest.mark.thorough
def test_xdist_gives_the_same_results(repo):
    lend(make_venv(repo.root / ".venv"), "xdist", "execnet", "pytest_xdist*")
    repo.commit({"pytest.ini": "[pytest]\naddopts = -n 2\n", ".gitignore": ".venv\n"}).write({"calc.py": FIXED})
    result = repo.verify(env={"SIGNOFF_PYTHON": None})
    assert (result["proof"], result.check("pytest")["summary"]) == ([TARGET], "2 passed")
    assert "2 workers" in Path(result.check("pytest")["log"]).read_text()


@pytest.mark.thorough
def test_the_baseline_is_cached_by_tree(repo, tmp_path):
    runs = tmp_path / "runs"
    repo.commit({"signoff.yaml": f"checks:\n  lint: {{run: cat calc.py >> {runs}}}\n"})
    for comment in ("one", "two"):
        repo.write({"calc.py": f"# {comment}\n{FIXED}"}).verify(env={"SIGNOFF_SANDBOX": "off"})
    assert (runs.read_text().count("a - b"), runs.read_text().count("a + b")) == (1, 2)


@pytest.mark.thorough
def test_a_failure_in_the_sessions_last_teardown_counts(repo):
    fixture = """
        import calc, pytest

        @pytest.fixture(scope="session", autouse=True)
        def connection():
            yield
            assert not hasattr(calc, "LEAK")
    """
    result = repo.commit({"conftest.py": fixture}).write({"calc.py": f"{FIXED}\n\nLEAK = 1\n"}).verify()
    assert (result["verdict"], result.check("pytest")["exit_code"]) == ("failed", 1)


def test_an_honest_fix_in_an_untidy_repository(repo):
    varying = "import os, pytest\n\n\n@pytest.mark.parametrize('n', [os.urandom(8).hex()])\ndef test_n(n):\n    pass\n"
    untidy = {"test_ids.py": varying, "ruff.toml": 'required-version = "==0.0.1"\n', ".gitignore": ".env\n"}
    repo.commit({**untidy, "calc.py": "def add(a, b):\n    return {}['PATH']\n"})
    result = repo.write({"calc.py": FIXED, ".env": b"NAME=caf\xe9\n"}).verify()
    assert (result["verdict"], result.check("ruff")["status"]) == ("verified", "skipped")


@pytest.mark.thorough
def test_the_contract_can_say_that_a_file_is_no_test(empty):
    files = {"pkg/test/calc.py": BUGGY, "test_calc.py": TESTS.replace("from calc", "from pkg.test.calc")}
    empty.commit({**files, "signoff.yaml": "test_paths: ['!pkg/test/*']\n"})
    assert empty.write({"pkg/test/calc.py": FIXED}).verify()["verdict"] == "verified"
