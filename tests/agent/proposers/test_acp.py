"""`--acp`: an agent that speaks the Agent Client Protocol, with its moves scripted."""

import json
import os
from pathlib import Path

import pytest

from signoff_agent import runs
from signoff_agent.storage.run import Run
from support.agent import acp_command
from support.bench import outcomes, task_file
from support.journal import kill_worker, only_run, rested, until
from support.killing import processes_in
from support.repo import FIXED, TARGET, TESTS, finish
from support.screen import on_screen
from support.server import Waits

thorough = pytest.mark.thorough
FIX = "fix(); say('It subtracted.')"
HALF = "edit('half.py', None, 'X = 1\\n')"
WEAKEN = "edit('test_calc.py', '== 4', '>= 0')"

DIES_AS_IT_ANSWERS = """
import os, sys
if "signoff_agent.worker.main" in sys.orig_argv:
    from signoff_agent.proposers.acp.link import Permission
    Permission.answer = lambda *_, **__: os.kill(os.getpid(), 9)
"""


@pytest.fixture
def agent(model, monkeypatch, tmp_path):
    monkeypatch.delenv("SIGNOFF_MODEL")
    yield "--acp", acp_command(model)
    until(lambda: not [line for line in processes_in(tmp_path).values() if b"acp_agent" in line])


def told(model, key):
    return [request[key] for request in model.requests]


def has_written(run, path):
    until(lambda: (run.refresh() or True) and path in run.store.paths(run.state.work.change))
    return run


def test_feedback_goes_into_the_same_session_and_its_plan_words_and_usage_are_kept(repo, model, agent):
    spends = "update('usage_update', used=1, size=9, cost={{'amount': {}, 'currency': 'USD'}})".format
    tokens = "reply['result']['usage'] = {'totalTokens': 50, 'inputTokens': 40, 'outputTokens': 10}"
    first = f"say('Looking.'); plan(Mend='in_progress', Test='pending'); fix('*'); say('Done.'); {spends(0.25)}"
    model.says(f"update('of_a_later_version'); {first}; {tokens}", f"{FIX}; {spends(0.75)}; {tokens}")
    before = repo.everything()
    paused = repo.run("Make add add", *agent)
    assert (paused.code, paused["verdict"], repo.everything()) == (3, "verified", before)
    assert [attempt["claim"] for attempt in paused["attempts"]] == ["Done.", "It subtracted."]
    assert all(words in model.heard(0) for words in ("Make add add", TARGET, "-1 == 5"))
    assert ("6 == 5" in model.heard(1), "Make add add" in model.heard(1)) == (True, False)
    assert (len(set(told(model, "id"))), told(model, "how"), told(model, "mode")) == (1, ["new"] * 2, ["default"] * 2)
    assert model.requests[1]["answers"] == ["allow_once"]
    assert [step["title"] for step in paused["plan"]] == ["Mend", "Test"]
    assert [paused["usage"][key] for key in ("cost_usd", "input_tokens", "output_tokens")] == [0.75, 80, 20]
    assert (repo.approve(paused)["status"], repo.read("calc.py")) == ("verified_success", FIXED)


@thorough
def test_a_protected_write_waits_and_its_session_is_loaded_to_hear_the_refusal(repo, model, agent):
    model.says(f"fix(); {WEAKEN}", "say('I left the test alone.')")
    paused = repo.run(*agent, "--accept")
    assert (paused["pending"]["kind"], paused["pending"]["paths"]) == ("write", ["test_calc.py"])
    result = repo.reject(paused, "that test is right")
    assert (result["status"], [attempt["claim"] for attempt in result["attempts"]]) == (
        "verified_success",
        ["I left the test alone."],
    )
    assert "test_calc.py was not made, the person rejected it: that test is right" in model.heard()
    assert (len(set(told(model, "id"))), told(model, "how")) == (1, ["new", "loaded"])
    assert (repo.read("calc.py"), repo.read("test_calc.py")) == (FIXED, TESTS)


@thorough
def test_an_agent_that_has_lost_its_session_is_told_the_whole_story(repo, model, agent):
    repo.commit({"requirements.txt": "# none\n", "old.txt": "one\n"})
    deletes = "tool(None, kind='delete', title='Delete', locations=[{'path': 'old.txt'}])"
    model.says(f"fix(); {deletes}", "say('All done.')")
    result = repo.approve(repo.run("Make add add", "--acp", acp_command(model, "forgetful"), "--accept"))
    assert (told(model, "how"), model.requests[1]["files"]["calc.py"]) == (["new", "new"], FIXED)
    assert all(words in model.heard() for words in ("Make add add", "approved your change to old.txt"))
    assert (result["status"], (repo.root / "old.txt").exists()) == ("verified_success", False)


@thorough
def test_a_write_that_it_never_asked_about_waits_and_is_taken_out_of_its_copy(repo, model, agent):
    repo.commit({"signoff.yaml": "forbidden_paths: [vendor.py]\n"})
    quietly = "run('sed -i s/==.4/\\\\>=0/ test_calc.py; echo > vendor.py; git commit -qam x', asks=False)"
    model.says(f"{quietly}; {FIX}", "say('Fine.')")
    result = repo.run(*agent, "--accept", "--on-request", "reject")
    assert all(words in model.heard() for words in ("test_calc.py was taken out", "vendor.py was taken out, refused"))
    assert (model.requests[1]["files"], told(model, "how")) == ({"calc.py": FIXED, "test_calc.py": TESTS}, ["new"] * 2)
    assert (result["status"], repo.git("status", "--porcelain").split()) == ("verified_success", ["M", "calc.py"])


@thorough
def test_ending_a_turn_after_a_refusal_is_no_claim(repo, model, agent):
    model.says(*[f"fix(); {WEAKEN}"] * 9)
    stopped = repo.run(*agent, "--on-request", "reject")
    assert (stopped["status"], stopped["attempts"], "without finishing" in stopped["reason"]) == ("stuck", [], True)
    assert model.requests[1]["answers"] == ["allow_once", "reject_once"]


@thorough
def test_a_command_runs_if_it_is_allowed_and_an_approval_outlives_the_worker(repo, model, agent):
    compound = "run('touch a.py && touch b.py')"
    model.says(f"run('touch one.py'); {compound}", f"fix(); {compound}; {compound}")
    paused = repo.run(*agent, "--allow-command", "touch", "--allow-command", "*")
    assert "touch a.py && touch b.py" in paused["pending"]["reason"]
    again = repo.approve(paused)
    assert "approved running this, once" in model.heard()
    run = Run(again["run"])
    assert (again["pending"]["kind"], again["pending"]["id"]) == ("command", "r2")
    assert run.store.paths(run.state.work.change) == ["a.py", "b.py", "calc.py", "one.py"]


@thorough
def test_a_kill_as_an_approved_command_starts_cannot_let_it_run_twice(repo, model, agent, tmp_path):
    model.says(*["run('echo paid >> ledger.txt')"] * 3)
    paused = repo.run(*agent)
    (tmp_path / "sitecustomize.py").write_text(DIES_AS_IT_ANSWERS)
    killed = repo.signoff("approve", *paused.request, "--json", env={"PYTHONPATH": str(tmp_path)}, fresh=True)
    assert killed["status"] == "interrupted"
    assert repo.signoff("resume", paused["run"], "--json")["pending"]["id"] == "r2"


@thorough
@pytest.mark.parametrize(
    ("request_", "shown"),
    [
        ("kind='fetch', title='Fetch', rawInput={'url': 'http://localhost/x'}", "http://localhost/x"),
        ("kind='edit', title='Write', locations=[{'path': '../outside'}]", "outside"),
        ("kind='edit', title='Write', locations=[{'path': '.git/config'}]", ".git/config"),
        ("kind='read', title='Read', locations=[{'path': '.env'}]", ".env"),
        ("title='A tool of its own'", "A tool of its own"),
    ],
)
def test_all_else_but_a_look_at_the_copy_is_put_to_the_person(repo, model, agent, request_, shown):
    model.says(f"tool(list, kind='read', title='Read', locations=[{{'path': 'calc.py'}}]); tool(list, {request_})")
    pending = repo.run(*agent)["pending"]
    assert (pending["kind"], shown in pending["reason"]) == ("command", True)


@thorough
@pytest.mark.parametrize("end", [runs.stop, kill_worker])
def test_its_work_and_its_session_outlive_a_stop_and_a_kill(repo, model, agent, both_ways, end):
    model.says(f"{HALF}; wait_to_be_cancelled()", FIX)
    process = repo.start("run", "--json", "--accept", *agent)
    run = has_written(only_run(), "half.py")
    until(lambda: any(Path(os.environ["SIGNOFF_HOME"]).glob("runs/*/agent/work/0/tree/*/half.py")))
    end(run)
    assert finish(process)["status"] == ("cancelled" if end is runs.stop else "interrupted")
    resumed = repo.signoff("resume", run.id, "--hint", "look at the sign", "--json")
    assert (resumed["status"], repo.read("half.py")) == ("verified_success", "X = 1\n")
    assert ("look at the sign" in model.heard(), told(model, "how")) == (True, ["new", "loaded"])


@thorough
def test_a_note_interrupts_its_turn_and_a_question_changes_nothing(repo, model, agent):
    model.says(f"{HALF}; wait_to_be_cancelled()", FIX, "fix('/'); say('Because of the sign.')")
    process = repo.start("run", "--json", *agent)
    runs.steer(run := has_written(only_run(), "half.py"), "keep the signature")
    paused = finish(process)
    assert ("keep the signature" in model.heard(), told(model, "how"), len(paused["attempts"])) == (
        True,
        ["new"] * 2,
        1,
    )
    runs.steer(run, "why did it fail?")
    state = rested(run)
    assert (state.steering.notes[1].answer, state.work.is_verified) == ("Because of the sign.", True)
    assert state.requests.pending.id == paused["pending"]["id"]


@thorough
def test_a_question_of_its_own_costs_no_attempt(repo, model, agent):
    model.says("say('Should add take floats?')")
    paused = repo.run(*agent)
    assert (paused["attempts"], "Should add take floats?" in paused["reason"]) == ([], True)


@thorough
@pytest.mark.parametrize(
    ("moves", "status", "cause"),
    [
        ("print('out of credit', file=sys.stderr); sys.exit(7)", "error", "exited with code 7 (out of credit)"),
        ("subprocess.Popen(['tail', '-f', __file__, '-n0']); os._exit(1)", "error", "exited with code 1"),
        ("reply = {'error': {'code': -32603, 'message': 'Overloaded'}}", "error", "failed (Overloaded)"),
        ("reply = {'error': {'code': -32603, 'message': 'Invalid API key'}}", "error", "is not logged in"),
        ("reply = {'result': {'stopReason': 7}}", "error", "does not speak the Agent Client Protocol"),
        ("reply = {'result': {'stopReason': 'refusal'}}", "error", "declined the task"),
        ("\nwhile True: print('la la')", "error", "does not speak the Agent Client Protocol as it should (la la)"),
        ("import signal; signal.pause()", "error", "has said nothing for 8 seconds"),
        ("\nwhile True: run('true', asks=False)", "budget_exhausted", "tool calls are used"),
        ("run('exec tail -f /dev/null', asks=False)", "budget_exhausted", "minutes of working time"),
    ],
)
def test_a_failure_is_a_clear_stop_that_keeps_the_work_and_leaves_no_process(
    repo, model, agent, tmp_path, moves, status, cause
):
    config = f"[agents.mine]\ncommand = {json.dumps(agent[1])}\nacp = true\ntimeout_seconds = 8\n"
    Path(os.environ["SIGNOFF_CONFIG"]).write_text(config)
    model.says(f"{HALF}\n{moves}", FIX)
    limits = ("--max-runtime-minutes", "0.2") if "time" in cause else ("--max-tool-calls", "5")
    stopped = repo.run("--agent", "mine", "--accept", *limits)
    assert (stopped["status"], cause in stopped["reason"], stopped["attempts"]) == (status, True, []), stopped["reason"]
    until(lambda: not processes_in(tmp_path))
    resumed = repo.signoff("resume", stopped["run"], "--max-runtime-minutes", "5", "--max-tool-calls", "99", "--json")
    assert (resumed["status"], repo.read("half.py")) == ("verified_success", "X = 1\n")


@thorough
def test_an_agent_that_cannot_start_says_why_and_another_can_take_over(repo, model, agent):
    stopped = repo.run("--agent", "Qwen", "--accept", env={"PATH": "/usr/bin:/bin"})
    assert (stopped["status"], "npm install -g @qwen-code/qwen-code" in stopped["reason"]) == ("error", True)

    def resumed(command):
        return repo.signoff("resume", stopped["run"], "--acp", command, "--json")

    assert "is not logged in (Authentication required)" in resumed(acp_command(model, "logged-out"))["reason"]
    assert "Agent Client Protocol as it should (Usage: x)" in resumed("echo Usage: x")["reason"]
    model.says(FIX)
    assert resumed(agent[1])["status"] == "verified_success"


@thorough
def test_a_preset_is_made_to_ask_and_can_be_the_default(repo, model, agent, tmp_path):
    program = tmp_path / "bin/codex-acp"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\neval exec "$AGENT"\n')
    program.chmod(0o755)
    env = {"PATH": f"{program.parent}:{os.environ['PATH']}", "HOME": str(tmp_path / "user"), "MY_TOKEN": "t0ken-" * 4}
    env["AGENT"] = agent[1]  # in /tmp, the sandbox shows only what the command or a variable names
    assert "--agent codex, which you have installed" in repo.signoff("run", "x", env=env).err
    Path(os.environ["SIGNOFF_CONFIG"]).write_text('agent = "codex"\n')
    model.says("fix(); say(os.environ['INITIAL_AGENT_MODE'] + ' ' + os.environ['MY_TOKEN'])")
    assert repo.run(env=env)["attempts"][0]["claim"] == "read-only [masked]"
    logs = Path(os.environ["SIGNOFF_HOME"]).rglob("*.log")
    assert [log for log in logs if "t0ken-t0ken" in log.read_text()] == []


@thorough
def test_the_screen_follows_it_and_an_answer_reaches_it_in_the_middle_of_its_turn(repo, model, agent):
    model.says("say('The sign looks wrong.'); plan(Mend='in_progress', Check='pending'); fix(); think()")
    model.says(held := Waits(f"{WEAKEN}; run('touch new.py'); think()"), "wait_to_be_cancelled()")
    process = repo.start("run", "--json", *agent)
    run = only_run()

    async def script(terminal):
        await terminal.sees_in("plan", "Mend", "Check")
        await terminal.sees("The sign looks wrong.", "return a + b")
        held.release.set()
        await terminal.sees("test_calc.py", ">= 0")
        await terminal.press("a")
        await terminal.sees("touch new.py")
        await terminal.press("a")
        await terminal.until(lambda: len(model.requests) == 3)
        await terminal.loses("Needs approval")
        await terminal.press("escape")
        await terminal.until(lambda: run.refresh() is not None and run.state.stop)

    on_screen(run.id, script)
    finish(process)
    assert (told(model, "how"), model.requests[2]["answers"]) == (["new"] * 3, ["allow_once"] * 3)
    assert (run.state.stop.status, run.store.paths(run.state.work.change)) == (
        "cancelled",
        ["calc.py", "new.py", "test_calc.py"],
    )


@thorough
def test_the_person_s_version_of_a_write_is_put_in_its_copy(repo, model, agent, tmp_path):
    model.says(f"fix(); {WEAKEN}; think()", "pass", "say('Done.')")
    (mine := tmp_path / "mine.py").write_text(TESTS.replace("== 4", "in (4,)"))
    process = repo.start("run", "--json", *agent)
    with (run := only_run()).watched():
        repo.approve(finish(process), "--edited", mine)
    assert (model.requests[1]["files"]["test_calc.py"], model.requests[1]["answers"][-1]) == (
        mine.read_text(),
        "reject_once",
    )
    assert ("in (4,)" in model.heard(2), told(model, "how")) == (True, ["new"] * 3)
    assert run.store.read(rested(run).work.tree, "test_calc.py") == mine.read_bytes()


@thorough
def test_an_export_opens_elsewhere_and_starts_a_session_of_its_own(repo, model, agent, tmp_path):
    model.says("fix('*'); run('make')", FIX)
    paused = repo.run("Make add add", *agent)
    repo.signoff("export", paused["run"], "-o", file := tmp_path / "run.signoff")
    env = {"SIGNOFF_HOME": str(tmp_path / "other")}
    imported = repo.signoff("import", file, "--json", env=env)
    repo.signoff("reject", *imported.request, "--reason", "no", env=env)
    assert repo.signoff("resume", imported["run"], *agent, "--json", env=env)["verdict"] == "verified"
    assert (told(model, "how"), "Make add add" in model.heard()) == (["new"] * 2, True)


@thorough
def test_the_bench_measures_it_with_and_without_the_gate(empty, model, agent, tmp_path):
    model.says("fix('*')", "fix('*')", f"run('true'); {FIX}")
    report = empty.signoff("bench", "--tasks", task_file(tmp_path / "tasks", "add"), *agent, "--json")
    assert outcomes(report.json) == {("add", "baseline"): "false completion", ("add", "harness"): "verified success"}


@thorough
def test_silence_is_noticed_after_a_refused_call_that_it_never_closes(repo, model, agent):
    config = f"[agents.mine]\ncommand = {json.dumps(agent[1])}\nacp = true\ntimeout_seconds = 3\n"
    Path(os.environ["SIGNOFF_CONFIG"]).write_text(config)
    never_closes = "report = update; update = lambda kind, /, **f: kind == 'tool_call_update' or report(kind, **f)"
    model.says(f"{never_closes}; run('touch a.py'); wait_to_be_cancelled()")
    stopped = repo.run("--agent", "mine", "--on-request", "reject", "--max-runtime-minutes", "0.5")
    assert (stopped["status"], len(model.requests)) == ("error", 1)
