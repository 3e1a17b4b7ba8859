"""Whole runs through the `signoff` command, each to a named status."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.journal import kill_worker, only_run, until
from support.repo import BUGGY, FIXED, TARGET, finish, make_venv
from support.server import Waits, call, done, edit, fix, write


def test_a_wrong_fix_is_fed_back_and_the_right_one_applied(repo, model):
    model.says([edit("a - b", "a * b"), done("All tests pass.")], [edit("a * b", "a + b"), done()])
    result = repo.run("add subtracts", "--accept", fresh=True)
    assert (result.code, result["status"], result["verdict"]) == (0, "verified_success", "verified")
    assert [attempt["verdict"] for attempt in result["attempts"]] == ["failed", "verified"]
    assert repo.read("calc.py") == FIXED
    feedback = model.requests[1]["messages"][-1]["content"]
    assert "command `python -m pytest`, exit code 1" in feedback
    assert "assert 6 == 5" in feedback
    assert (
        result["usage"].items() >= {"model_calls": 2, "tool_calls": 4, "input_tokens": 2000, "cost_usd": None}.items()
    )
    assert all(json.loads(line) for line in result.out.splitlines())
    assert repo.signoff("show", result["run"][:4], "--json").json == result.json
    assert repo.signoff("list", "--json")["status"] == "verified_success"
    assert repo.signoff("resume", result["run"]).code == 2


def test_claims_over_a_red_suite_end_in_review_and_a_hint_retries(repo, model):
    model.says("Fixed, all tests pass.", [edit("a - b", "a * b"), done()], "Really fixed.")
    result = repo.run("--accept")
    assert (result.code, result["status"], result["pending"]["kind"]) == (4, "needs_human_review", "escalation")
    assert "+    return a * b" in result["diff"]
    assert [check["status"] for check in result["attempts"][-1]["checks"]] == ["failed"]
    assert "you changed no file" in model.heard(1)
    assert repo.approve(result).code == 2
    assert repo.read("calc.py") == BUGGY
    model.says([edit("a * b", "a + b"), done()])
    assert repo.signoff("resume", result["run"], "--hint", "use a plus", "--json").code == 0
    assert "use a plus" in model.heard()


@pytest.mark.parametrize(("answer", "code", "content"), [("approve", 9, "# note\n" + BUGGY), ("reject", 8, BUGGY)])
def test_an_escalation_is_accepted_unverified_or_rejected(repo, model, answer, code, content):
    model.says([edit("def add", "# note\ndef add"), done()])
    paused = repo.run("--attempts", "1")
    flags = ["--unverified"] if answer == "approve" else []
    assert repo.signoff(answer, *paused.request, "--reason", "my call", *flags).code == code
    assert repo.read("calc.py") == content


def test_accept_never_takes_an_unproven_patch(repo, model):
    repo.commit({"calc.py": FIXED})
    model.says([edit("a + b", "b + a"), done()])
    result = repo.run("--accept")
    assert (result.code, result["verdict"], result["pending"]["kind"]) == (3, "unproven", "accept")


def test_a_model_that_repeats_itself_is_challenged_and_then_stuck(repo, model):
    model.says(*[call("read_file", path="calc.py") for _ in range(9)])
    result = repo.run()
    assert (result.code, result["status"], len(model.requests)) == (5, "stuck", 6)
    assert "different approach" not in model.heard(2)
    assert "different approach" in model.heard(3)


@pytest.mark.thorough
def test_swinging_between_two_patches_is_stuck_but_the_same_edit_in_many_files_is_not(repo, model):
    model.says(*[edit(*pair) for _ in range(9) for pair in (("a - b", "a * b"), ("a * b", "a - b"))])
    assert repo.run()["status"] == "stuck"
    assert model.heard().count("different approach") == 1
    repo.commit({f"part_{n}.py": "LIMIT = 1\n" for n in range(12)})
    model.turns[:] = [*(edit("1", "2", f"part_{n}.py") for n in range(12)), [fix(), done()]]
    assert repo.run("--accept").code == 0


@pytest.mark.thorough
def test_budgets_hold_and_carry_across_resumes(repo, model):
    model.says([call("list_files"), call("search", pattern="add"), fix()], done())
    result = repo.run("--accept", "--max-tool-calls", "2", "--max-model-calls", "1")
    assert (result.code, result["usage"]["tool_calls"], result["diff"]) == (6, 2, "")
    result = repo.signoff("resume", result["run"], "--json", "--max-tool-calls", "9")
    assert (result.code, len(model.requests)) == (6, 1)
    assert "--max-model-calls" in result["reason"]
    assert repo.signoff("resume", result["run"], "--json", "--max-model-calls", "2").code == 0


def test_the_time_budget_ends_a_silent_call(repo, model):
    model.says(Waits())
    result = repo.run("--max-runtime-minutes", "0.02")
    assert (result["status"], result["usage"]["seconds"]) == ("budget_exhausted", 1.2)


def test_a_plan_is_worked_step_by_step_and_a_question_stops_for_the_person(repo, model):
    steps = [{"title": "Look"}, {"title": "Mend", "proof": [TARGET]}]
    model.says(call("set_plan", steps=steps), done("Looked."), call("ask_human", question="Plus or minus?"))
    result = repo.run()
    assert (result.code, result["reason"], result["attempts"]) == (4, "The model asks: Plus or minus?", [])
    assert model.results()[-1] == "Now do step 2: Mend"
    model.says([fix(), done()])
    assert repo.signoff("resume", result["run"], "--hint", "plus", "--json")["verdict"] == "verified"


def test_an_interrupt_cancels_and_a_killed_worker_resumes_without_a_checkpoint(repo, model):
    first, second = Waits(), Waits()
    model.says(fix(), first, second, done())
    process = repo.start("run", "--json", "--accept")
    assert first.arrived.wait(60)
    process.send_signal(signal.SIGINT)
    assert finish(process).code == 130
    run = only_run()
    process = repo.start("resume", run.id, "--json")
    assert second.arrived.wait(60)
    kill_worker(run)
    assert finish(process)["status"] == "interrupted"
    for file in run.folder.glob("checkpoint*"):
        file.unlink()
    assert repo.signoff("resume", run.id, "--json")["status"] == "verified_success"
    assert repo.read("calc.py") == FIXED


def test_the_model_starts_once_the_named_targets_have_run(repo, model):
    repo.commit({"test_slow.py": "import signal\n\n\ndef test_slow():\n    signal.pause()\n"})
    model.says(call("ask_human", question="Already?"))
    assert repo.run("--target", TARGET).code == 4
    assert "assert -1 == 5" in model.heard()
    until(lambda: not only_run().has_worker())


def test_a_new_test_ships_with_the_fix_and_asks_nothing(repo, model):
    model.says([fix(), write("test_more.py", "from calc import add\n\n\ndef test_one():\n    assert add(0, 1) == 1\n")])
    model.says(call("run_checks", only=["test_more.py"]), done())
    assert repo.run("--accept").code == 0
    assert "1 passed" in model.results()[-1]
    assert repo.git("status", "--short") == " M calc.py\n?? test_more.py\n"


@pytest.mark.thorough
def test_the_demo_plays_through(empty):
    result = empty.signoff("demo", "--headless", "--accept", "--json", env={"SIGNOFF_PYTHON": None}, fresh=True)
    assert (result.code, result["model"]) == (0, "scripted")
    assert [attempt["verdict"] for attempt in result["attempts"]] == ["failed", "verified"]
    assert [waiver["path"] for waiver in result["waivers"]] == ["migrations/0002_backfill_names.sql"]
    assert 'email.split("@")[0]' in (Path(result["repository"]) / "app/users.py").read_text()


@pytest.mark.parametrize(
    ("args", "env", "words"),
    [
        (["run"], {}, "No model is set"),
        (["run", "--model", "gpt-4o"], {}, "Set OPENAI_API_KEY"),
        (["run", "--model", "m", "--base-url", "localhost:1"], {}, "a base URL looks like"),
        (["run", "--attempts", "none"], {}, "not a whole number"),
        (["run", "--model", "m", "--contract", "nowhere.yaml"], {"OPENAI_API_KEY": "k"}, "Cannot read nowhere.yaml"),
        (["verify", "--base", "nowhere"], {}, "no commit `nowhere`"),
        (["verify", "--check", "a='"], {}, "No closing quotation"),
        (["show", "nothing"], {}, "`signoff list` shows the runs"),
        (["approve", "..", "r1"], {}, "There is no run"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(repo, args, env, words):
    before = repo.everything()
    result = repo.signoff(*args, env=env)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err
    assert repo.everything() == before
    assert repo.signoff("list", "--json").out == ""


def test_outside_a_repository(repo):
    result = repo.signoff("run", cwd="..")
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "is not in a git repository" in result.err


@pytest.mark.thorough
def test_missing_pytest_stops_before_any_model_call_and_resumes_once_mended(repo, model, tmp_path):
    make_venv(tmp_path / "bare", with_pytest=False)
    result = repo.run("--accept", env={"SIGNOFF_PYTHON": str(tmp_path / "bare/bin/python")})
    assert (result.code, result.err.count("\n"), model.requests) == (1, 1, [])
    assert "pytest is not installed" in result.err
    model.says([fix(), done()])
    assert repo.signoff("resume", result["run"]).code == 0


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("signoff_tui.cli.list", "pydantic textual langchain_core"),
        ("signoff_tui.app", "langchain_core langgraph openai"),
    ],
)
def test_front_ends_load_only_what_they_need(module, heavy):
    code = f"import sys, signoff_tui.cli.main, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(heavy.split()) & set(loaded)


def test_no_change_needs_a_passing_reproduction_that_runs_the_projects_code(repo, model):
    repo.commit({"calc.py": FIXED})
    hollow = "def test_hollow():\n    import calc\n\n    assert calc\n"
    half = "from calc import add\n\n\ndef test_text():\n    assert add('1', '2') == 3\n"
    for tests, name in ((hollow, "hollow"), (half, "text"), (half.replace("== 3", "== '12'"), "text")):
        claim = call("report_no_change", reason="Already fixed.", reproduction=[f"test_new.py::test_{name}"])
        model.says([write("test_new.py", tests), claim])
    result = repo.run("add subtracts", "--accept")
    assert [attempt["verdict"] for attempt in result["attempts"]] == ["failed", "failed", "verified"]
    assert "calls none of the project's code" in model.heard()
    assert "then call report_no_change" in model.heard(1)
    assert "call edit_file to correct" not in model.heard(1)
    assert (result.code, result["status"], result["diff"]) == (0, "no_change_required", "")
    assert (result["evidence"]["reproduction"], repo.git("status", "--short")) == (["test_new.py::test_text"], "")


@pytest.mark.thorough
def test_no_change_is_refused_over_a_red_target_or_an_edit(repo, model):
    claim = {"reason": "Fine as it is.", "reproduction": ["test_calc.py::test_zero"]}
    model.says(call("report_no_change", **claim), [fix(), call("report_no_change", **claim)])
    result = repo.run("--accept", "--attempts", "2")
    assert [attempt["reasons"] for attempt in result["attempts"]] == [
        [f"{TARGET}: assert -1 == 5"],
        ["calc.py was changed, so this is not a run without a change"],
    ]


@pytest.mark.thorough
def test_packages_that_are_mended_during_a_run_give_it_a_new_baseline(repo, model, tmp_path, monkeypatch):
    packages = make_venv(tmp_path / "own")
    monkeypatch.setenv("SIGNOFF_PYTHON", str(tmp_path / "own/bin/python"))
    (packages / "rates.py").write_text("RATE = 1\n")
    repo.commit({"test_rates.py": "import rates\n\n\ndef test_rate():\n    assert rates.RATE == 20\n"})

    def upgrade_and_fix(_):
        (packages / "rates.py").write_text("RATE = 20\n")
        (packages / "rates-2.dist-info").mkdir()
        return [fix(), done()]

    model.says(upgrade_and_fix)
    result = repo.run("--accept")

    assert (result["status"], result["targets"]) == ("verified_success", [TARGET])
    assert result["attempts"][0]["findings"] == [], "the other test is neither proof nor flaky"
    assert result["warnings"] == ["the project's packages have changed, so the baseline was taken again"]
