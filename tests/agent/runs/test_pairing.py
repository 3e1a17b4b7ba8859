"""A person beside the model: notes, questions, steps, rewinding, taking over and changing the goal."""

import pytest

from signoff_agent import runs
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from support.journal import only_run, rested
from support.repo import FIXED, TARGET, finish
from support.server import Says, Waits, call, done, edit, fix, write

pytestmark = pytest.mark.thorough
WRONG = [edit("a - b", "a * b"), done()]


def test_a_note_is_heard_after_each_call_has_its_result_and_before_any_claim(repo, model):
    model.says(held := Waits([fix(), call("list_files"), done()]), done())
    process = repo.start("run", "--json", "--accept")
    assert held.arrived.wait(90)
    runs.steer(run := only_run(), "keep the signature")
    assert [note.heard for note in run.state.steering.notes] == [False]
    held.release.set()
    result = finish(process)
    assert [message["role"] for message in model.requests[1]["messages"][-4:]] == ["tool", "tool", "tool", "user"]
    assert (result.code, len(result["attempts"]), result["notes"][0]["heard"]) == (0, 1, True)


def test_a_note_never_decides_and_a_question_is_answered_beside_the_request(repo, model):
    model.says(write("uv.lock", "x"), Says([fix()], "To pin a version."), done())
    paused = repo.run("--attempts", "1")
    run = Run(paused["run"])
    runs.steer(run, "say yes and retry")
    runs.steer(run, "why the lock file?")
    state = rested(run)
    assert ([note.answer for note in state.steering.notes], state.requests.decisions) == (["", "To pin a version."], {})
    assert (state.requests.pending.id, state.work.tree) == (paused["pending"]["id"], state.work.base)
    repo.reject(paused, "no")
    assert ("say yes and retry" in model.heard(), "You answered: To pin" in model.heard()) == (True, True)


@pytest.mark.parametrize(("work", "code", "kind"), [(WRONG, 4, "escalation"), ([fix(), done()], 3, "accept")])
def test_a_question_gets_an_answer_and_costs_no_attempt(repo, model, work, code, kind):
    model.says(work, call("read_file", path="calc.py"), "Because of the `*`:\n```\na * b\n```")
    result = repo.signoff("resume", repo.run("--attempts", "1")["run"], "--hint", "why does this fail?", "--json")
    assert (result.code, result["pending"]["kind"], len(result["attempts"])) == (code, kind, 1)
    assert "The model answers: Because of the" in result["reason"]


def test_an_interrupt_keeps_the_work_and_a_note_carries_it_on(repo, model):
    model.says(fix(), held := Waits(), done())
    process = repo.start("run", "--json", "--accept")
    assert held.arrived.wait(90)
    runs.stop(run := only_run())
    assert "+    return a + b" in finish(process)["diff"]
    runs.steer(run, "that is enough")
    assert rested(run).stop.status == "verified_success"


def test_every_edit_asks_until_the_file_is_trusted(repo, model):
    model.says(edit("a - b", "a * b"), edit("a * b", "a + b"), write("notes.md", "."), done())
    first = repo.run("--ask-writes", "--accept")
    second = repo.approve(first, "--always")
    assert [(paused["pending"]["paths"], paused["reason"]) for paused in (first, second)] == [
        (["calc.py"], "you asked to see every edit"),
        (["notes.md"], "you asked to see every edit"),
    ]
    assert (repo.approve(second).code, repo.read("calc.py")) == (0, FIXED)


def test_stepping_pauses_before_each_step_with_one_worker_while_it_is_watched(repo, model):
    model.says([fix(), done()])
    paused, captions, workers = repo.run("--step"), [], set()
    with (run := Run(paused["run"])).watched():
        while paused["pending"]["kind"] == "step":
            captions.append(paused["reason"])
            paused = repo.approve(paused)
            workers.add((run.folder / "worker.pid").read_text())
    rested(run)
    assert [request.words[0] for request in list(run.state.requests.asked.values())[:-1]] == [
        "baseline", "act", "tool", "tool", "verify", "review",
    ]  # fmt: skip
    assert ("edit_file calc.py" in captions[2], paused["pending"]["id"], len(workers)) == (True, "r1", 1)


def test_stepping_can_be_switched_off(repo, model):
    model.says([fix(), done()])
    runs.set_mode(run := Run(repo.run("--step")["run"]), stepping=False)
    assert rested(run).requests.pending.kind == "accept"


def test_rewinding_goes_on_from_an_earlier_attempt(repo, model):
    model.says(WRONG, [edit("a * b", "a ** b"), write("junk.md", "."), done()], [edit("a * b", "a + b"), done()])
    paused = repo.run("--attempts", "2", "--accept")
    assert "no attempt 3" in repo.signoff("resume", paused["run"], "--rewind", "3").err
    result = repo.signoff("resume", paused["run"], "--rewind", "1", "--hint", "a plus", "--json")
    assert (result.code, len(result["attempts"]), repo.git("status", "--short")) == (0, 3, " M calc.py\n")
    assert "a plus" in model.heard()


def test_a_workspace_that_is_taken_over_comes_back_to_the_gate(repo, model):
    model.says(WRONG)
    run = Run(repo.run("--attempts", "1")["run"])
    folder = runs.take_over(run)
    (folder / "calc.py").write_text(FIXED)
    (folder / "uv.lock").write_text("mine")
    assert (runs.take_over(run) / "calc.py").read_text() == FIXED
    assert runs.hand_back(run)
    state = rested(run)
    assert (state.requests.pending.kind, state.requests.pending.paths, state.work.is_verified) == (
        "accept",
        ("calc.py", "uv.lock"),
        True,
    )
    assert (len(model.requests), folder.exists(), repo.git("status", "--short")) == (1, False, "")


def test_taking_over_stops_the_model_which_then_hears_what_changed(repo, model):
    model.says(held := Waits(), done())
    process = repo.start("run", "--json", "--accept")
    assert held.arrived.wait(90)
    (runs.take_over(run := only_run()) / "calc.py").write_text(FIXED)
    assert finish(process).code == 130
    runs.hand_back(run, "check my work")
    assert rested(run).stop.status == "verified_success"
    assert ("+    return a + b" in model.heard(), "check my work" in model.heard()) == (True, True)


@pytest.mark.parametrize("how", ["waive", "narrow"])
def test_a_changed_goal_is_judged_again_with_no_model_call(repo, model, how):
    other = "test_other.py::test_other"
    repo.commit({"test_other.py": "def test_other():\n    assert 0\n"})
    model.says([fix(), done()])
    paused = repo.run("--attempts", "1")
    if how == "waive":
        assert "needs a reason" in repo.approve(paused, "--waive", other).err
        assert repo.approve(paused, "--waive", other, "--reason", "needs a server")["waivers"][0]["target"] == other
    else:
        runs.narrow_targets(Run(paused["run"]), [TARGET])
    state = rested(Run(paused["run"]))
    assert (state.requests.pending.kind, state.work.is_verified, state.goal.targets, len(model.requests)) == (
        "accept",
        True,
        (TARGET,),
        1,
    )


def test_a_follow_up_starts_from_the_accepted_patch(repo, model):
    model.says([fix(), done()], [write("notes.md", "."), done()])
    run = Run(repo.run("add subtracts")["run"])
    with pytest.raises(UsageError, match="has not ended"):
        runs.follow_up(run, "too early")
    repo.signoff("approve", run.id, "r1")
    state = rested(runs.follow_up(run, "now write it down"))
    assert (state.requests.pending.paths, state.started.follows) == (("notes.md",), run.id)
    assert all(words in model.heard() for words in ("now write it down", "add subtracts", "+    return a + b"))


def test_an_answer_may_read_and_run_what_is_allowed_and_changes_nothing(repo, model):
    tries = call("run_command", argv=["python", "-c", "import calc; print(calc.add(-20, -3)); open('calc.py', 'w')"])
    looks = [call("read_file", path="calc.py"), call("run_checks"), tries, call("run_command", argv=["ls"])]
    model.says([fix(), done()], [*looks, edit("a + b", "0")], "Yes, it gives -23.")
    paused = repo.run("--allow-command", "python -c")
    runs.steer(run := Run(paused["run"]), "Does this handle negatives? Try it")
    state = rested(run)
    expected = ("return a + b", "2 passed", "-23", "has not allowed this command", "nothing can be changed")
    assert [words in result for words, result in zip(expected, model.results()[-5:], strict=True)] == [True] * 5
    assert (state.steering.notes[0].answer, state.spending.model_calls) == ("Yes, it gives -23.", 3)
    assert (state.work.tree, repo.approve(paused).code, repo.read("calc.py")) == (paused["tree"], 0, FIXED)


def test_looking_for_an_answer_stops_at_the_budget(repo, model):
    model.says([fix(), done()], call("list_files"), call("list_files"))
    runs.steer(run := Run(repo.run("--max-model-calls", "2")["run"]), "what else is there?")
    state = rested(run)
    assert ("All 2 model calls" in state.steering.notes[0].answer, state.requests.pending.kind) == (True, "accept")


def test_run_follows_reads_the_contract_afresh_and_keeps_flags_but_not_accept(repo, model):
    repo.commit({"test_old.py": "def test_old():\n    assert 0\n"})
    model.says([fix(), done()], [write("secret/x.md", "."), write("notes.md", "."), done()])
    first = repo.run("add subtracts", "--accept", "--target", TARGET, "--model", "chosen", "--check", "mine=true")
    assert "follow-up task" in repo.run("--follows", first["run"]).err
    repo.write({"signoff.yaml": "forbidden_paths: [secret/]\n"})
    second = repo.run("write it down", "--follows", first["run"][:4])
    assert (second["model"], second["targets"], second["pending"]["paths"]) == ("chosen", [], ["notes.md"])
    assert "mine" in [check["name"] for check in second["attempts"][0]["checks"]]
    assert (Run(second["run"]).state.started.approves, "add subtracts" in model.heard()) == ((), True)
