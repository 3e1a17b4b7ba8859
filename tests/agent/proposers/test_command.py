"""`--agent-command`: any program as the proposer."""

import json
import os
from pathlib import Path

import pytest

from signoff_agent import runs
from signoff_agent.storage.run import Run
from signoff_checks.execution.logs import tail
from signoff_tui.feed import ReplayedFeed
from signoff_tui.screens.replay import ReplayScreen
from support.agent import FIX, WRONG_FIX, agent_command
from support.bench import outcomes, task_file
from support.journal import kill_worker, only_run, rested, until
from support.repo import BUGGY, FIXED, TARGET, TESTS, Repo, finish
from support.screen import on_screen
from support.server import Waits, done, fix

thorough = pytest.mark.thorough
HANGS = "echo 'X = 1' > half.py; echo halfway; exec tail -f /dev/null"


@pytest.fixture
def agent(model, monkeypatch):
    monkeypatch.delenv("SIGNOFF_MODEL")
    return "--agent-command", agent_command(model)


def run_that_is_halfway():
    run = only_run()
    until(lambda: (run.refresh() or True) and run.state.stream and "halfway" in tail(run.state.stream, 100))
    return run


def test_a_failed_gate_runs_it_again_and_its_last_words_are_the_claim(repo, model, agent):
    repo.commit({"AGENTS.md": "Never use lambdas.\n"}).write({"notes.txt": "mine\n"})
    model.says(WRONG_FIX, f"git diff | grep -F '+    return a * b' && git commit -qam wip && {{ {FIX}; }}")
    before = repo.everything()
    paused = repo.run("Make add add", *agent)
    assert (paused.code, paused["verdict"], repo.everything()) == (3, "verified", before)
    assert paused["usage"]["cost_usd"] is None
    assert [attempt["claim"] for attempt in paused["attempts"]] == ["Done.", "It subtracted."]
    assert all(words in model.heard(0) for words in ("Make add add", "Never use lambdas.", TARGET, "-1 == 5"))
    assert ("6 == 5" in model.heard(1), "Make add add" in model.heard(1)) == (True, True)
    assert "cost unknown" in repo.signoff("show", paused["run"]).out
    assert (repo.approve(paused)["status"], repo.read("calc.py")) == ("verified_success", FIXED)


def test_it_has_its_settings_and_cannot_write_outside_its_copy(repo, model, agent, sandbox, tmp_path):
    user = (
        Repo(tmp_path / "user")
        .write({".tool/login": "token\n", ".ssh/id": "key\n", ".pgpass": "pw\n", ".kept/x": ""})
        .root
    )
    config = f"[agents.mine]\ncommand = {json.dumps(agent[1])}\nwrites = ['~/.kept']\n"
    Path(os.environ["SIGNOFF_CONFIG"]).write_text(config)
    seen = "cat ~/.tool/login ~/.ssh/id ~/.pgpass 2>/dev/null; echo $MY_SETTING$PGPASSWORD"
    writes = f"touch ~/.cache ~/.kept/new {tmp_path}/home/planted; git branch planted"
    model.says(f"{FIX}; {writes}; echo; {seen}")
    before = repo.everything()
    paused = repo.run("--agent", "mine", env={"HOME": str(user), "MY_SETTING": "dark", "PGPASSWORD": "pw"})
    assert (paused["verdict"], paused["attempts"][0]["claim"]) == ("verified", "token\ndark")
    assert (repo.everything(), (tmp_path / "home/planted").exists()) == (before, False)
    assert ((user / ".cache").exists(), (user / ".kept/new").exists()) == (False, True)


@thorough
def test_a_protected_part_asks_and_a_rejected_part_is_taken_out_and_explained(repo, model, agent):
    model.says(f"{FIX}; sed -i 's/== 4/>= 0/' test_calc.py", "echo I left the test alone.")
    paused = repo.run(*agent, "--accept")
    assert (paused["pending"]["kind"], paused["pending"]["paths"]) == ("write", ["test_calc.py"])
    assert repo.reject(paused, "that test is right")["status"] == "verified_success"
    assert "test_calc.py was taken out, the person rejected it: that test is right" in model.heard()
    assert (repo.read("calc.py"), repo.read("test_calc.py")) == (FIXED, TESTS)


@thorough
def test_an_approved_part_stays_and_a_forbidden_one_never_arrives(repo, model, agent):
    repo.commit({"signoff.yaml": "forbidden_paths: [vendor/]\n", "old.txt": "x\n"})
    model.says(f"{FIX}; rm old.txt; mkdir vendor; echo 1 > vendor/x", "echo Fine.")
    paused = repo.run(*agent, "--accept")
    assert paused["pending"]["paths"] == ["old.txt"]
    assert repo.approve(paused)["status"] == "verified_success"
    assert "vendor/x was taken out, refused" in model.heard()
    assert repo.git("status", "--porcelain").split() == ["M", "calc.py", "D", "old.txt"]


@thorough
@pytest.mark.parametrize(
    ("script", "flags", "status", "cause"),
    [
        ("echo 'X = 1' > half.py; echo out of credit; exit 7", (), "error", "exited with code 7 (out of credit)"),
        ("echo 'X = 1' > half.py; no-such-agent", (), "error", "could not be started"),
        (HANGS, ("--max-runtime-minutes", "0.1"), "budget_exhausted", "minutes of working time"),
    ],
)
def test_a_failure_is_a_stop_that_keeps_the_work(repo, model, agent, script, flags, status, cause):
    model.says(script, f"test -e half.py && {{ {FIX}; }}")
    stopped = repo.run(*agent, *flags, "--accept")
    assert (stopped["status"], cause in stopped["reason"], stopped["attempts"]) == (status, True, [])
    resumed = repo.signoff("resume", stopped["run"], "--max-runtime-minutes", "5", "--json")
    assert (resumed["status"], repo.read("half.py")) == ("verified_success", "X = 1\n")


@thorough
@pytest.mark.parametrize("end", [runs.stop, kill_worker])
def test_its_work_outlives_a_stop_and_a_kill_and_a_note_reaches_it(repo, model, agent, both_ways, end):
    model.says(HANGS, FIX)
    process = repo.start("run", "--json", "--accept", *agent)
    end(run := run_that_is_halfway())
    assert finish(process)["status"] == ("cancelled" if end is runs.stop else "interrupted")
    resumed = repo.signoff("resume", run.id, "--hint", "look at the sign", "--json")
    assert (resumed["status"], repo.read("half.py")) == ("verified_success", "X = 1\n")
    assert "look at the sign" in model.heard()


@thorough
def test_a_note_during_a_turn_gets_another_turn_and_a_question_changes_nothing(repo, model, agent):
    model.says(held := Waits(FIX), "echo Noted.", "echo 1 > stray.txt; echo Because of the sign.")
    process = repo.start("run", "--json", *agent)
    assert held.arrived.wait(90)
    runs.steer(run := only_run(), "keep the signature")
    held.release.set()
    paused = finish(process)
    assert ("keep the signature" in model.heard(), len(paused["attempts"])) == (True, 1)
    runs.steer(run, "why did it fail?")
    state = rested(run)
    assert (state.steering.notes[1].answer, state.work.is_verified) == ("Because of the sign.", True)
    assert state.requests.pending.id == paused["pending"]["id"]


@thorough
def test_a_rewind_gives_it_the_earlier_files(repo, model, agent):
    model.says(WRONG_FIX, "echo 'X = 1' > detour.py", f"test ! -e detour.py && {{ {FIX}; }}")
    run = Run(repo.run(*agent, "--attempts", "2")["run"])
    runs.rewind(run, 0)
    assert run.store.paths(rested(run).work.change) == ["calc.py"]
    assert run.state.work.is_verified


@thorough
def test_a_model_and_an_agent_can_take_over_from_each_other(repo, model, agent):
    model.says("exit 1", [fix(), done()], "echo '# Adds.' >> calc.py; echo Commented.")
    run = repo.run(*agent)["run"]
    assert repo.signoff("resume", run, "--model", "test-model", "--json")["verdict"] == "verified"
    again = repo.signoff("resume", run, *agent, "--hint", "add a comment", "--json")
    assert (again["verdict"], again["attempts"][-1]["claim"]) == ("verified", "Commented.")


@thorough
def test_without_a_sandbox_it_says_so_and_notices_a_change_to_the_checkout(repo, model, agent):
    model.says(f"{FIX}; echo x > '{repo.root}/stray.txt'")
    paused = repo.run(*agent, env={"SIGNOFF_SANDBOX": "off"})
    assert (paused["verdict"], repo.read("calc.py")) == ("verified", BUGGY)
    assert ("is not sandboxed" in paused.out, "ran: stray.txt" in paused.out) == (True, True)


@thorough
def test_an_import_never_runs_the_senders_command(repo, model, agent, tmp_path):
    model.says(WRONG_FIX)
    run, file = repo.run(*agent, "--attempts", "1")["run"], tmp_path / "run.signoff"
    assert repo.signoff("export", run, "-o", file).code == 0
    elsewhere = {"SIGNOFF_HOME": str(tmp_path / "elsewhere")}
    repo.signoff("import", file, env=elsewhere)
    refused = repo.signoff("resume", run, env=elsewhere)
    assert (refused.code, "No model is set" in refused.err, len(model.requests)) == (2, True, 1)
    model.says(FIX)
    assert repo.signoff("resume", run, *agent, "--json", env=elsewhere)["verdict"] == "verified"


@thorough
def test_its_output_streams_to_the_screen_and_stays_in_the_conversation(repo, model, agent):
    model.says(f"echo first line; {HANGS}")
    process = repo.start("run", "--json", *agent)

    async def story(terminal):
        await terminal.sees_in("checks", "first line", "halfway")
        await terminal.press("ctrl+x")
        await terminal.sees_in("diff", "X = 1")
        await terminal.press("c")
        await terminal.sees("You are working in a private copy", "first line")

    on_screen(run := only_run().id, story)
    assert finish(process)["status"] == "cancelled"

    async def replay(terminal):
        await terminal.sees_in("checks", "halfway")

    on_screen(ReplayScreen(ReplayedFeed(run), Run(run).state.seq), replay)


@thorough
def test_the_bench_measures_it_with_and_without_the_gate(empty, model, agent, tmp_path):
    model.says(WRONG_FIX, WRONG_FIX, FIX)
    report = empty.signoff("bench", "--tasks", task_file(tmp_path / "tasks", "add"), *agent, "--json")
    assert outcomes(report.json) == {("add", "baseline"): "false completion", ("add", "harness"): "verified success"}
    assert [row["cost_usd"] for row in report["results"]] == [None, None]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--agent-command", " "], "command is empty"),
        (["--agent", "mien"], "Did you mean `mine`?"),
        (["--agent", "mine", "--strong-model", "m"], "Give one of them"),
        (["--agent", "mine", "--max-cost-usd", "1"], "cost"),
        (["--agent", "mine", "--approve-plan"], "no plan to approve"),
    ],
)
def test_a_choice_that_cannot_work_is_refused(repo, flags, cause):
    Path(os.environ["SIGNOFF_CONFIG"]).write_text("[agents.mine]\ncommand = 'true'\n")
    refused = repo.run(*flags)
    assert (refused.code, cause in refused.err) == (2, True), refused.err


def test_a_repository_cannot_name_an_agent(repo):
    refused = repo.commit({"signoff.yaml": "agents: {mine: {command: 'true'}}\n"}).run("--agent-command", "true")
    assert (refused.code, "agents" in refused.err) == (2, True)
