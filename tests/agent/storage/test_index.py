"""The index of runs says what the journals say, whatever happened to either."""

import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from signoff_agent.journal.events import RunStopped
from signoff_agent.storage import index, listing
from signoff_agent.storage.index import Index
from signoff_checks.home import home
from signoff_tui.screens.inbox import InboxScreen
from support.journal import until
from support.screen import on_screen
from support.stored import store_run
from support.terminal import until_killed


def statuses():
    return {row["run"]: row["status"] for row in Index().listings()}


def settled():
    """Wait until every row is believed, so that what follows tests the cache."""
    until(lambda: index._UNSETTLED not in Index()._stamps)


def test_runs_appear_change_and_vanish_without_telling_the_index():
    first = store_run("0000aaaa", days_ago=2)
    settled()
    store_run("0000bbbb", status="rejected", days_ago=1)
    assert list(statuses().items()) == [("0000bbbb", "rejected"), ("0000aaaa", "awaiting_approval")]
    settled()
    first.record([RunStopped("error", "the provider is down")])
    shutil.copytree(home() / "runs/0000bbbb", home() / "runs/0000cccc")
    shutil.rmtree(home() / "runs/0000bbbb")
    assert statuses() == {"0000aaaa": "error", "0000cccc": "rejected"}
    settled()
    (home() / "runs/0000cccc/journal.sqlite").unlink()
    assert statuses() == {"0000aaaa": "error"}


def test_only_a_changed_journal_is_read_again(monkeypatch):
    runs, read, listing_of = [store_run(f"0000000{n}") for n in range(3)], [], listing.listing_of
    settled()
    monkeypatch.setattr(listing, "listing_of", lambda run: read.append(run) or listing_of(run))
    runs[1].record([RunStopped("cancelled", "stopped")])
    assert list(statuses().values()).count("cancelled") == 1
    assert read == ["00000001"]


def test_a_dead_worker_shows_though_the_journal_is_the_same():
    with store_run("0000aaaa", status="interrupted").take_lock():
        settled()
        live = Index()
        assert statuses() == {"0000aaaa": "running"}
    assert live.refresh()
    assert statuses() == {"0000aaaa": live.listings()[0]["status"]} == {"0000aaaa": "interrupted"}


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"N"])
def test_a_damaged_index_is_made_again(damage):
    store_run("0000aaaa")
    settled()
    (file,) = (home() / "index").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert statuses() == {"0000aaaa": "awaiting_approval"}


@pytest.mark.parametrize("damage", ["PRAGMA user_version = 99", "DELETE FROM events", "UPDATE events SET body = '{'"])
def test_an_unreadable_run_is_named_and_hides_no_other(damage):
    broken, _ = store_run("0000aaaa"), store_run("0000bbbb")
    (home() / "runs/.DS_Store").touch()
    settled()
    with closing(sqlite3.connect(broken.journal.file)) as db, db:
        db.execute(damage)
    assert list(statuses()) == ["0000bbbb"]
    assert list(Index().problems) == ["0000aaaa"]


def store_many():
    first = store_run("00000000")
    for number in range(1, 120):
        shutil.copytree(first.folder, first.folder.with_name(f"{number:08}"))


@pytest.mark.thorough
def test_reading_many_runs_shows_progress_only_on_a_terminal_and_never_among_the_json(empty):
    store_many()
    piped = empty.signoff("stats", "--json", fresh=True)
    assert (piped.code, piped.err) == (0, "")
    for verb, lines in (("list", 120), ("stats", 1)):
        with until_killed(verb, "--json", stdout=subprocess.PIPE) as terminal:
            terminal.sees("Reading runs")
            terminal.sees("/120")
            assert len(list(map(json.loads, terminal.process.communicate()[0].splitlines()))) == lines


def test_the_inbox_opens_on_the_latest_runs_and_counts_while_it_reads_the_rest(tmp_path, monkeypatch):
    store_many()
    settled()
    shutil.rmtree(home() / "index")
    store_run("0000aaaa", task="the latest")
    go_on, listing_of = threading.Event(), listing.listing_of
    monkeypatch.setattr(listing, "listing_of", lambda run: (run != "00000000" or go_on.wait(60)) and listing_of(run))

    async def story(terminal):
        await terminal.sees("the latest", "Reading runs: 2", "100 runs")
        go_on.set()
        await terminal.sees("121 runs")
        await terminal.loses("Reading runs")

    on_screen(InboxScreen(tmp_path), story)


def test_list_loads_no_journal_code_and_follows_the_time_zone(monkeypatch):
    store_run("0000aaaa", task="a \x1b[31mred\ntask")
    settled()
    script = "import sys; from signoff_tui.cli.main import main; main(); print(*sys.modules)"
    lines = []
    for zone in ("UTC0", "JST-9"):
        monkeypatch.setenv("TZ", zone)
        line, modules = subprocess.check_output([sys.executable, "-c", script, "list"], text=True).splitlines()
        assert not {"sqlite3", "msgspec", "pydantic", "textual"} & set(modules.split())
        assert line.endswith("a ␛[31mred task")
        lines.append(line)
    assert lines[0] != lines[1]
