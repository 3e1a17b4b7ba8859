"""`signoff review` without a screen."""

import pytest

from support.agent import FIX, agent_command
from support.journal import kill_worker, only_run, until
from support.repo import BUGGY, FIXED, TARGET, TESTS, Repo, finish
from support.server import call, done, edit

BROKEN = "def add(a, b):\n    return a * b\n"
OLD_FAILURE = "\n\ndef test_other():\n    assert add(0, 0) == 7\n"
thorough = pytest.mark.thorough


def test_protected_changes_are_decided_one_by_one_and_the_files_change_only_at_the_sign_off(repo):
    repo.commit({"test_calc.py": TESTS + OLD_FAILURE})
    before = repo.write({"calc.py": FIXED, "Dockerfile": "FROM a\n", "migrations/1.sql": "select 1;\n"}).everything()
    first = repo.review()
    assert (first.code, first["pending"]["kind"], first["pending"]["paths"]) == (3, "write", ["Dockerfile"])
    second = repo.reject(first, "not now")
    assert second["pending"]["paths"] == ["migrations/1.sql"]
    last = repo.approve(second)
    assert (last["verdict"], last["pending"]["paths"]) == ("verified", ["calc.py", "migrations/1.sql"])
    assert last["rechecks"][-1]["proof"] == [TARGET]
    assert repo.everything() == before

    signed = repo.approve(last)
    assert (signed.code, signed["usage"]["model_calls"]) == (0, 0)
    assert repo.everything() == {path: content for path, content in before.items() if path.name != "Dockerfile"}
    report = repo.signoff("report").out
    assert all(words in report for words in ("Signed off, with 1 file changed", "not now", "r3 (accept) approved"))
    assert "Model:" not in report
    assert repo.signoff("undo").code == 0 and repo.everything() == before


def test_bad_input_is_refused_before_a_run_is_stored(repo):
    assert "Nothing has changed since the last commit" in repo.review().err
    repo.write({"calc.py": FIXED})
    for flags in (["--base", "nowhere"], ["--kind", "question"], ["--agent-command", " "]):
        assert repo.review(*flags).code == 2
    assert "No runs yet" in repo.signoff("list").err + repo.signoff("list").out


@thorough
def test_a_branch_is_judged_from_where_it_left_its_base_and_signing_off_writes_nothing(repo, with_gaps):
    repo.git("switch", "-qc", "work")
    repo.commit({"calc.py": FIXED + "\n\ndef unused():\n    return 1\n"}).git("switch", "-q", "main")
    repo.commit({"later.py": "A = 1\n"}).git("switch", "-q", "work")
    before, waiting = repo.everything(), repo.review("--base", "main")
    assert (waiting["pending"]["paths"], waiting["gaps"][0]["path"]) == (["calc.py"], "calc.py")
    assert repo.approve(waiting)["reason"] == "Signed off. test_add now passes."
    assert "nothing to undo" in repo.signoff("undo").err
    assert repo.everything() == before


@thorough
def test_what_changed_after_the_verdict_is_judged_and_shown_before_it_is_signed_off(repo):
    waiting = repo.write({"calc.py": FIXED}).review()
    changed = repo.write({"more.py": "A = 1\n"}).approve(waiting)
    assert (changed.code, changed["pending"]["paths"]) == (3, ["calc.py", "more.py"])
    broken = repo.write({"calc.py": BROKEN}).approve(changed)
    assert (broken.code, broken["verdict"]) == (4, "failed")
    assert repo.approve(broken).code == 2
    assert repo.approve(broken, "--unverified", "--reason", "meant").code == 9
    assert repo.read("calc.py") == BROKEN


@thorough
@pytest.mark.parametrize("proposer", ["model", "agent"])
def test_the_failures_are_handed_over_and_the_correction_is_written_at_the_sign_off(repo, model, proposer):
    failed = repo.write({"calc.py": BROKEN, "more.py": "A = 1\n"}).review(env={"SIGNOFF_MODEL": None})
    assert (failed.code, model.requests) == (4, [])
    assert "No model is set" in repo.signoff("resume", env={"SIGNOFF_MODEL": None}).err
    model.says(*([FIX] if proposer == "agent" else [call("read_file", path="calc.py"), [edit("*", "+"), done()]]))
    corrected = repo.signoff("resume", "--json", *["--agent-command", agent_command(model)] * (proposer == "agent"))

    assert "test_zero: passed before, now fails" in model.heard(0) and "+    return a * b" in model.heard(0)
    assert "No check fails" not in model.heard(0)
    assert (corrected["verdict"], repo.read("calc.py")) == ("verified", BROKEN)
    assert repo.approve(corrected).code == 0
    assert (repo.read("calc.py"), repo.read("more.py")) == (FIXED, "A = 1\n")


@thorough
@pytest.mark.parametrize(
    ("files", "flags", "verdict"),
    [
        ({"more.py": "A = 1\n"}, [], "unproven"),
        ({"more.py": "A = 1\n"}, ["--require-proof"], "failed"),
        ({"more.py": "A = 1\n"}, ["--target", TARGET], "failed"),
        ({"calc.py": "def add(a, b):\n    if (a, b) == (2, 3):\n        return 5\n    return a - b\n"}, [], "suspect"),
        (
            {
                "one.py": "def one():\n    return 1\n",
                "test_one.py": "from one import one\n\n\ndef test_one():\n    assert one() == 1\n",
            },
            [],
            "verified",
        ),
    ],
)
def test_accept_signs_off_only_what_is_verified(repo, files, flags, verdict):
    outcome = repo.write(files).review("--accept", *flags)
    assert (outcome["verdict"], outcome.code == 0) == (verdict, verdict == "verified")


@thorough
def test_a_note_is_handed_over_with_no_call_for_a_reproduction(repo, model):
    assert repo.write({"more.py": "A = 1\n"}).review()["verdict"] == "unproven"
    model.says("echo 'ANSWER = 1' > more.py; echo Renamed.")
    repo.signoff("resume", "--agent-command", agent_command(model), "--hint", "Name it better")
    assert "Name it better" in model.heard() and "No check fails" not in model.heard()


@thorough
def test_an_approved_change_to_a_failing_test_is_no_proof(repo):
    asked = repo.write({"test_calc.py": TESTS.replace("== 5", "== -1")}).review()
    assert "with the base's tests" in asked["pending"]["reason"]
    assert repo.approve(asked)["verdict"] == "unproven"


@thorough
def test_a_test_file_that_now_loads_and_still_fails_is_no_proof(repo):
    repo.commit({"calc.py": "def plus(a, b):\n    return a - b\n"})
    assert "test_calc.py" not in repo.write({"calc.py": BUGGY}).review()["rechecks"][0]["proof"]


@thorough
def test_a_patch_may_bring_a_projects_first_tests_and_still_be_handed_over(empty, model):
    empty.commit({"calc.py": BUGGY, "signoff.yaml": "checks: {unit: {run: python -m pytest}}\n"})
    assert empty.write({"test_calc.py": TESTS}).review()["verdict"] == "failed"
    model.says(FIX)
    assert empty.signoff("resume", "--json", "--agent-command", agent_command(model))["verdict"] == "verified"


@thorough
def test_the_model_is_not_called_while_a_slow_baseline_runs(repo, model):
    repo.commit({"conftest.py": "import time\n\ntime.sleep(1.5)\n"}).write({"more.py": "A = 1\n"})
    assert (repo.review(env={"SIGNOFF_READ_AHEAD": None})["verdict"], model.requests) == ("unproven", [])


@thorough
def test_a_killed_review_is_resumed_with_no_model(repo):
    started = repo.write({"calc.py": FIXED}).start("review", "--json")
    run = only_run()
    until(lambda: (run.refresh() or True) and run.state.work.checks)
    kill_worker(run)
    assert finish(started)["status"] == "interrupted"
    assert repo.signoff("resume", "--json")["verdict"] == "verified"


@thorough
def test_an_exported_review_is_applied_in_a_clone_that_lacks_its_patch(repo, tmp_path):
    asked = repo.write({"calc.py": FIXED, "Dockerfile": "FROM a\n"}).review()
    assert repo.signoff("export", "-o", tmp_path / "review.signoff").code == 0
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone, env = Repo(tmp_path / "clone"), {"SIGNOFF_HOME": str(tmp_path / "other")}
    assert clone.signoff("import", tmp_path / "review.signoff", env=env).code == 0
    waiting = clone.signoff("approve", *asked.request, "--json", env=env)
    assert clone.signoff("approve", *waiting.request, env=env).code == 0
    assert (clone.read("calc.py"), clone.read("Dockerfile")) == (FIXED, "FROM a\n")
