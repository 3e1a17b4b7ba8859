"""`run --queue` and `signoff worker`."""

import signal

import pytest

from support.journal import until
from support.repo import FIXED, finish
from support.server import Waits, call, done, edit, fix

pytestmark = pytest.mark.thorough
NO_MODEL = {"SIGNOFF_MODEL": None}


def queued(repo, *words):
    result = repo.signoff(*words, "--queue", env=NO_MODEL)
    assert result.code == 0, result.err
    return result.out.strip()


def works_once(member, *flags):
    """The installed command, as a worker has threads and so cannot be forked."""
    return member.signoff("worker", "--once", *flags, fresh=True)


def test_a_queued_run_its_retry_and_an_answer_are_done_by_a_worker_with_its_own_model(team, repo, model):
    repo.write({"notes.txt": "not committed\n"})
    run, robot, first = queued(repo, "run", "Make add add"), team.member("robot"), team.member("first")
    assert repo.signoff("show", run, "--json")["status"] == "queued"
    assert repo.signoff("resume", run).code == 2
    before = robot.everything()
    model.says([call("read_file", path="notes.txt"), edit("a - b", "a * b"), done()])
    assert f"run {run}: needs review" in works_once(robot, "--attempts", "1", "--model", "its-own").out
    assert (model.requests[0]["model"], "Make add add" in model.heard()) == ("its-own", True)
    queued(first, "resume", run, "--hint", "it should add")
    model.says([edit("a * b", "a + b"), call("run_command", argv=["cat", "notes.txt"])], done())
    works_once(robot, "--attempts", "1")
    queued(first, "approve", run, "r2")
    works_once(team.member("robot"), "--jobs", "2")
    assert ("it should add" in model.heard(), "not committed" in model.results()[-1]) == (True, True)
    result = repo.signoff("approve", run, "r3", "--json", env=NO_MODEL)
    assert (result["status"], repo.read("calc.py"), robot.everything()) == ("verified_success", FIXED, before)
    assert [decision["who"] for decision in result["decisions"]] == ["first", "first", "ci"]
    assert team.sql("SELECT count(*) FROM signoff.pgqueuer") == [(0,)]


def test_a_dead_worker_s_run_is_taken_over_and_what_it_left_running_cannot_write(team, repo, model):
    run, lost, robot = queued(repo, "run"), team.member("robot"), team.member("robot")
    model.says(held := Waits([edit("a - b", "a * b"), done()]), [fix(), done()])
    dying = lost.start("worker", "--attempts", "1", fresh=True)
    assert held.arrived.wait(120)
    dying.send_signal(signal.SIGKILL)
    finish(dying)
    successor = robot.start("worker", "--lease-seconds", "2", fresh=True)
    try:
        with team.server.down():
            pass
        until(lambda: team.row(run, "status") == "awaiting_approval", 180)
    finally:
        successor.send_signal(signal.SIGKILL)
        held.release.set()
    until(lambda: ("robot", "refused") in team.trail(run))
    assert [event for _, event in team.trail(run)] == ["queued", "started", "taken over", "waiting", "refused"]
    assert (team.row(run, "verdict"), lost.signoff("show", run, "--json")["verdict"]) == ("verified", "verified")


def test_a_worker_leaves_other_repositories_alone_and_a_bad_run_does_not_stop_it(team, repo, model):
    broken, stranger, robot = queued(repo, "run"), team.member("robot"), team.member("robot")
    team.sql("UPDATE signoff.exports SET content = 'nonsense'")
    stranger.git("remote", "set-url", "origin", "git@example.invalid:other/thing.git")
    assert (works_once(stranger).code, team.row(broken, "status")) == (0, "queued")
    assert (works_once(robot).code, team.row(broken, "status")) == (0, "error")
    assert "cannot be used" in team.row(broken, "reason")


def test_nothing_is_queued_or_kept_when_it_cannot_be_done(team, repo):
    assert "--accept does not go with --queue" in repo.signoff("run", "--queue", "--accept").err
    assert "No team is set" in repo.signoff("run", "--share", env={"SIGNOFF_TEAM": None}).err
    with team.server.down():
        assert repo.signoff("run", "--queue").code == 1
    assert repo.signoff("list", "--json").out == ""
