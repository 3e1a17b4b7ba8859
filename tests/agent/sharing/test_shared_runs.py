"""Runs that are shared through a real PostgreSQL, between clones with their own data and database roles."""

import asyncio
import json
import os

import psycopg
import pytest

from signoff_tui.screens.inbox import InboxScreen
from support import SAMPLES
from support.handoff import Forgery, escalated, exported
from support.repo import BUGGY, FIXED, finish
from support.screen import on_screen
from support.server import done, edit, fix
from support.team import Team

pytestmark = pytest.mark.thorough


def waiting(repo, model, *flags, **options):
    model.says([fix(), done()])
    return repo.run("--share", *flags, **options)


def test_a_run_is_taken_retried_and_accepted_elsewhere_and_everyone_hears(team, repo, model, monkeypatch):
    monkeypatch.setenv("SIGNOFF_WEBHOOK", f"{model.url}/hook")
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-test-0123456789abcdefghijklmn")
    escalated(repo, model)  # nobody asked for this one to be shared
    paused = escalated(repo, model, f"It fails with {key}", "--share", env={"CI_JOB_URL": "http://ci.invalid/1"})
    run, first, second = paused["run"], team.member("first"), team.member("second")
    assert first.signoff("team", "take", run[:5]).out == f"Run {run} is taken by first.\n"
    ((listed, row),) = second.listed().items()
    assert (listed, row["status"], row["holder"], key in row["task"]) == (run, "needs_human_review", "first", False)
    for words in (("team", "take", run), ("reject", *paused.request, "--reason", "no")):
        refused = second.signoff(*words)
        assert (refused.code, "first has taken" in refused.err) == (2, True)
    model.says([edit("a * b", "a + b"), done()])
    result = first.approve(first.signoff("resume", run, "--hint", "it should add", "--json"))
    assert (result["status"], first.read("calc.py"), repo.read("calc.py")) == ("verified_success", FIXED, BUGGY)
    assert [decision["who"] for decision in result["decisions"]] == ["first", "first"]
    at_origin = next(
        row for row in map(json.loads, repo.signoff("list", "--json").out.splitlines()) if row["run"] == run
    )
    assert (at_origin["status"], second.signoff("show", run, "--json")["status"]) == ("verified_success",) * 2
    told = [json.loads(body)["text"] for _, body in model.others if run in body.decode()]
    assert (f"signoff attach {run}" in told[0], "is taken by first" in told[1]) == (True, True)
    assert [text for text in told if "has ended: accepted, by first" in text] == told[-1:]
    events = ["shared", "waiting", "taken", "refused", "refused", "decided", "waiting", "decided", "ended"]
    assert [event for _, event in team.trail(run)] == events
    totals = second.signoff("stats", "--team", "--json")
    assert (totals["verified_solutions"], totals["by_person"]["first"]) == (1, {"taken": 1, "decided": 2, "refused": 0})


def test_of_two_answers_on_two_machines_one_wins(team, repo, model):
    paused, first, second = waiting(repo, model), team.member("first"), team.member("second")
    racing = [first.start("approve", *paused.request), second.start("reject", *paused.request, "--reason", "no")]
    approved, rejected = map(finish, racing)
    assert (approved.code, rejected.code) in ((0, 2), (2, 8))
    what = "approved by first" if approved.code == 0 else "rejected by second"
    late = repo.approve(paused)
    assert (f"already {what}" in approved.err + rejected.err, late.code, what in late.err) == (True, 2, True)
    assert (first.read("calc.py") == FIXED, repo.read("calc.py")) == (approved.code == 0, BUGGY)
    assert team.sql("SELECT count(*) FROM signoff.decisions") == [(1,)]


def test_the_database_enforces_roles_and_keeps_every_refusal(team, repo, model, tmp_path):
    owner, first, second = map(team.member, ("owner", "first", "second"))
    for name, role in (("ci", "oncall"), ("first", "engineer")):
        assert owner.signoff("team", "role", name, role).code == 0
    paused = waiting(repo, model, "--env", "prod")
    run, file = paused["run"], exported(repo, paused["run"], tmp_path / "run.signoff")
    refusals = [
        first.approve(paused),
        second.signoff("team", "take", run),
        first.signoff("team", "role", "first", "admin"),
        first.signoff("team", "env", run, "dev"),
        first.takes(file, "--env", "dev"),
    ]
    assert [refused.code for refused in refusals] == [2] * 5
    assert "first (engineer) lacks the permission `accept` in prod" in refusals[0].err
    forged = "SELECT signoff.decide(%s, 'r1', 'approve', 'approved', '{}', 'x', 1, NULL)"
    assert "refused" in team.sql(forged, run, role="first")[0][0]
    writes = ("UPDATE signoff.runs SET environment = 'dev'", "INSERT INTO signoff.members VALUES ('second', 'admin')")
    for role, text in (
        *(("first", text) for text in writes),
        ("first", "SELECT signoff._log('', '', '')"),
        ("owner", "DELETE FROM signoff.audit"),
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            team.sql(text, role=role)
    assert owner.signoff("team", "env", run, "staging").code == 0
    assert (first.approve(paused)["status"], first.read("calc.py")) == ("verified_success", FIXED)
    assert "Removed 1 finished run" in owner.signoff("team", "gc", "--older-than", "0").out
    trail = [json.loads(line) for line in second.signoff("team", "audit", run, "--json").out.splitlines()]
    assert [row["event"] for row in trail].count("refused") == 5
    assert ("owner", "from prod to staging") in [(row["who"], row["detail"]) for row in trail]


def test_what_comes_from_the_database_is_judged_again_and_only_in_its_own_repository(team, repo, model, tmp_path):
    paused, first = escalated(repo, model, "--share"), team.member("first")
    forgery = Forgery(exported(repo, paused["run"], tmp_path / "run.signoff"))
    forgery.bodies("PatchJudged")[-1]["judgement"] |= {"verdict": "verified", "findings": []}
    team.sql("UPDATE signoff.exports SET content = %s", forgery.write(tmp_path / "forged.signoff").read_bytes())
    team.sql("UPDATE signoff.runs SET verdict = 'verified'")
    first.git("config", "signoff.repository", "another")
    assert "Open it in a clone of that" in first.signoff("show", paused["run"]).err
    first.git("config", "--unset", "signoff.repository")
    result = first.approve(paused)
    assert (result["verdict"], first.read("calc.py")) == ("failed", BUGGY)
    team.sql("UPDATE signoff.exports SET content = %s", (SAMPLES / "export_1.signoff").read_bytes())
    assert "it is another run" in team.member("second").signoff("show", paused["run"]).err


def test_with_the_server_down_work_goes_on_and_no_shared_request_is_answered(team, repo, model):
    seen = waiting(repo, model)
    with team.server.down():
        unanswered, unseen = repo.approve(seen), waiting(repo, model)
        assert (unanswered.code, "nothing was done" in unanswered.err, repo.read("calc.py")) == (1, True, BUGGY)
        assert unanswered.err.count("cannot be reached") == 1
        assert (unseen.code, "The team does not have" in unseen.err) == (3, True)
        assert repo.approve(unseen)["status"] == "verified_success"
    with team.server.frozen():
        slow = repo.signoff("list")
    assert (slow.code, seen["run"] in slow.out, "cannot be reached" in slow.err) == (0, True, True)
    repo.signoff("list")
    listed = team.member("first").listed()
    assert [listed[each["run"]]["status"] for each in (seen, unseen)] == ["awaiting_approval", "verified_success"]


def test_a_run_is_taken_back_from_a_machine_that_is_gone(team, repo, model):
    paused, first = waiting(repo, model), team.member("first")
    team.sql(
        "SELECT signoff.decide(%s, 'r1', 'reject', 'rejected', '{}', 'gone', 1, NULL)", paused["run"], role="second"
    )
    assert first.signoff("show", paused["run"], "--json")["status"] == "running_elsewhere"
    assert "already rejected by second" in first.approve(paused).err
    assert first.signoff("team", "reopen", paused["run"]).code == 0
    assert first.approve(paused)["status"] == "verified_success"
    late = "SELECT signoff.publish(%s, '', 'gone', 2, false)"
    assert "no longer write" in team.sql(late, json.dumps({"id": paused["run"]}), role="second")[0][0]["refused"]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("postgresql://first:wrong-{0}@/postgres?host={1}", "password authentication failed"),
        ("postgresql://first:{0}@{0}@localhost/x", "%40 for an @"),
        ("postgresql://first:12/{0}@localhost/x", "%2F for a /"),
        ("postgresql://first:%{0}@localhost/x", "cannot be read"),
        ("{0}", "cannot be read"),
        ("postgresql://owner:{0}@/postgres?host={1}", "signoff team init"),
    ],
)
def test_no_message_shows_the_password(postgres, repo, address, cause):
    result = repo.signoff("list", "--team", env={"SIGNOFF_TEAM": address.format("hunter-two", postgres.folder)})
    assert (cause in result.err, "hunter" in result.err + result.out) == (True, False), result.err


def test_the_inbox_shows_another_machine_s_escalation_and_survives_a_restart(team, repo, model, monkeypatch):
    first, origin = team.member("first"), {name: os.environ[name] for name in ("SIGNOFF_HOME", "SIGNOFF_TEAM")}
    monkeypatch.setenv("SIGNOFF_HOME", str(first.home))
    monkeypatch.setenv("SIGNOFF_TEAM", first.address)

    async def story(terminal):
        with team.server.down():
            await terminal.sees("The team's database cannot be reached")
        await asyncio.to_thread(escalated, repo, model, "The sum is wrong", "--share", env=origin)
        await terminal.sees("The sum is wrong", "needs review", "1 run needs you", "enter open", "t take")
        await terminal.press("t")
        await terminal.sees("first has it")
        await terminal.press("enter")
        await terminal.sees("Brief", "6 == 5")

    on_screen(InboxScreen(first.root, starts_in_box=False), story)


def test_the_first_format_opens_and_its_run_carries_on(postgres, repo, tmp_path):
    team = Team(postgres, repo, tmp_path)
    team.sql((SAMPLES / "team_1.sql").read_text())
    owner = team.member("owner")
    owner.git("config", "signoff.repository", "example.invalid/calc")
    assert "is up to date" in owner.signoff("team", "init").out
    ((run, row),) = owner.listed().items()
    assert (row["holder"], owner.signoff("stats", "--team", "--json")["runs"]) == ("owner", 1)
    assert (owner.signoff("approve", run, "r1").code, owner.read("calc.py")) == (0, FIXED)
    team.sql("UPDATE signoff.team SET version = 99")
    assert "Upgrade" in owner.signoff("list", "--team").err


def test_the_team_sees_the_pull_request_and_its_commit_names_the_database_role(forge, team, repo, model):
    paused, first = waiting(repo, model), team.member("first")
    forge.hosts(first)
    assert first.approve(paused, "--pr").code == 0
    assert forge.pulls[0]["url"] in team.row(paused["run"], "reason")
    assert "Approved-by: first" in forge.git("log", "-1", forge.pulls[0]["branch"])
