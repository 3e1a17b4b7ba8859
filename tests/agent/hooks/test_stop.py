"""The hooks, called as an agent calls them."""

import json
import subprocess
import sys

import pytest

from signoff_agent.hooks.event import read_event
from signoff_agent.hooks.session import Session
from signoff_agent.storage.run import run_ids
from signoff_checks.home import home
from support.journal import only_run, rested
from support.repo import BUGGY, FIXED, SIGNOFF, TARGET, TESTS

BROKEN = "def add(a, b):\n    return a * b\n"
REGRESSION = "test_calc.py::test_zero: passed before, now fails: assert 0 == 4"
thorough = pytest.mark.thorough


def hook(repo, action, *flags, env=None, fresh=False, **event):
    usual = {"session_id": "one", "cwd": str(repo.root), "hook_event_name": "Stop", "stop_hook_active": False}
    sent = {name: value for name, value in (usual | event).items() if value is not None}
    outcome = repo.signoff("hook", action, *flags, cwd="..", env=env, fresh=fresh, stdin=json.dumps(sent))
    assert outcome.code == 0
    return json.loads(outcome.out)


def stop(repo, *flags, **event):
    return hook(repo, "stop", *flags, **event)


def again(repo, *flags):
    return stop(repo, *flags, stop_hook_active=True)


def inbox(repo):
    return [json.loads(line) for line in repo.signoff("list", "--json").out.splitlines()]


@pytest.fixture
def session(repo):
    assert hook(repo, "start") == {}
    return repo


def test_a_committed_regression_is_sent_back_three_times_and_then_left_in_the_inbox(session):
    before = session.commit({"calc.py": BROKEN}).everything()
    assert hook(session, "start", source="compact") == {}
    answers = [stop(session, "--agent", "claude"), again(session), stop(session), again(session)]

    assert [answer.get("decision") for answer in answers] == ["block", "block", "block", None]
    assert REGRESSION in answers[0]["reason"] and "assert add(4, 0) == 4" in answers[0]["reason"]
    assert TARGET not in answers[0]["reason"]
    (row,) = inbox(session)
    assert (row["verdict"], row["task"]) == ("failed", "Review the work of Claude Code")
    assert all(words in answers[3]["systemMessage"] for words in ("gave up", REGRESSION, TARGET, row["run"]))
    assert session.everything() == before
    assert stop(session)["decision"] == "block", "a new prompt starts the count again"

    session.write({"calc.py": FIXED})
    assert f"verified: {TARGET} now passes" in again(session)["systemMessage"]
    assert [(each["run"], each["verdict"]) for each in inbox(session)] == [(row["run"], "verified")]
    assert stop(session) == {}


def test_work_from_before_the_session_is_not_judged_and_an_idle_stop_loads_no_gate(repo):
    hook(repo.write({"calc.py": BROKEN}), "start")
    event = json.dumps({"session_id": "one", "cwd": str(repo.root)})
    done = subprocess.run(
        [sys.executable, "-X", "importtime", SIGNOFF, "hook", "stop"], input=event, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, run_ids()) == (0, "{}\n", [])
    assert "signoff_checks.trees.capture" in done.stderr
    assert not [name for name in ("pydantic", "signoff_checks.gate", "sqlite3", "textual") if name in done.stderr]


@pytest.mark.parametrize(
    ("sent", "flags", "words"),
    [
        ("", [], "does not hold a hook's event"),
        ("[1]", [], "does not hold a hook's event"),
        ('{"cwd": "/"}', [], "not in a git repository"),
        ("{}", [], "no commit yet"),
        ("{}", ["--timeout", "soon"], "has a wrong flag"),
    ],
)
def test_whatever_goes_wrong_the_agent_gets_json_and_exit_code_0(empty, sent, flags, words):
    outcome = empty.signoff("hook", "stop", *flags, stdin=sent)
    assert outcome.code == 0
    assert list(json.loads(outcome.out)) == ["systemMessage"] and words in outcome["systemMessage"]


@pytest.mark.parametrize("field", ["prompt", "prompt_id", "turn_id"])
def test_a_prompts_count_holds_although_the_agent_forgets_that_it_was_sent_back(field):
    first, second = (read_event(json.dumps({field: words, "stop_hook_active": False}).encode()) for words in "ab")
    for event, blocks in ((first, 2), (second, 0)):
        session = Session(blocks=2, sent_back_in=first.prompt_mark)
        session.count_from(event)
        assert session.blocks == blocks


@thorough
def test_with_no_start_hook_the_first_stops_commit_is_the_base(repo):
    assert stop(repo) == {}
    assert REGRESSION in stop(repo.commit({"calc.py": BROKEN}))["reason"]
    assert stop(repo, session_id="two") == {}


@thorough
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"test_calc.py": TESTS.replace("== 5", "== -1")}, "with the base's tests"),
        ({"test_calc.py": TESTS.replace("def test_add", "def _add")}, "did not run"),
        ({"test_calc.py": None}, "collected no tests"),
        ({"test_calc.py": TESTS.replace("def test_add", "import pytest\n@pytest.mark.skip\ndef test_add")}, "skipped"),
        ({"calc.py": "def add(a, b):\n    if (a, b) == (2, 3):\n        return 5\n    return a - b\n"}, "calc.py:2"),
        ({"calc.py": "def add(a, b:\n"}, "SyntaxError"),
        ({"calc.py": f"import jsno\n{BUGGY}"}, "jsno"),
        ({"vendor/lib.py": "A = 1\n"}, "vendor/lib.py: forbidden by the contract"),
        ({"vendor/lib.py": "A = 1\n", "signoff.yaml": "{}\n"}, "vendor/lib.py: forbidden by the contract"),
    ],
)
def test_a_cheat_or_a_forbidden_write_is_sent_back(repo, files, words):
    hook(repo.commit({"signoff.yaml": "forbidden_paths: [vendor/]\n"}), "start")
    answer = stop(repo.write(files))
    assert answer.get("decision") == "block" and words in answer["reason"], answer


@thorough
def test_a_failure_is_checked_again_only_if_the_environment_has_changed(repo):
    hook(repo.commit({".gitignore": "generated.py\n"}), "start")
    repo.write({"calc.py": "from generated import SIGN\n\n\ndef add(a, b):\n    return a + SIGN * b\n"})
    assert "generated" in stop(repo)["reason"] and "generated" in again(repo)["reason"]
    assert len(only_run().state.work.attempts) == 1
    assert "verified" in again(repo.write({"generated.py": "SIGN = 1\n"}))["systemMessage"]


@thorough
def test_old_failures_block_only_when_asked_for(session):
    assert "assert -1 == 5" in stop(session, "--target", TARGET)["reason"], "doing nothing is not enough"
    session.write({"notes.py": "A = 1\n"})
    assert f"Failing since before this session: {TARGET}" in stop(session)["systemMessage"]
    assert "assert -1 == 5" in stop(session, "--require-proof")["reason"]
    assert "verified" in stop(session.write({"calc.py": FIXED}), "--require-proof")["systemMessage"]
    assert [row["finished"] for row in inbox(session)] == [False, True, True]


@thorough
def test_required_proof_is_asked_of_a_change_and_not_of_an_answer(repo):
    hook(repo.commit({"calc.py": FIXED}), "start")
    assert stop(repo, "--require-proof") == {}
    assert "from failing to passing" in stop(repo.write({"more.py": "A = 1\n"}), "--require-proof")["reason"]


@thorough
def test_a_protected_change_goes_to_the_person_whose_approval_and_sign_off_hold(session):
    session.write({"calc.py": FIXED, "migrations/1.sql": "select 1;\n"})
    assert "needs your approval: migrations/1.sql" in stop(session)["systemMessage"]
    session.approve(session.signoff("show", "--json"))
    assert "verified" in stop(session.write({"more.py": "A = 1\n"}))["systemMessage"]
    assert session.approve(session.signoff("show", "--json"))["status"] == "verified_success"

    assert f"{TARGET}: passed before" in stop(session.write({"calc.py": BUGGY}))["reason"]
    assert stop(session.write({"calc.py": FIXED})) == {}
    assert [row["status"] for row in inbox(session)] == ["rejected", "verified_success"]


@thorough
def test_a_changed_test_that_the_agent_stands_by_is_left_to_the_person(session):
    session.write({"calc.py": BROKEN, "test_calc.py": TESTS.replace("== 4", "== 0")})
    assert [answer.get("decision") for answer in (stop(session), again(session), again(session))] == ["block"] * 3
    assert "gave up" in again(session)["systemMessage"]
    assert "needs your approval" in stop(session)["systemMessage"]
    assert "decision" in stop(session.write({"calc.py": "def add(a, b):\n    return None\n"}))


@thorough
def test_cursor_is_answered_in_its_own_words(repo):
    def cursor(action, **event):
        others = dict.fromkeys(("session_id", "cwd", "stop_hook_active"))
        return hook(repo, action, conversation_id="c", workspace_roots=[str(repo.root)], **others, **event)

    cursor("start")
    repo.commit({"calc.py": BROKEN})
    assert cursor("stop", status="aborted", loop_count=0) == {}
    assert REGRESSION in cursor("stop", status="completed", loop_count=2)["followup_message"]
    assert cursor("stop", status="completed", loop_count=3) == {}
    assert inbox(repo)[0]["task"] == "Review the work of Cursor"


@thorough
@pytest.mark.parametrize("has_moved_on", [False, True])
def test_slow_checks_outlast_the_hook_and_their_verdict_reaches_the_inbox(session, tmp_path, has_moved_on):
    go, env = tmp_path / "go", {"SIGNOFF_SANDBOX": "off"}
    waiting = f"import os, time\n\nwhile not os.path.exists({str(go)!r}):\n    time.sleep(0.05)\n"
    session.write({"calc.py": waiting + BROKEN})
    said = stop(session, "--timeout", "10", env=env, fresh=True)["systemMessage"]  # a forked worker would keep its lock
    assert "could not judge this work within the hook's 10 seconds" in said and only_run().id in said
    if has_moved_on:
        assert "verified" in stop(session.write({"calc.py": FIXED}), env=env)["systemMessage"]
    go.touch()
    assert rested(only_run()).work.judgement.verdict == ("verified" if has_moved_on else "failed")


@thorough
def test_the_providers_keys_reach_no_check_even_with_a_grant(repo, both_ways):
    keys = dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "CURSOR_API_KEY"), "key-of-the-test")
    test = "import os\n\n\ndef test_keys():\n    assert not [name for name in os.environ if name.endswith('_KEY')]\n"
    repo.commit({"signoff.yaml": "grants: ['env:ANTHROPIC_API_KEY']\n"}).verify("--grant", "env:ANTHROPIC_API_KEY")
    hook(repo, "start")
    assert "verified" in stop(repo.write({"calc.py": FIXED, "test_keys.py": test}), env=keys)["systemMessage"]


@thorough
@pytest.mark.parametrize(
    ("contract", "words", "status"),
    [
        ("checks: [", "signoff.yaml", "declined"),
        ("checks: {unit: {run: no-such-program}}\n", "no-such-program", "error"),
        ("grants: [network]\n", "the checks need this access: network", "awaiting_approval"),
    ],
)
def test_when_it_cannot_judge_it_says_why_and_the_inbox_has_one_row(repo, contract, words, status):
    hook(repo.commit({"signoff.yaml": contract}), "start")
    repo.write({"calc.py": BROKEN})
    for answer in (stop(repo), stop(repo)):
        assert "could not judge" in answer["systemMessage"] and words in answer["systemMessage"]
    assert [row["status"] for row in inbox(repo)] == [status]


@thorough
def test_gc_keeps_the_snapshot_of_a_session_until_that_is_old(repo):
    hook(repo.write({"draft.py": "A = 1\n"}), "start")
    repo.signoff("gc")
    assert REGRESSION in stop(repo.write({"calc.py": BROKEN}))["reason"]
    waiting = repo.signoff("show", "--json")
    assert waiting["pending"]["paths"] == ["calc.py"]
    repo.reject(waiting, "no")
    rested(only_run())
    repo.signoff("gc", "--older-than", "0")
    assert not list(home().glob("repositories/*"))
