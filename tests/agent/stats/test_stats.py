"""`signoff stats`, on journals whose times are known and on real runs."""

import time
from datetime import datetime

import pytest

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Message, Reply, Usage
from signoff_agent.journal.profile import Models, Profile
from signoff_agent.journal.request import Decision, Request
from signoff_agent.stats.record import record_of
from signoff_agent.stats.totals import statistics
from signoff_agent.storage.run import Run
from signoff_checks.findings import Finding, Judgement
from signoff_checks.trees.change import Change
from signoff_tui.figures.stats import tables
from signoff_tui.figures.tables import markdown
from support.server import done, edit, fix

MARCH, APRIL = (datetime(2030, month, 10).timestamp() for month in (3, 4))
ASKED = e.PersonAsked(Request("r1", "accept", "", Change("t", "t")))


def spends(dollars):
    return e.ModelReplied(Reply(Message("assistant", ""), Usage(1, 1, 0, dollars)), "m", seconds=10)


def attempt(dollars, failure=""):
    findings = (Finding("behavioral", "target", failure),) if failure else ()
    judged = e.PatchJudged(Judgement("t", "failed" if failure else "verified", findings), "", 0, 0, (), seconds=5)
    return [spends(dollars), e.FinishClaimed(""), judged]


def test_every_figure_and_grouping(monkeypatch):
    def stored(at, repository, model, *events, **more):
        """A number among the events is that many seconds passing."""
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: at)
            started = (repository, "main", ".", "task", "t", {}, "python", Models(Profile(model)), e.Limits())
            run = Run.create(e.RunStarted(*started, **more))
            for event in events:
                if isinstance(event, int):
                    at += event
                else:
                    run.record([event])
        return record_of(run.id, APRIL + 60)

    solved, approved = e.RunStopped("verified_success", ""), e.PersonDecided(Decision("r1", "", "approve", "someone"))
    records = [
        stored(MARCH, "/a", "m", *attempt(1, "slow after 3 s"), *attempt(2), ASKED, 90, approved, solved),
        stored(MARCH, "/b", "m", *attempt(4, "slow after 7 s"), spends(8), e.RunStopped("stuck", "")),
        stored(APRIL, "/a", "free", e.ModelFailed(1), *attempt(None), solved),
        stored(APRIL, "/a", "m", *attempt(16), ASKED),
    ]
    assert stored(APRIL, "/c", "m", solved, purpose="bench") is stored(APRIL, "/c", "m", purpose="demo") is None
    totals = statistics(records, "month", 0)
    assert {name: n for name, n in totals["outcomes"].items() if n} == {
        "verified_success": 2,
        "stuck": 1,
        "awaiting_approval": 1,
    }
    expected = {
        "attempts_per_verified_solution": 2,
        "recovery_rate": pytest.approx(2 / 3),
        "repair_loop_seconds": 25,
        "unsuccessful_attempts_cost_usd": 13,
        "cost_per_verified_solution_usd": 15,
        "runs_without_a_price": 1,
        "waiting_for_people_seconds": 150,
        "still_waiting_seconds": 60,
    }
    assert {key: totals[key] for key in expected} == expected
    assert [(item["count"], item["runs"]) for item in totals["repeated_failure_signatures"]] == [(2, 2)]
    sizes = [{name: group["runs"] for name, group in totals[key].items()} for key in totals if key.startswith("by_")]
    assert sizes == [{"/a": 3, "/b": 1}, {"free": 1, "m": 3}, {"fix": 4}, {"2030-03": 2, "2030-04": 2}]
    assert "| 2030-03 | 1/2 | 3.0 | 1/2 = 50% | 25.0 s | $13.00 | $15.00 | 90.0 s |" in markdown(
        list(tables(totals, "month"))
    )

    by_hand = (
        *(*attempt(1, "wrong"), spends(2), ASKED),
        e.PersonDecided(Decision("r1", "", "edit", "someone", tree="mine", is_own_fix=True)),
        *(e.RequestSettled("r1"), e.PatchReplaced("t", "mine", "fixed by someone", on_disk="mine")),
    )
    merged = e.PatchReplaced("t", "merged", "merged with your changes")
    for later, verified, lost in (([], 0, 3), ([merged], 0, 3), (attempt(4), 1, 1)):
        totals = statistics([stored(MARCH, "/a", "m", *by_hand, *later, solved)], "month", 0)
        assert (totals["verified_solutions"], totals["runs_recovered"]) == (verified, verified)
        assert (totals["outcomes"]["verified_success"], totals["unsuccessful_attempts_cost_usd"]) == (1, lost)


@pytest.mark.thorough
def test_real_runs_are_counted_and_the_demo_is_not(repo, model):
    assert "No runs yet" in repo.signoff("stats").out
    model.says([edit("a - b", "a * b"), done()], [edit("a * b", "a - b"), fix(), done()])
    assert repo.approve(repo.run()).code == repo.signoff("demo", "--headless", "--accept").code == 0
    totals = repo.signoff("stats", "--json", "--repository", ".", "--since", "1d").json
    assert (totals["runs"], totals["outcomes"]["verified_success"], totals["recovery_rate"]) == (1, 1, 1)
    assert totals["attempts_per_verified_solution"] == 2
    assert totals["repair_loop_seconds"] > 0 and totals["waiting_for_people_seconds"] > 0
    assert repo.signoff("stats", "--json")["runs"] == 1
    assert "By repository" in repo.signoff("stats").out
    assert "No run matches" in repo.signoff("stats", "--model", "other").out
