"""Several proposals on one baseline and budget, of which the person is offered the best."""

import json
import signal

import pytest

from signoff_agent import runs
from signoff_agent.storage.run import Run
from support.agent import FIX, WRONG_FIX, acp_command
from support.journal import kill_worker, only_run, until
from support.repo import BUGGY, FIXED, TARGET, Repo, finish
from support.server import Fails, Waits, call, done, edit, fix, write

LONGER = "printf 'def add(a, b):\\n    total = a + b\\n    return total\\n' > calc.py; echo Added."
ABSOLUTE = "sed -i 's/a . b/abs(a) + b/' calc.py; echo Added."


def commands(*scripts):
    return [word for script in scripts for word in ("--agent-command", script)]


def by_model(model, **scripts):
    """Each model has a script of its own, so the order of the requests does not matter."""

    def reply(request):
        turn = scripts[request["model"]].pop(0)
        if isinstance(turn, Waits):
            turn.arrived.set()
            assert turn.release.wait(60)
            return turn.then
        return turn

    model.says(*[reply] * sum(map(len, scripts.values())))
    return [word for name in scripts for word in ("--model", name)]


def verdicts(run):
    return [(one["verdict"], one["chosen"]) for one in run["candidates"]]


def test_the_best_is_offered_in_one_request_and_another_can_be_picked(repo):
    before = repo.everything()
    paused = repo.run(*commands(WRONG_FIX, LONGER, FIX, "exit 3"), "--attempts", "1")
    assert (paused.code, paused["pending"]["id"], paused["pending"]["kind"]) == (3, "r1", "accept")
    assert verdicts(paused) == [("failed", False), ("verified", False), ("verified", True), (None, False)]
    assert "exited with code 3" in paused["candidates"][3]["reason"]
    assert (paused["disagreements"], paused["usage"]["model_calls"]) == ([], 4)
    assert repo.everything() == before
    assert len(repo.signoff("list", "--json").out.splitlines()) == 1
    measured = [check for check in Run(paused["run"]).state.work.checks if check.started.purpose == "baseline"]
    assert len(measured) == len({check.started.name for check in measured})

    for flags, why in [
        (["--pick", "3"], "is the one on offer"),
        (["--pick", "4"], "ended with nothing to offer"),
        (["--pick", "5"], "There is no candidate 5"),
        (["--pick", "2", "--as-test", "1"], "There is no disagreement 1"),
        (["--as-test", "1"], "Add --pick"),
    ]:
        refused = repo.approve(paused, *flags)
        assert refused.code == 2 and why in refused.err

    failing = repo.approve(paused, "--pick", "1")
    assert (failing["pending"]["kind"], failing["verdict"]) == ("escalation", "failed")
    assert repo.approve(failing).code == 2
    longer = repo.approve(failing, "--pick", "2")
    assert repo.everything() == before
    assert repo.approve(longer)["status"] == "verified_success"
    assert "total = a + b" in repo.read("calc.py")


@pytest.mark.thorough
def test_they_work_at_the_same_time_and_each_keeps_its_own_conversation(repo, model):
    first, second = Waits(edit("a - b", "a * b")), Waits(fix())
    flags = by_model(model, one=[first, done("Multiplied.")], two=[second, done("Added."), done("As before.")])
    process = repo.start("run", "--json", "--attempts", "1", *flags)
    assert first.arrived.wait(60) and second.arrived.wait(60)
    first.release.set()
    second.release.set()
    paused = finish(process)
    assert verdicts(paused) == [("failed", False), ("verified", True)]
    assert [one["usage"]["model_calls"] for one in paused["candidates"]] == [2, 2]

    repo.signoff("resume", paused["run"], "--hint", "Look again.", "--json")
    assert model.requests[-1]["model"] == "two"
    said = json.dumps(model.requests[-1]["messages"])
    assert "Added." in said and "Look again." in said and "Multiplied." not in said
    _, of_one, of_two = repo.signoff("show", paused["run"], "--transcript").out.split("══ candidate ")
    assert "Multiplied." in of_one and "As before." in of_two


def test_one_after_another_each_starts_from_the_base_with_its_share_of_the_budget(repo, model, tmp_path):
    profile = f'[profiles.own]\nbase_url = "{model.url}"\nparallel = false\nextra_body = {{seed = 7}}\n'
    (tmp_path / "config.toml").write_text(profile)
    model.says(edit("a - b", "a * b"), call("search", pattern="add"), Fails(401, "no"), fix(), done())
    ended = repo.run("--model", "own", "--candidates", "3", "--max-model-calls", "6", "--accept")
    assert (ended["status"], repo.read("calc.py")) == ("verified_success", FIXED)
    assert verdicts(ended) == [(None, False), (None, False), ("verified", True)]
    assert "its share of --max-model-calls 6" in ended["candidates"][0]["reason"]
    assert [request["seed"] for request in model.requests] == [7, 7, 1007, 2007, 2007]
    assert model.requests[3]["messages"] == model.requests[0]["messages"]


@pytest.mark.thorough
def test_a_later_candidates_request_reaches_the_person_and_the_run_survives_export(repo, model, tmp_path):
    flags = by_model(
        model, one=[write("Dockerfile", "FROM a\n"), done()], two=[write("Dockerfile", "FROM b\n"), fix(), done()]
    )
    first = repo.run("--attempts", "1", *flags)
    assert (first["pending"]["id"], "FROM a" in first["pending"]["diff"]) == ("r1", True)
    second = repo.approve(first)
    assert (second["pending"]["id"], "FROM b" in second["pending"]["diff"]) == ("r2", True)
    paused = repo.reject(second, "Leave it.")
    assert verdicts(paused) == [("failed", False), ("verified", True)]
    assert paused["waivers"] == []

    assert repo.signoff("export", paused["run"], "-o", tmp_path / "run.signoff").code == 0
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone, elsewhere = Repo(tmp_path / "clone"), {"SIGNOFF_HOME": str(tmp_path / "other")}
    assert clone.signoff("import", tmp_path / "run.signoff", "--json", env=elsewhere)["candidates"]
    picked = clone.signoff("approve", *paused.request, "--pick", "1", "--json", env=elsewhere)
    assert verdicts(picked) == [("failed", True), ("verified", False)]
    assert [waiver["path"] for waiver in picked["waivers"]] == ["Dockerfile"]
    assert clone.signoff("list", "--json", env=elsewhere)["judged_elsewhere"]


@pytest.mark.thorough
def test_a_disagreement_is_shown_and_the_right_result_becomes_a_test(repo, sandbox):
    paused = repo.run(*commands(ABSOLUTE, FIX))
    assert [one["verdict"] for one in paused["candidates"]] == ["verified", "verified"]
    found = paused["disagreements"][0]
    results = {result["candidate"]: result["result"] for result in found["results"]}
    assert (found["function"], results[2]) == ("add", str(eval(found["input"], {"add": lambda a, b: a + b})))
    assert results[1] != results[2]

    tested = repo.approve(paused, "--pick", "2", "--as-test", "1")
    assert (tested["pending"]["kind"], tested["verdict"], repo.read("calc.py")) == ("accept", "verified", BUGGY)
    assert repo.approve(tested)["status"] == "verified_success"
    assert (repo.read("calc.py"), f"{found['input']} == {results[2]}" in repo.read("test_calc.py")) == (FIXED, True)


@pytest.mark.thorough
def test_fewer_gaps_outrank_a_smaller_patch(repo, with_gaps):
    needless = f"{FIX}; echo 'LIMIT = 3' > extra.py"
    paused = repo.run(*commands(needless, LONGER))
    assert [(bool(one["gaps"]), one["chosen"]) for one in paused["candidates"]] == [(True, False), (False, True)]
    first, second = (one["added"] + one["removed"] for one in paused["candidates"])
    assert first <= second


@pytest.mark.thorough
def test_a_candidate_is_judged_again_if_the_goal_has_changed_since(repo):
    paused = repo.run(*commands(FIX, LONGER))
    as_refactoring = repo.approve(paused, "--kind", "refactor")
    assert as_refactoring["verdict"] != "verified"
    assert verdicts(as_refactoring)[1] == (None, False)
    assert repo.approve(as_refactoring, "--pick", "2")["verdict"] != "verified"


@pytest.mark.thorough
def test_a_goal_that_changes_during_the_baseline_holds_for_those_that_work_ahead(repo, tmp_path):
    """A later check holds the rest of the baseline up until the goal has changed."""
    (signals := tmp_path / "signals").mkdir()
    slow = f"slow=sh -c 'until [ -e {signals}/go ]; do sleep 0.05; done'"
    checks = ["--check", slow, "--grant", f"read:{signals}"]
    process = repo.start("run", "--json", "--attempts", "1", "--target", TARGET, *checks, *commands("true", FIX))
    run = only_run()
    until(lambda: (run.refresh() or True) and run.state.goal.baseline)
    runs.change_kind(run, "refactor")
    (signals / "go").touch()
    finish(process)
    run.refresh()
    assert run.state.candidates.all[1].work.judgement.kind == "refactor"


@pytest.mark.thorough
def test_a_note_is_heard_and_a_question_answered_by_the_best_although_it_worked_ahead(repo, model):
    held = Waits(Fails(401, "no"))
    flags = by_model(model, one=[held], two=[fix(), done("Added."), done("Nothing."), done("It is as you wish.")])
    process = repo.start("run", "--json", "--accept", *flags)
    assert held.arrived.wait(60)
    runs.steer(only_run(), "Keep it short.")
    runs.steer(only_run(), "What is left?")
    held.release.set()
    ended = finish(process)
    assert [note["heard"] for note in ended["notes"]] == [True, True]
    heard = json.dumps(model.requests[-1]["messages"])
    assert "Keep it short." in heard and "What is left?" in heard


@pytest.mark.thorough
def test_a_new_mode_holds_for_those_that_work_ahead(repo, model):
    first, second = Waits(Fails(401, "no")), Waits(fix())
    process = repo.start("run", "--json", *by_model(model, one=[first], two=[second, done()]))
    assert first.arrived.wait(60) and second.arrived.wait(60)
    runs.set_mode(only_run(), asks_writes=True)
    first.release.set()
    second.release.set()
    paused = finish(process)
    assert (paused["pending"]["kind"], paused["pending"]["paths"]) == ("write", ["calc.py"])
    assert repo.approve(paused)["verdict"] == "verified"


@pytest.mark.thorough
@pytest.mark.parametrize("how", ["kill", "interrupt"])
def test_a_stopped_run_loses_no_candidates_work(repo, model, how):
    held, other = Waits(fix()), Waits(done("Added."))
    flags = by_model(model, one=[held, edit("a - b", "a * b"), done()], two=[fix(), other, done("Added.")])
    process = repo.start("run", "--json", "--attempts", "1", *flags)
    assert held.arrived.wait(60) and other.arrived.wait(60)
    if how == "kill":
        kill_worker(only_run())
    else:
        process.send_signal(signal.SIGINT)
    finish(process)
    paused = repo.signoff("resume", only_run().id, "--json")
    held.release.set()
    other.release.set()
    assert verdicts(paused) == [("failed", False), ("verified", True)]
    assert (paused["usage"]["model_calls"], len(model.requests)) == (4, 6)


@pytest.mark.thorough
def test_an_agent_that_asks_while_it_works_ahead_goes_on_in_its_own_session(repo, model):
    model.says("run('true')", "fix(); say('Added.')", "say('As before.')")
    asking = repo.run("--agent-command", WRONG_FIX, "--acp", acp_command(model), "--attempts", "1")
    assert asking["pending"]["argv"] == ["true"]
    paused = repo.approve(asking)
    assert verdicts(paused) == [("failed", False), ("verified", True)]
    repo.signoff("resume", paused["run"], "--hint", "Look again.", "--json")
    assert len({request["id"] for request in model.requests}) == 1
    assert model.requests[-1]["files"]["calc.py"] == FIXED


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (["--candidates", "9"], "at most 8"),
        (["--candidates", "1", "--model", "a", "--model", "b"], "2 models and agents are named"),
        (["--candidates", "3", "--max-model-calls", "2"], "share one budget"),
        (["--candidates", "2", "--kind", "question", "Why?"], "Answers are not judged"),
    ],
)
def test_bad_flags_are_refused(repo, model, flags, why):
    refused = repo.run(*flags)
    assert refused.code == 2 and why in refused.err
