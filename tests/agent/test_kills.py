"""Signoff is killed at seeded random points and resumed, and must end just as an undisturbed run does.

KILLS=1000 scripts/test -m thorough -rP tests/agent/test_kills.py   # KILL_SEED chooses other points
"""

import itertools
import math
import os
import signal
import sys
import time
from collections import Counter

import pytest

from signoff_agent.journal.events import PersonAsked
from signoff_agent.storage.run import Run, run_ids
from support.journal import kill_worker, only_run, until
from support.kill_stories import AFTER, BEFORE, LEAVES_A_CHILD, STORIES, TURNS, UNWANTED
from support.killing import Doomed, Fuse, processes_in
from support.repo import Repo, finish

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

KILLS, SEED = int(os.environ.get("KILLS", "12")), int(os.environ.get("KILL_SEED", "1"))
SHARDS = math.ceil(KILLS / len(STORIES) / 50)
"""For each proposer. Each is a test with its own seed, which can be run again alone."""
KILLS_IN_A_SHARD = math.ceil(KILLS / len(STORIES) / SHARDS)
KILLS_IN_A_RUN = min(2.5 * KILLS_IN_A_SHARD, 64)


def files(repo):
    found = repo.everything().items()
    return {str(path.relative_to(repo.root)): text.decode() for path, text in found if ".git" not in path.parts}


def play(fuse, story, model, *, to_branch):
    """One whole run. Returns it, and how often a kill found the patch partly written."""
    repo = Repo(fuse.folder / "repo").commit(BEFORE)
    gits_own = {path: content for path, content in repo.everything().items() if ".git" in path.parts}
    model.turns[:], model.requests[:] = [lambda _: story.reply(model)] * 500, []
    finish(Doomed(fuse, ["run", "--json", *story.flags(model)], repo.root))
    (run,), decided, is_accepted, caught_partway = map(Run, run_ids()), {}, False, 0
    for turn in itertools.count():
        until(lambda: not run.has_worker())
        run.refresh()
        assert decided.items() <= run.state.requests.decisions.items(), "a decision was lost"
        decided = dict(run.state.requests.decisions)
        assert is_accepted or files(repo) == BEFORE, "the checkout was touched before acceptance"
        assert run.status() in ("interrupted", "awaiting_approval", "verified_success"), run.state.reason
        if run.state.finished:
            break
        assert turn < len(story.requests) + 2 * fuse.kills.total(), "the run does not get on"
        caught_partway += files(repo) not in (BEFORE, AFTER)
        words = ["resume", run.id]
        if request := run.state.requests.pending:
            words = [answer_to(request), run.id, request.id, "--reason", "decided"]
            words += ["--branch", "fix"] * (to_branch and request.is_final)
        result = finish(Doomed(fuse, [*words, "--json"], repo.root))
        run.refresh()
        if request:
            assert request.id in run.state.requests.decisions or result.code == -signal.SIGKILL, result.err
            is_accepted = request.is_final and request.id in run.state.requests.decisions

    assert run.status() == "verified_success"
    assert files(repo) == (BEFORE if to_branch else AFTER)
    if to_branch:
        assert repo.git("rev-list", "--count", "main..fix") == "1\n"
        assert {
            path: repo.git("show", f"fix:{path}") for path in repo.git("ls-tree", "-r", "--name-only", "fix").split()
        } == AFTER
    assert gits_own.items() <= repo.everything().items()
    assert not survivors(fuse.folder)
    return run, caught_partway


def answer_to(request):
    return "reject" if UNWANTED in request.paths else "approve"


def check_the_record(run, story, model, kills):
    state = run.state
    asked = [event.body.request for event in run.journal.read() if isinstance(event.body, PersonAsked)]
    answers = {request: decision.answer for request, decision in state.requests.decisions.items()}
    assert answers == {request.id: answer_to(request) for request in asked}
    kinds = [request.kind for request in asked]
    while (agent := state.settings.model.agent) and agent.acp and kinds.count("command") > 1:
        print("A kill came between an approval and the agent's command, so the person was asked again")
        kinds.remove("command")
    assert kinds == story.requests
    assert [attempt.judged.judgement.verdict for attempt in state.work.attempts] == ["failed", "verified"]
    assert len(state.requests.refusals) == 1
    assert len(model.requests) <= story.calls + kills["proposing"] + kills["decisions"]
    if state.settings.model.agent:
        assert len(model.requests) <= len(state.turns.all), "a turn is not on record"
    else:
        assert (len(state.spending.calls), state.spending.tool_calls) == (len(TURNS), sum(map(len, TURNS)))


def survivors(folder):
    deadline = time.monotonic() + 10
    while (found := processes_in(folder)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in found:
        os.kill(process, signal.SIGKILL)
    return found


@pytest.mark.parametrize("proposer", STORIES)
@pytest.mark.parametrize("shard", range(SHARDS))
def test_nothing_is_lost_or_repeated_wherever_the_kill_comes(shard, proposer, tmp_path, model, monkeypatch):
    story, kills, partway = STORIES[proposer], Counter(), 0
    odds = {phase: KILLS_IN_A_RUN / len(story.operations) / count for phase, count in story.operations.items()}
    for number in range(10):
        fuse = Fuse(tmp_path / str(number), f"{SEED} {proposer} {shard} {number}", odds)
        way = shard + number + list(STORIES).index(proposer)
        with monkeypatch.context() as patch:
            patch.setenv("SIGNOFF_HOME", str(fuse.folder / "home"))
            if way % 2:
                patch.setenv("SIGNOFF_SANDBOX", "off")
            run, caught = play(fuse, story, model, to_branch=way % 3 == 2)
        check_the_record(run, story, model, fuse.kills)
        print(f"{proposer}: {fuse.kills.total()} kills {dict(fuse.kills)} in {dict(fuse.operations)} operations")
        kills, partway = kills + fuse.kills, partway + caught
        if kills.total() >= KILLS_IN_A_SHARD:
            break
    print(f"{partway} found the patch partly written")
    assert kills.total() >= KILLS_IN_A_SHARD


def test_a_check_that_hangs_dies_with_its_worker(empty, model, both_ways, tmp_path):
    repo = empty.commit(BEFORE | {"conftest.py": f"{LEAVES_A_CHILD.strip()}.wait()\n"})
    front_end = repo.start("run", "--json")
    until(lambda: any(command.startswith(b"sleep 600") for command in processes_in(tmp_path).values()))
    kill_worker(only_run())
    assert finish(front_end)["status"] == "interrupted"
    assert not survivors(tmp_path)
