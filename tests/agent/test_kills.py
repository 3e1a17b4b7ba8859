"""Signoff is killed at seeded random points and resumed, and must end just as an undisturbed run does.

KILLS=200 scripts/test -m thorough -s tests/agent/test_kills.py   # KILL_SEED chooses other points
"""

import itertools
import os
import random
import signal
import sys
import time
from collections import Counter

import pytest

from signoff_agent.storage.run import Run, run_ids
from support.journal import kill_worker, only_run, until
from support.killing import PHASES, Doomed, Fuse, processes_in
from support.repo import BUGGY, FIXED, TESTS, Repo, finish
from support.server import call, done, edit, write

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

KILLS, SEED = int(os.environ.get("KILLS", "16")), int(os.environ.get("KILL_SEED", "1"))
LEAVES_A_CHILD = "import subprocess\n\nsubprocess.Popen(['sleep', '600'])\n"
BEFORE = {"calc.py": BUGGY, "test_calc.py": TESTS, "conftest.py": LEAVES_A_CHILD, "ledger.txt": "opened\n"}
NEW = {f"notes/{name}.txt": f"{name}\n" for name in "abcde"} | {"migrations/1.sql": "select 1;\n"}
AFTER = BEFORE | NEW | {"calc.py": FIXED, "ledger.txt": "opened\npaid\n"}
TURNS = [
    [edit("a - b", "a * b"), done()],
    [write("migrations/2.sql", "drop table users;\n"), *itertools.starmap(write, NEW.items())],
    [call("run_command", argv=["sh", "-c", "echo paid >> ledger.txt"])],
    [edit("a * b", "a + b"), done()],
]
ANSWERS = {"r1": "reject", "r2": "approve", "r3": "approve", "r4": "approve"}


def next_turn(request):
    """Chosen by the conversation, so that a call which is made again gets the same reply."""
    return TURNS[sum(message["role"] == "assistant" for message in request["messages"])]


def files(repo):
    found = repo.everything().items()
    return {str(path.relative_to(repo.root)): text.decode() for path, text in found if ".git" not in path.parts}


def play(folder, points, model, monkeypatch, *, to_branch=False):
    """One whole run. Returns its fuse, and how often a kill found the patch partly written."""
    monkeypatch.setenv("SIGNOFF_HOME", str(folder / "home"))
    repo, fuse = Repo(folder / "repo").commit(BEFORE), Fuse(folder, points)
    gits_own = {path: content for path, content in repo.everything().items() if ".git" in path.parts}
    model.turns[:], model.requests[:] = [next_turn] * 100, []
    finish(Doomed(fuse, ["run", "--json"], repo.root))
    (run,), decided, caught_partway = map(Run, run_ids()), {}, 0
    for _ in range(len(ANSWERS) + len(points) + 1):
        until(lambda: not run.has_worker())
        run.refresh()
        assert decided.items() <= run.state.requests.decisions.items(), "a decision was lost"
        decided = dict(run.state.requests.decisions)
        assert "r4" in decided or files(repo) == BEFORE, "the checkout was touched before acceptance"
        assert run.status() in ("interrupted", "awaiting_approval", "verified_success"), run.state.stop
        if run.state.finished:
            break
        caught_partway += files(repo) not in (BEFORE, AFTER)
        request = run.state.requests.pending
        words = [ANSWERS[request.id], run.id, request.id, "--reason", "decided"] if request else ["resume", run.id]
        words += ["--branch", "fix"] * bool(to_branch and request and request.is_final)
        result = finish(Doomed(fuse, [*words, "--json"], repo.root))
        run.refresh()
        assert not request or request.id in run.state.requests.decisions or result.code == -signal.SIGKILL, result.err

    state = run.state
    assert run.status() == "verified_success"
    assert files(repo) == (BEFORE if to_branch else AFTER)
    if to_branch:
        assert repo.git("rev-list", "--count", "main..fix") == "1\n"
        assert {path: repo.git("show", f"fix:{path}") for path in AFTER} == AFTER
    assert gits_own.items() <= repo.everything().items()
    assert {request: decision.answer for request, decision in state.requests.decisions.items()} == ANSWERS
    assert [attempt.judged.judgement.verdict for attempt in state.work.attempts] == ["failed", "verified"]
    assert (len(state.spending.calls), state.spending.tool_calls, len(state.requests.refusals)) == (
        len(TURNS),
        sum(map(len, TURNS)),
        1,
    )
    assert len(model.requests) <= len(TURNS) + fuse.kills.total()
    assert not survivors(folder)
    return fuse, caught_partway


def survivors(folder):
    deadline = time.monotonic() + 10
    while (found := processes_in(folder)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in found:
        os.kill(process, signal.SIGKILL)
    return found


def test_nothing_is_lost_or_repeated_wherever_the_kill_comes(tmp_path, model, monkeypatch):
    operations = play(tmp_path / "undisturbed", {}, model, monkeypatch)[0].counted()
    committing = play(tmp_path / "committed", {}, model, monkeypatch, to_branch=True)[0].counted()
    assert set(operations) == set(PHASES)
    chance, kills, partway = random.Random(SEED), Counter(), 0
    for story in range(KILLS):
        if not (behind := [phase for phase in PHASES if kills[phase] < KILLS / len(PHASES)]):
            break
        counts = committing if (to_branch := story % 3 == 1) else operations
        points = {
            (phase, 1 + int(chance.random() * counts[phase])): chance.choice([0, chance.uniform(0, 0.02)])
            for phase in behind * 2
        }
        with monkeypatch.context() as patch:
            if story % 2:
                patch.setenv("SIGNOFF_SANDBOX", "off")
            print(f"run {story}: {points}")
            fuse, caught = play(tmp_path / str(story), points, model, patch, to_branch=to_branch)
        kills, partway = kills + fuse.kills, partway + caught
    print(f"{kills.total()} kills in {story} runs: {dict(kills)}; {partway} with the patch partly written")
    assert kills.total() >= KILLS


def test_a_check_that_hangs_dies_with_its_worker(empty, model, both_ways, tmp_path):
    repo = empty.commit(BEFORE | {"conftest.py": f"{LEAVES_A_CHILD.strip()}.wait()\n"})
    front_end = repo.start("run", "--json")
    until(lambda: any(command.startswith(b"sleep 600") for command in processes_in(tmp_path).values()))
    kill_worker(only_run())
    assert finish(front_end)["status"] == "interrupted"
    assert not survivors(tmp_path)
