"""Stored formats keep opening. test_journal.py and test_untrusted.py open the samples of runs and exports."""

import json

import pytest

from signoff_agent.handoff import archive
from signoff_agent.hooks import session
from signoff_agent.hooks.event import HookEvent
from signoff_agent.journal import events
from signoff_agent.memory import lessons
from signoff_agent.storage.link import link_of
from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import confirmed_grants
from signoff_checks.home import repository_home, write_atomically
from support import SAMPLES

LESSON = json.loads((SAMPLES / "memory_1.json").read_text())


@pytest.mark.parametrize(
    ("latest", "sample"),
    [
        (events.FORMAT, "run_{}.sql"),
        (archive.FORMAT, "export_{}.signoff"),
        (lessons.FORMAT, "memory_{}.json"),
        (session.FORMAT, "session_{}.json"),
    ],
)
def test_every_version_of_every_format_has_a_sample(latest, sample):
    assert [version for version in range(1, latest + 1) if not (SAMPLES / sample.format(version)).exists()] == []


def test_a_run_with_candidates_opens_and_another_can_be_picked(repo):
    paused = repo.signoff("import", SAMPLES / "candidates_1.signoff", "--json")
    assert [candidate["verdict"] for candidate in paused["candidates"]] == ["verified", "verified", "failed"]
    assert paused["disagreements"][0]["function"] == "add"
    assert "+    return a + b" in repo.approve(paused, "--pick", "2")["diff"]


def test_memory_of_format_1_opens_and_a_newer_entry_is_refused_clearly(repo):
    for entry in (LESSON, LESSON | {"id": "0000ffff", "version": lessons.FORMAT + 1}):
        write_atomically(repository_home(repo.root) / f"memory/{entry['id']}.json", json.dumps(entry).encode())
    listed = repo.signoff("memory", "--json")
    assert len(listed.out.splitlines()) == 1
    assert {key: listed[key] for key in LESSON.keys() - {"version"}} | {"version": 1} == LESSON
    assert "0000ffff was stored by a newer Signoff" in listed.err


def test_a_session_of_format_1_opens_and_others_say_what_is_wrong(tmp_path):
    file, sample = session.session_file(tmp_path, "s"), (SAMPLES / "session_1.json").read_bytes()
    write_atomically(file, sample)
    with session.open_session(tmp_path, HookEvent("s")) as opened:
        assert (opened.run, opened.blocks) == ("c31e82f2", 3)
    assert json.loads(file.read_bytes()).items() >= json.loads(sample).items()
    for content, words in ((b'{"version": 2}', "newer Signoff"), (b'{"vers', "damaged")):
        file.write_bytes(content)
        with pytest.raises(UsageError, match=words), session.open_session(tmp_path, HookEvent("s")):
            pass


def test_grants_of_format_1_open_and_others_say_what_is_wrong(tmp_path):
    file = repository_home(tmp_path) / "grants.json"
    write_atomically(file, b'{"version": 1, "grants": ["network"]}')
    assert confirmed_grants(tmp_path) == ("network",)
    for content, words in ((b'{"version": 2}', "newer Signoff"), (b'{"vers', "damaged"), (b"[]", "damaged")):
        file.write_bytes(content)
        with pytest.raises(UsageError, match=words):
            confirmed_grants(tmp_path)


def test_a_shared_run_s_link_of_format_1_opens_and_a_damaged_one_says_so(tmp_path):
    (tmp_path / "team.json").write_bytes(sample := (SAMPLES / "link_1.json").read_bytes())
    assert vars(link_of(tmp_path)).items() >= json.loads(sample).items()
    (tmp_path / "team.json").write_bytes(sample[:20])
    with pytest.raises(UsageError, match="damaged"):
        link_of(tmp_path)
