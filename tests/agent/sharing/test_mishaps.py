"""Shared runs whose way is not straight: none may get stuck, be decided twice, or show what is no longer so."""

import asyncio
import os
import signal

import pytest

from signoff_agent.storage.folder import has_worker
from support.agent import acp_command
from support.handoff import escalated
from support.journal import until
from support.repo import BUGGY, FIXED, finish
from support.screen import on_screen
from support.server import Waits, done, edit, fix

pytestmark = pytest.mark.thorough


def waiting(repo, model, *flags):
    model.says([fix(), done()])
    return repo.run("--share", *flags)


def test_a_request_is_open_again_when_no_worker_can_take_its_answer(team, repo, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-test-0123456789abcdefghijklmn")
    run, first = escalated(repo, model, "--share")["run"], team.member("first")
    assert first.signoff("resume", run, "--hint", f"use {key}", "--queue").code == 0
    assert key not in team.row(run, "orders")["why"]
    job = team.row(run, "job")
    team.sql("SELECT signoff.claim(%s, %s, 'worker')", run, job, role="robot")
    team.sql("DELETE FROM signoff.pgqueuer", role="second")  # as a worker does that has lost the run
    assert team.sql("SELECT id FROM signoff.pgqueuer") == [(job,)]
    team.sql("SELECT signoff.give_up(%s, 'worker', 'It lacks the commit.')", run, role="robot")
    assert "It lacks the commit." in first.signoff("show", run).out
    assert first.signoff("reject", run, "r1", "--reason", "no").code == 8
    assert team.row(run, "status") == "rejected"


def test_a_run_that_the_team_would_refuse_does_not_start(team, repo, model):
    team.sql("DELETE FROM signoff.permissions WHERE (environment, action) = ('staging', 'accept')")
    refused = repo.signoff("run", "--share", "--accept", "--env", "staging")
    assert (refused.code, "ci (admin) lacks the permission `accept`" in refused.err) == (2, True)
    assert (repo.signoff("list", "--json").out, model.requests) == ("", [])
    accepted = waiting(repo, model, "--accept")
    assert (repo.signoff("undo", accepted["run"]).code, repo.read("calc.py")) == (0, BUGGY)
    assert team.row(accepted["run"], "reason").startswith("Undone")


def test_a_request_is_not_answered_again_after_its_run_was_removed(team, repo, model):
    paused, first = waiting(repo, model), team.member("first")
    first.signoff("reject", *paused.request, "--reason", "no")
    team.sql("SELECT signoff.remove_old(0)")
    assert ("ended elsewhere" in repo.approve(paused).err, repo.read("calc.py")) == (True, BUGGY)
    assert repo.signoff("reject", *paused.request, "--reason", "stale").code == 8


def test_an_open_screen_answers_a_question_and_hears_of_another_machine_s_answer(team, repo, model, monkeypatch):
    paused, first, origin = waiting(repo, model), team.member("first"), os.environ["SIGNOFF_HOME"]
    first.signoff("show", paused["run"])
    monkeypatch.setenv("SIGNOFF_HOME", str(first.home))
    monkeypatch.setenv("SIGNOFF_TEAM", first.address)
    model.says("Because it subtracted.")

    async def story(terminal):
        await terminal.sees("Needs approval")
        await terminal.types("Why was it wrong?")
        await terminal.sees("Because it subtracted.")  # its worker now waits for this screen
        env = {"SIGNOFF_HOME": origin, "SIGNOFF_TEAM": team.address("ci")}
        await asyncio.to_thread(repo.signoff, "reject", *paused.request, "--reason", "not like this", env=env)
        await terminal.sees("not like this")
        await terminal.loses("Needs approval")

    on_screen(paused["run"], story)


def test_a_worker_that_is_told_to_end_stops_its_run_and_the_next_goes_on(team, repo, model):
    run, robot = repo.signoff("run", "--queue").out.strip(), team.member("robot")
    model.says([edit("a - b", "a * b")], held := Waits([done()]), [edit("a * b", "a + b"), done()])
    ending = robot.start("worker", fresh=True)
    try:
        assert held.arrived.wait(120)
        ending.send_signal(signal.SIGTERM)
        assert "left to the next worker" in finish(ending).out
        until(lambda: not has_worker(robot.home / "runs" / run))
    finally:
        ending.kill()
        held.release.set()
    assert (robot.signoff("show", run, "--json")["status"], team.row(run, "status")) == ("queued", "running")
    robot.signoff("worker", "--once", "--lease-seconds", "0.1", fresh=True)
    assert (team.row(run, "status"), team.row(run, "verdict")) == ("awaiting_approval", "verified")


def test_an_outside_agent_s_command_is_approved_once_on_another_machine(team, repo, model, tmp_path):
    command, first = "run('touch one.py')", team.member("first")
    model.says(command, f"{command}; fix(); say('Done.')")
    paused = repo.run("--share", "--acp", acp_command(model), env={"SIGNOFF_MODEL": None})
    assert first.signoff("approve", *paused.request, "--queue").code == 0
    team.member("robot").signoff("worker", "--once", "--acp", acp_command(model), fresh=True)
    assert first.signoff("approve", paused["run"], "r2").code == 0
    assert (first.read("calc.py"), first.read("one.py")) == (FIXED, "")
