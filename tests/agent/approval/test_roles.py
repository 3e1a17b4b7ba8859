"""The permission matrix, at the tool boundary and on decisions."""

import pytest

from support.repo import BUGGY, FIXED
from support.server import call, done, edit, fix, write

pytestmark = pytest.mark.thorough
PEOPLE = '[people]\ndev = "engineer"\npager = "OnCall"\nboss = "admin"\n'


def by(name):
    return {"env": {"LOGNAME": name}}


@pytest.fixture(autouse=True)
def config(tmp_path):
    (tmp_path / "config.toml").write_text(PEOPLE)
    return tmp_path / "config.toml"


def test_tools_go_by_role_and_environment_but_reads_are_always_allowed(repo, model):
    tried = [call("read_file", path="calc.py"), fix(), call("run_command", argv=["true"]), call("deploy")]
    model.says(tried, call("ask_human", question="Well?"))
    result = repo.run("--env", "prod", **by("dev"))
    read, edited, ran, unknown = model.results()
    assert ("a - b" in read, "no tool `deploy`" in unknown, result["diff"]) == (True, True, "")
    assert edited == "Error: dev (engineer) may not change files in prod. That takes the role oncall or admin."
    assert [refusal["what"] for refusal in result["refusals"]] == ["edit_file calc.py", "run_command true"]
    assert "may not run commands" in ran


def test_a_refused_decision_names_the_role_that_could_and_the_record_keeps_the_role(repo, model):
    model.says(write("uv.lock", "x"), [edit("a - b", "a * b"), done()])
    paused = repo.run("--env", "staging", "--attempts", "1", **by("dev"))
    for name in ("dev", "stranger"):
        refused = repo.signoff("approve", *paused.request, **by(name))
        assert (refused.code, "That takes the role" in refused.err) == (2, True)
    stopped = repo.signoff("approve", *paused.request, "--json", **by("pager"))
    assert "(viewer) may not steer or resume" in repo.signoff("resume", paused["run"], **by("stranger")).err
    regardless = ("approve", *stopped.request, "--unverified", "--reason", "outage", "--json")
    assert (repo.signoff(*regardless, **by("dev")).code, repo.read("calc.py")) == (2, BUGGY)
    decision = repo.signoff(*regardless, **by("boss"))["decisions"][-1]
    assert (decision["who"], decision["role"], decision["why"]) == ("boss", "admin", "outage")
    assert decision["at"] > stopped["started_at"]


def test_the_machines_matrix_beats_the_users_and_binds_flags_too(repo, model, tmp_path, monkeypatch):
    repo.write({"../etc/signoff/config.toml": '[people]\nboss = "engineer"\n[permissions.dev]\nengineer = ["edit"]\n'})
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "etc"))
    assert "may not accept a patch in dev. No role may." in repo.run("--accept", **by("boss")).err
    monkeypatch.delenv("XDG_CONFIG_DIRS")
    model.says([fix(), done()])
    assert (repo.run("--accept", **by("boss")).code, repo.read("calc.py")) == (0, FIXED)


def test_a_misspelt_matrix_stops_the_run_from_starting(repo, model, config):
    config.write_text(f'{PEOPLE}[permissions.prod]\noncall = ["acept"]\n')
    refused = repo.run()
    assert (refused.code, "Did you mean `accept`?" in refused.err) == (2, True)
