"""A destructive or protected write waits for a person, and their decision takes effect once."""

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver

from signoff_agent.approval.decide import answer, decide
from support.journal import kill_worker, only_run
from support.repo import BUGGY, FIXED, finish
from support.server import Waits, call, done, edit, fix, write

CI = ".github/ci.yml"


@pytest.mark.thorough
def test_a_grant_for_one_file_survives_resuming_and_covers_nothing_else(repo, model):
    reads = [call("read_file", path="calc.py", end=n) for n in range(1, 11)]
    edits = [write(f"notes/{n}.txt", "note") for n in range(5)]
    model.says(reads, edits, write(CI, "a: 1\n"), edit("1", "2", CI), call("ask_human", question="Go on?"))
    paused = repo.run()
    assert (paused.code, paused["pending"]["kind"], paused["pending"]["paths"]) == (3, "write", [CI])
    assert "+a: 1" in paused["pending"]["diff"]
    assert repo.approve(paused, "--always").code == 4
    model.says([edit("2", "3", CI), write(".github/other.yml", "")], [fix(), done()])
    other = repo.signoff("resume", paused["run"], "--json")
    assert other["pending"]["paths"] == [".github/other.yml"]
    assert repo.approve(repo.reject(other, "no")).code == 0
    assert repo.read(CI) == "a: 3\n"


@pytest.mark.thorough
def test_one_reply_with_an_edit_and_two_protected_writes(repo, model):
    calls = [fix(), write("migrations/a.sql", "A"), write("migrations/b.sql", "B"), call("list_files")]
    model.says(calls, done())
    second = repo.approve(repo.run("--accept"))
    assert repo.reject(second, "not that table").code == 0
    assert (repo.read("calc.py"), repo.read("migrations/a.sql")) == (FIXED, "A")
    assert not (repo.root / "migrations/b.sql").exists()
    results = model.requests[1]["messages"][3:]
    assert [message.get("tool_call_id") for message in results] == [item["id"] for item in calls]
    assert "not that table" in results[2]["content"]


def test_the_pause_is_a_langgraph_interrupt_and_a_decision_survives_kill_9(repo, model):
    held = Waits()
    model.says([fix(), write(CI, "a: 1\n")], held, done())
    paused, run = repo.run("--accept"), only_run()
    with SqliteSaver.from_conn_string(str(run.folder / "checkpoint.sqlite")) as saver:
        writes = saver.get_tuple({"configurable": {"thread_id": f"{run.id}/5"}}).pending_writes
    assert [value[0].value for _, channel, value in writes if channel == "__interrupt__"] == [
        {"request": "r1", "kind": "write"}
    ]
    again = repo.signoff("resume", run.id, "--json")
    assert (again["pending"], len(model.requests)) == (paused["pending"], 1)
    approving = repo.start("approve", *paused.request, fresh=True)
    assert held.arrived.wait(60)
    kill_worker(run)
    finish(approving)
    repeated = repo.approve(paused)
    assert repeated.code == 2
    assert "already approved" in repeated.err
    result = repo.signoff("resume", run.id, "--json")
    assert (result.code, len(result["waivers"]), len(model.results())) == (0, 1, 2)


def test_a_decision_recorded_just_before_a_crash_takes_effect_on_resume(repo, model):
    model.says([fix(), done()])
    repo.run()
    run = only_run()
    decide(run, answer(run.state.requests.pending, "approve"))
    assert repo.signoff("resume", run.id).code == 0
    assert repo.read("calc.py") == FIXED


def test_of_two_answers_at_once_one_wins(repo, model):
    model.says([fix(), done()])
    paused = repo.run()
    racers = [repo.start("approve", *paused.request), repo.start("reject", *paused.request, "--reason", "no")]
    yes, no = map(finish, racers)
    assert (yes.code, no.code, repo.read("calc.py")) in [(0, 2, FIXED), (2, 8, BUGGY)]
    assert "already" in yes.err + no.err


def test_a_rejected_write_that_is_repeated_asks_nobody_and_ends_stuck(repo, model):
    model.says(*[call("delete_file", path="calc.py") for _ in range(9)])
    paused = repo.run()
    assert "destructive (deletes the file)" in paused["pending"]["reason"]
    result = repo.reject(paused, "we need it")
    assert (result["status"], len(result["decisions"])) == ("stuck", 1)
    assert all("we need it" in text for text in model.results())


@pytest.mark.thorough
def test_an_edit_is_what_gets_written_and_undoing_it_asks(repo, model):
    repo.commit({"signoff.yaml": "protected_paths: [net.py]\n"}).write({"../mine": "timeout = 30\n"})
    model.says(write("net.py", "timeout = 5\n"), edit("30", "5", "net.py"), [fix(), done()])
    undoing = repo.approve(repo.run("--accept"), "--edited", "../mine")
    assert "-timeout = 5\n+timeout = 30" in model.heard()
    assert "undoes an edit of yours" in undoing["pending"]["reason"]
    assert repo.reject(undoing, "30 it is").code == 0
    assert repo.read("net.py") == "timeout = 30\n"


def test_an_edit_at_acceptance_is_verified_again(repo, model):
    model.says([fix(), done()])
    paused = repo.run()
    assert repo.write({"../bad": "not a patch"}).approve(paused, "--edited", "../bad").code == 2
    repo.write(
        {"../wrong": paused["diff"].replace("a + b", "a * b"), "../right": paused["diff"].replace("a + b", "b + a")}
    )
    wrong = repo.approve(paused, "--edited", "../wrong")
    assert (wrong.code, wrong["verdict"], repo.read("calc.py")) == (3, "failed", BUGGY)
    assert repo.approve(wrong, "--edited", "../right")["status"] == "verified_success"
    assert ("b + a" in repo.read("calc.py"), len(model.requests)) == (True, 1)


@pytest.mark.thorough
def test_a_verified_patch_can_be_sent_back(repo, model):
    model.says([fix(), done()], [edit("a + b", "b + a"), done()])
    paused = repo.run("--attempts", "1")
    again = repo.signoff("resume", paused["run"], "--hint", "put b first", "--json")
    assert "b + a" in again["pending"]["diff"]
    assert repo.approve(paused).code == 2


def test_policy_sees_the_resolved_path_and_nothing_outside_is_touched(repo, model, tmp_path):
    repo.write({"../elsewhere/file": "private"})
    (repo.root / "out").symlink_to(tmp_path / "elsewhere")
    (repo.root / "harmless").symlink_to(".github")
    repo.commit({".env": "TOKEN=private\n", ".gitignore": "local/\n"})
    protected = ["a/../.github/x.yml", ".GitHub/x.yml", f"{repo.root}/.github/x.yml", "harmless/x.yml"]
    outside = [str(tmp_path / "elsewhere/file"), "../elsewhere/file", "out/file", ".git/config", "a/../.GIT/hooks/x"]
    model.says([write(path, f"{n}") for n, path in enumerate([*protected, *outside, "local/x"])])
    model.says([*(call("read_file", path=path) for path in [*outside, ".env"]), call("search", pattern="private")])
    model.says([fix(), done()])
    result = repo.run("--accept", "--on-request", "reject")
    assert [refusal["what"] for refusal in result["refusals"]] == [
        f"write {path}/x.yml" for path in (".github", ".GitHub", ".github", ".github")
    ]
    assert all(text.startswith("Error:") for text in model.results()[4:-1])
    assert "private" not in "".join(model.results())
    assert (result.code, repo.git("status", "--short"), repo.read("../elsewhere/file")) == (
        0,
        " M calc.py\n",
        "private",
    )


def test_a_forbidden_write_or_broken_rule_is_refused_and_stays_on_record(repo, model):
    repo.commit({"signoff.yaml": "forbidden_paths: [prod/**]\nrules: [{name: quiet, forbid: 'print\\('}]\n"})
    model.says([write("prod/x", ""), edit("return a - b", "print(a)\n    return a + b")], [fix(), done()])
    result = repo.run("--accept")
    assert (result.code, [refusal["what"] for refusal in result["refusals"]]) == (0, ["write prod/x", "write calc.py"])
    assert "calc.py:2: quiet" in model.results()[1]


@pytest.mark.thorough
def test_a_granted_prefix_covers_only_its_own_commands(repo, model):
    repo.commit({"manage.py": "import sys\n\nprint('ran', *sys.argv[1:])\n"})
    commands = [["test", "a"], ["test", "b; echo shell"], ["flush"]]
    model.says([call("run_command", argv=["python", "manage.py", *words]) for words in commands], [fix(), done()])
    flush = repo.approve(repo.run("--accept"), "--prefix", "python manage.py test")
    assert (flush["pending"]["kind"], flush["pending"]["argv"][-1]) == ("command", "flush")
    assert repo.reject(flush, "keep the data").code == 0
    assert ["ran test a" in model.results()[0], "ran test b; echo shell" in model.results()[1]] == [True, True]
    assert "ran flush" not in model.heard()


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.thorough
def test_what_a_command_changes_passes_policy_as_one_write(repo, model, approved):
    model.says(call("run_command", argv=["sh", "-c", "echo 1 > notes.txt; echo 1 > uv.lock"]), [fix(), done()])
    paused = repo.run("--accept", "--allow-command", "sh -c")
    assert (paused["pending"]["kind"], paused["pending"]["paths"]) == ("write", ["notes.txt", "uv.lock"])
    assert (repo.approve(paused) if approved else repo.reject(paused, "no")).code == 0
    assert [(repo.root / name).exists() for name in ("notes.txt", "uv.lock")] == [approved] * 2


@pytest.mark.thorough
def test_a_contracts_grants_are_confirmed_once_and_its_setup_asks(repo, model):
    repo.commit({"signoff.yaml": "grants: [env:COLOUR]\nsetup: echo building\n"})
    model.says([fix(), write("requirements.txt", "six\n"), done()])
    grant = repo.run("--accept")
    assert (grant["pending"]["kind"], model.requests) == ("grant", [])
    setup = repo.approve(repo.approve(grant))
    assert setup["pending"]["argv"] == ["echo", "building"]
    assert repo.reject(setup, "not now").code == 0
    model.says(call("ask_human", question="Anything else?"))
    assert repo.run()["pending"]["kind"] == "escalation"


def test_a_decision_that_cannot_take_effect_stops_and_is_kept(repo, model, tmp_path):
    paused = repo.commit({"signoff.yaml": "grants: [network]\n"}).run()
    home, repo.root = repo.root, repo.root.rename(tmp_path / "moved")
    assert "is gone" in repo.approve(paused)["reason"]
    repo.root = repo.root.rename(home)
    model.says(call("ask_human", question="?"))
    assert repo.signoff("resume", paused["run"]).code == 4
