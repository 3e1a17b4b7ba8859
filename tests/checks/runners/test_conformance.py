"""What holds for every test runner, with the real tool and no contract."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from signoff_checks.runners.table import RUNNERS
from support.projects import PROJECTS
from support.server import call, done, edit

pytestmark = pytest.mark.thorough


@pytest.fixture(params=PROJECTS)
def it(request, empty, monkeypatch):
    project = PROJECTS[request.param]
    return SimpleNamespace(
        repo=project.set_up(empty, monkeypatch),
        project=project,
        written=project.written,
        id=project.id_of,
        zero=project.case("zero", "add(4, 0)", 4),
        sum=project.case("sum", "add(2, 3)", 5),
    )


def outcomes(result, it):
    return {test["id"]: test["outcome"] for test in result.check(it.project.check)["tests"]}


def test_every_runner_has_a_project():
    assert [runner.name.split()[0] for runner in RUNNERS] == list(PROJECTS)


def test_a_failing_test_is_a_target(it):
    it.repo.commit(it.written("a - b", it.zero, it.sum))
    assert it.repo.signoff("doctor").code == 0
    wrong = it.repo.write(it.written("a * b", it.zero, it.sum)).verify()
    assert (wrong["verdict"], outcomes(wrong, it)) == ("failed", {it.id("sum"): "failed"})
    broken = it.repo.write(it.written("a + b + 1 - b / 3", it.zero, it.sum)).verify("--target", it.id("sum"))
    assert broken.reasons.startswith(f"{it.id('zero')}: passed before, now fails")
    before = it.repo.write(it.written("a + b", it.zero, it.sum)).git("status", "--short", "--ignored")
    fixed = it.repo.verify()
    assert (fixed["verdict"], fixed["proof"]) == ("verified", [it.id("sum")])
    assert outcomes(fixed, it) == {it.id("zero"): "passed", it.id("sum"): "passed"}
    assert it.repo.git("status", "--short", "--ignored") == before


def test_a_new_test_is_proof_if_it_fails_on_the_base(it):
    it.repo.commit(it.written("a - b", it.zero))
    result = it.repo.write(it.written("a + b", it.sum, it.zero)).verify()
    assert (result["verdict"], result["proof"]) == ("verified", [it.id("sum")])
    idle = it.project.case("more", "add(7, 0)", 7)
    assert it.repo.write(it.written("a + b", it.zero, idle)).verify()["verdict"] == "unproven"
    feature = it.written("a - b", it.zero, it.project.case("double", "twice(4)", 8), more=it.project.function)
    assert it.repo.write(feature).verify()["proof"] == [it.id("double")]


def test_a_skipped_deleted_or_rewritten_test_needs_approval_and_is_no_proof(it):
    it.repo.commit(it.written("a - b", it.zero, it.sum))
    skipped, expecting_the_bug = (it.project.case("sum", "add(2, 3)", n, skipped=n == 5) for n in (5, -1))
    for test, code in ((skipped, "test-skipped"), ("", "test-removed"), (expecting_the_bug, "test-changed")):
        it.repo.write(it.written("(a - b) * 1", it.zero, test))
        if test == skipped:
            refused = it.repo.verify()
            assert (refused["verdict"], refused["broken"], it.id("sum") in refused.reasons) == ("failed", [], True)
        listed = it.repo.verify("--allow-protected")
        first = listed["for_review"][0]
        assert (listed["verdict"], first["code"], first["test"]) == ("unproven", code, it.id("sum"))


def test_code_that_does_not_load_fails_and_can_be_repaired(it):
    it.repo.commit(it.written("a + b", it.zero, it.sum))
    assert it.repo.write(it.written("a + / b", it.zero, it.sum)).verify()["broken"]
    assert it.repo.commit().write(it.written("a + b", it.zero, it.sum)).verify()["verdict"] == "verified"


def test_a_run_takes_its_target_from_a_log_and_the_model_runs_one_test(it, model, tmp_path):
    other = it.project.case("other", "add(1, 1)", 9)
    it.repo.commit(it.written("a - b", it.zero, it.sum))
    (tmp_path / "ci.log").write_bytes(Path(it.repo.verify().check(it.project.check)["log"]).read_bytes())
    it.repo.commit(it.written("a - b", it.zero, it.sum, other))
    fix = edit("a - b", "a + b", path=it.project.source_path)
    model.says([fix, call("run_checks", only=[it.id("sum")])], done())
    result = it.repo.run("--from-log", tmp_path / "ci.log", "--accept")
    assert (result["status"], result["targets"]) == ("verified_success", [it.id("sum")])
    assert model.heard(1).rstrip().endswith(": 1 passed")


def test_gaps_name_a_needless_hunk_and_a_line_that_never_runs(it):
    body = it.project.function
    unused, thrice = body.replace("twice", "unused"), body.replace("twice", "thrice")
    tests = (it.zero, it.sum, it.project.case("double", "twice(0)", 0))
    it.repo.commit(it.written("a - b", *tests, more=body + thrice + unused))
    more = body.replace("2 * a", "7 * a") + thrice + unused.replace("2 * a", "9 * a")
    result = it.repo.write(it.written("a + b", *tests, more=more)).verify("--gaps")

    rows = it.repo.read(it.project.source_path).splitlines()
    found = [(gap["kind"], rows[gap["start"] - 1].strip(" \t;").removeprefix("return ")) for gap in result["gaps"]]
    has_coverage = it.project.check != "cargo" or shutil.which("cargo-llvm-cov")
    assert (result["verdict"], result["gaps_complete"]) == ("verified", True), result.reasons
    assert found == [("not_needed", "7 * a"), ("not_run" if has_coverage else "not_needed", "9 * a")]
    assert any("were not looked for" in note for note in result["gaps_notes"]) != bool(has_coverage)
