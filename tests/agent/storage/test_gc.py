"""`signoff gc` frees what nothing needs, and no more."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from signoff_agent.storage.folder import take_lock
from signoff_agent.storage.gc import Collector, Spared
from signoff_agent.storage.run import Run, run_ids
from signoff_checks.home import home, repository_home
from support.repo import FIXED, finish
from support.server import Waits, done, edit, fix
from support.stored import DAY, store_run


def collect(days=30, **options):
    return list(Collector(time.time() - days * DAY, **options).collect())


def stored_files():
    return {
        path for path in home().rglob("*") if path.is_file() and path.parent.name != "index" and path.stat().st_size
    }


def test_only_old_finished_runs_go():
    unfinished = [None, "interrupted", "error", "cancelled", "stuck", "needs_human_review", "budget_exhausted"]
    kept = [store_run(f"0000000{n}", status=status, days_ago=400).id for n, status in enumerate(unfinished)]
    kept.append(store_run("recent00", status="rejected", days_ago=29).id)
    store_run("old00000", status="verified_success", days_ago=31)
    before = stored_files()
    foreseen = collect(dry_run=True)
    assert stored_files() == before
    assert collect() == foreseen
    assert [item.subject.split()[0] for item in foreseen] == ["old00000"]
    assert sorted(run_ids()) == kept


def test_an_unfinished_demo_goes_when_it_is_old_or_named_unless_a_worker_has_it():
    old, watched, recent = (
        store_run(f"0000000{n}", purpose="demo", days_ago=days, repository=home() / f"demos/{n}/shop")
        for n, days in enumerate((31, 31, 29))
    )
    for run in (old, watched, recent):
        Path(run.state.started.repository).mkdir(parents=True)
    with take_lock(watched.folder):
        collect()
        assert sorted(run_ids()) == [watched.id, recent.id]
        collect(only=[recent.id])
    assert (run_ids(), [path.name for path in home().glob("demos/*")]) == ([watched.id], ["1"])


def test_naming_an_unfinished_run_does_not_remove_it(empty):
    store_run("0000aaaa")
    store_run("0000bbbb", status="rejected")
    store_run("0000cccc", status="rejected", days_ago=90)
    result = empty.signoff("gc", "0000a", "0000b")
    assert (result.code, sorted(run_ids())) == (2, ["0000aaaa", "0000cccc"])
    assert "kept run 0000aaaa: it is not finished" in result.out
    assert "0000bbbb rejected: POST /users" in result.out


def test_a_newer_run_is_kept_with_all_that_it_may_need():
    newer = store_run("0000aaaa", status="rejected", days_ago=90)
    log = repository_home(Path(newer.state.started.repository)) / "logs/any.log"
    log.parent.mkdir(parents=True)
    log.write_text("output")
    with closing(sqlite3.connect(newer.journal.file)) as db:
        db.execute("PRAGMA user_version = 99")
    assert all(isinstance(item, Spared) for item in collect(days=0))
    assert (run_ids(), log.exists()) == (["0000aaaa"], True)


@pytest.mark.thorough
def test_a_paused_run_keeps_its_snapshots_and_logs_and_can_be_finished(repo, model):
    model.says(edit("a - b", "b + a  # only in the rejected run"), done(), fix(), done())
    rejected = repo.run()
    repo.reject(rejected, "no")
    paused = repo.run()
    folder = repository_home(repo.root)
    (folder / "grants.json").write_text('{"version": 1, "grants": []}')
    removed = {item["kind"] for item in repo.signoff("gc", "--older-than", "0", "--json")["removed"]}
    assert (removed, run_ids()) == ({"run", "logs", "caches", "snapshots"}, [paused["run"]])
    assert not (folder / "store/objects" / rejected["tree"][:2] / rejected["tree"][2:]).exists()
    assert all(Path(check.started.log).exists() for check in Run(paused["run"]).state.work.checks)
    assert repo.approve(paused)["status"] == "verified_success"
    assert repo.read("calc.py") == FIXED
    repo.signoff("gc", "--older-than", "0")
    assert [path.name for path in stored_files() if "memory" not in str(path)] == ["grants.json"]


@pytest.mark.thorough
def test_a_repository_is_left_alone_while_a_run_or_anyone_works_in_it(repo, model):
    model.says(held := Waits(fix()), done())
    working = repo.start("run", "--json", "--accept")
    assert held.arrived.wait(90)
    assert "running there" in repo.signoff("gc", "--older-than", "0").out
    held.release.set()
    result = finish(working)
    assert result["status"] == "verified_success"
    store = Run(result["run"]).store
    assert "running there" in repo.signoff("gc", "--older-than", "0").out
    assert store.read(result["tree"], "calc.py") == FIXED.encode()


@pytest.mark.thorough
def test_a_demo_goes_with_its_run(empty):
    empty.signoff("demo", "--json", "--accept")
    assert "that Signoff stored for " in empty.signoff("gc").out  # the caches
    assert list(home().glob("demos/*/shop/app/users.py"))
    empty.signoff("gc", "--older-than", "0")
    assert not [*home().glob("demos/*"), *home().glob("repositories/*/store"), *home().glob("runs/*")]
