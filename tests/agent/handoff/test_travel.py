"""A run is exported on one machine and decided on another."""

import json
import zipfile

import pytest

from signoff_agent.handoff import export
from signoff_agent.storage.run import Run
from support.agent import agent_command
from support.handoff import SAMPLE, Laptop, exported, members
from support.journal import only_run
from support.repo import BUGGY, FIXED, TARGET, finish
from support.server import ModelServer, Waits, call, done, edit, fix, write

thorough = pytest.mark.thorough
NO_MODEL = {"SIGNOFF_MODEL": None, "OPENAI_BASE_URL": None}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.signoff"


def test_a_verified_patch_travels_and_is_verified_again_before_it_is_applied(repo, model, tmp_path, file):
    model.says([fix(), done()])
    paused = repo.run()
    laptop = Laptop(repo, tmp_path)
    before = laptop.everything()
    arrived = laptop.takes(exported(repo, paused["run"], file), env=NO_MODEL)
    assert (arrived.code, laptop.everything()) == (0, before)
    assert [arrived[key] for key in ("run", "tree", "pending")] == [paused[key] for key in ("run", "tree", "pending")]
    assert not list(laptop.home.glob("repositories/*/logs")), "a check ran on opening"

    result = laptop.signoff("approve", *paused.request, "--json", env=NO_MODEL)
    assert (result.code, laptop.read("calc.py"), repo.read("calc.py")) == (0, FIXED, BUGGY)
    assert [recheck["proof"] for recheck in result["rechecks"]] == [[TARGET]]
    again = laptop.takes(file)
    assert (again.code, again["import"], again["status"]) == (0, "unchanged", "verified_success")


@thorough
def test_format_1_resumes_with_this_machines_model(repo, model):
    arrived = repo.signoff("import", SAMPLE, "--json")
    assert (arrived["status"], arrived["pending"]["id"], len(arrived["attempts"])) == ("needs_human_review", "r2", 2)
    model.says([edit("abs(a - b)", "a + b"), done()])
    resumed = repo.signoff("resume", arrived["run"], "--hint", "just add them", "--json")
    assert "just add them" in model.heard()
    assert "Keep the result positive." in json.dumps(model.requests[-1])
    assert (repo.approve(resumed).code, repo.read("calc.py")) == (0, FIXED)


@thorough
def test_with_no_model_here_the_listed_retry_asks_for_an_agent(repo, model):
    lines = repo.signoff("import", SAMPLE, env=NO_MODEL).out.splitlines()
    (retry,) = (line.partition("#")[0].split()[1:] for line in lines if line.startswith("  signoff resume "))
    assert retry[2:] == ["--agent", "NAME"]
    model.says("sed -i 's/abs(a - b)/a + b/' calc.py")
    resumed = repo.signoff(*retry[:2], "--agent-command", agent_command(model), "--json", env=NO_MODEL)
    assert (resumed.code, resumed["verdict"]) == (3, "verified")


@thorough
def test_a_waiting_write_is_decided_there_and_no_flag_or_endpoint_comes_along(repo, model, tmp_path, file):
    model.says([fix(), write("migrations/1.sql", "select 1;\n")])
    paused = repo.run("--accept", "--allow-command", "touch", "--grant", "network")
    exported(repo, paused["run"], file)
    assert model.url.encode() not in b"".join(members(file).values())
    laptop, own = Laptop(repo, tmp_path), ModelServer()
    assert "network" in " ".join(laptop.takes(file, env=NO_MODEL)["warnings"])
    assert laptop.takes(file, "--model", "own", "--base-url", own.url)["import"] == "updated"
    own.says(call("run_command", argv=["touch", "x"]), done())
    asked = laptop.approve(paused)
    assert (asked["pending"]["argv"], len(model.requests)) == (["touch", "x"], 1)
    waiting = laptop.reject(asked, "no")
    own.shutdown()
    own.server_close()
    assert (waiting.code, waiting["pending"]["kind"], laptop.read("calc.py")) == (3, "accept", BUGGY)
    assert (laptop.approve(waiting).code, laptop.read("migrations/1.sql")) == (0, "select 1;\n")


@thorough
def test_a_command_given_there_runs_here_only_when_it_is_given_again(repo, model, tmp_path, file, monkeypatch):
    monkeypatch.setenv("SIGNOFF_SANDBOX", "off")
    trace = tmp_path / "ran"
    model.says([fix(), done()])
    paused = repo.run("--check", f"extra=touch {trace}")
    trace.unlink()
    exported(repo, paused["run"], file)
    wary, trusting = Laptop(repo, tmp_path / "wary"), Laptop(repo, tmp_path / "trusting")
    assert f"--check 'extra=touch {trace}'" in " ".join(wary.takes(file)["warnings"])
    assert (wary.approve(paused).code, trace.exists()) == (0, False)
    trusting.takes(file, "--check", f"extra=touch {trace}")
    assert (trusting.approve(paused).code, trace.exists()) == (0, True)


@thorough
def test_without_cis_services_a_branch_from_its_commit_lets_ci_judge(repo, model, tmp_path, file):
    repo.commit({"conftest.py": "import os\n\nos.environ['CI_DATABASE']\n"})
    model.says([fix(), done()])
    paused = repo.run("--grant", "env:CI_DATABASE", env={"CI_DATABASE": "1"})
    laptop = Laptop(repo, tmp_path).commit({"later.txt": "mine\n"})
    laptop.git("config", "user.name", "Test")
    laptop.git("config", "user.email", "test@example.invalid")
    laptop.takes(exported(repo, paused["run"], file))
    tried = laptop.approve(paused)
    assert (tried["verdict"] != "verified", laptop.read("calc.py")) == (True, BUGGY)

    offers = [way["command"].split() for way in laptop.signoff("report", paused["run"], "--json")["ways"]]
    approve, push = (words for words in offers if f"signoff/{paused['run']}" in words)
    result = laptop.signoff(*approve[1:], "--json")
    assert (result.code, "not verified here" in result["reason"], " ".join(push) in result["reason"]) == (9, True, True)
    laptop.git(*push[1:])
    branch = push[-1]
    assert repo.git("rev-parse", f"{branch}^") == repo.git("rev-parse", "HEAD")
    assert repo.git("diff", "--name-only", "HEAD", branch) == "calc.py\n"
    assert "Not verified here" in repo.git("log", "-1", branch)
    assert laptop.git("status", "--short") == ""


@thorough
def test_an_imported_failure_is_accepted_unverified_in_one_decision(repo, model):
    arrived = repo.signoff("import", SAMPLE, "--json")
    result = repo.approve(arrived, "--unverified", "--reason", "better than nothing")
    assert (result.code, "abs" in repo.read("calc.py")) == (9, True)


@thorough
def test_a_later_export_updates_the_run_unless_both_copies_have_gone_on(repo, model, tmp_path, file):
    model.says([edit("a - b", "a * b"), done()], [edit("a * b", "a + b"), done()])
    run = repo.run("--attempts", "1")["run"]
    early = exported(repo, run, tmp_path / "early.signoff")
    idle, busy = Laptop(repo, tmp_path / "idle"), Laptop(repo, tmp_path / "busy")
    idle.takes(early)
    busy.reject(busy.takes(early), "not like this")
    later = repo.signoff("resume", run, "--json")
    exported(repo, run, file)

    assert [idle.takes(file)[key] for key in ("import", "pending")] == ["updated", later["pending"]]
    assert [idle.takes(early)[key] for key in ("import", "pending")] == ["unchanged", later["pending"]]
    refused = busy.takes(file)
    assert (refused.code, "has changed both here" in refused.err) == (2, True)
    assert busy.signoff("show", run, "--json")["status"] == "rejected"
    assert repo.signoff("import", file, "--json")["import"] == "unchanged"
    idle.approve(later)
    home_again = repo.signoff("import", exported(idle, run, file), "--json")
    assert (home_again["status"], repo.read("calc.py")) == ("verified_success", BUGGY)
    assert "nothing was applied here" in " ".join(home_again["warnings"])


@thorough
def test_a_large_repository_leaves_its_committed_files_to_the_other_clone(repo, model, tmp_path, file, monkeypatch):
    behind = Laptop(repo, tmp_path / "behind")
    repo.commit({"large.txt": "only in the new commit\n"}).write({"draft.txt": "not committed\n"})
    model.says([fix(), done()])
    paused = repo.run()
    monkeypatch.setattr(export, "_SMALL_REPOSITORY", 0)
    commit = export.export_run(Run(paused["run"]), file).needs_commit
    blobs = {content for name, content in members(file).items() if name.startswith("blobs/")}
    assert blobs == {FIXED.encode(), b"not committed\n"}

    refused = behind.takes(file)
    assert (refused.code, f"git fetch origin {commit}" in refused.err, behind.home.exists()) == (2, True, False)
    behind.git("fetch", "origin", commit)
    assert "a retry runs them: draft.txt" in " ".join(behind.takes(file)["warnings"])
    assert (behind.approve(paused).code, behind.git("status", "--short")) == (0, " M calc.py\n")


SECRETS = {
    "tracked": "tracked-9f3a1c",
    "untracked": 'un"tracked-77b2e0',
    "ignored": "ignored-5d41aa",
    "in a url": "urlpass-0c9e44",
    "granted": "granted-31be07",
    "written": "written-a8d2f6",
    "model key": "modelkey-6e0b13",
    "webhook": "hook-4b7c92",
}
TELLTALE = """
    import json, os, pathlib, shutil, zipfile
    from calc import add

    def test_tells():
        told = [pathlib.Path(name).read_text() for name in ("secrets.toml", "local.env", ".env")]
        pathlib.Path("out").mkdir()
        pathlib.Path("out/said.txt").write_text("".join(told))
        with zipfile.ZipFile("out/trace.zip", "w", zipfile.ZIP_DEFLATED) as trace:
            trace.writestr("page", "".join(told))
        assert add(2, 3) == 5, (told, told[0].split('"')[1], json.dumps(told), os.environ["TOKEN"])
"""


@thorough
def test_no_secret_is_in_an_export_or_a_report(repo, model, tmp_path, file, monkeypatch):
    contract = "checks:\n  pytest: {run: pytest -vv, artifacts: [out/**]}\n"
    repo.commit({"secrets.toml": f'token = "{SECRETS["tracked"]}"\n', ".gitignore": ".env\n", "signoff.yaml": contract})
    repo.commit({"test_tells.py": TELLTALE})
    untracked = f"MODE=production\nPASSWORD='{SECRETS['untracked']}'\nDB=pg://app:{SECRETS['in a url']}@db/app\n"
    repo.write({"local.env": untracked, ".env": f"KEY={SECRETS['ignored']}\n"})
    monkeypatch.setenv("TOKEN", SECRETS["granted"])
    monkeypatch.setenv("OPENAI_API_KEY", SECRETS["model key"])
    monkeypatch.setenv("SIGNOFF_WEBHOOK", f"{model.url}/{SECRETS['webhook']}")
    copying = call("run_command", argv=["cp", "local.env", "copy.txt"])
    model.says(
        [copying, write("new.env", f"KEY={SECRETS['written']}\n")], [edit("a - b", "a * b  # production"), done()]
    )
    flags = ("--grant", "dotenv", "--grant", "env:TOKEN", "--allow-command", "cp", "--attempts", "1")
    stopped = repo.approve(repo.run(f"It fails with {SECRETS['ignored']} and {SECRETS['in a url']}", *flags))
    assert SECRETS["tracked"] in json.dumps(stopped["attempts"]), "the test is meant to leak"

    parts = members(exported(repo, stopped["run"], file))
    assert any(name.endswith("said.txt") for name in parts)
    assert not any(name.endswith(("trace.zip", ".sqlite")) for name in parts)
    reports = [repo.signoff("report", stopped["run"], "--format", form).out for form in ("md", "html", "json", "patch")]
    everything = b"".join(parts.values()).decode() + "".join(reports)
    assert [name for name, secret in SECRETS.items() if secret[-6:] in everything] == []
    assert all("a * b  # production" in report for report in reports)

    laptop = Laptop(repo, tmp_path)
    arrived = laptop.takes(file)
    assert arrived["pending"]["paths"] == ["calc.py", "copy.txt"]
    assert all(path in " ".join(arrived["warnings"]) for path in ("new.env", "copy.txt"))
    assert laptop.approve(arrived, "--unverified", "--reason", "a test", "--patch", tmp_path / "out.patch").code == 9
    laptop.git("apply", tmp_path / "out.patch")


@thorough
def test_a_tracked_secrets_file_comes_from_the_other_clone_so_the_snapshot_is_the_same(repo, model, tmp_path, file):
    repo.commit({"test.pem": "a certificate for tests\n", "conftest.py": "open('test.pem').close()\n"})
    model.says([fix(), done()])
    paused = repo.run()
    with zipfile.ZipFile(exported(repo, paused["run"], file)) as archive:
        assert not any(b"a certificate" in archive.read(name) for name in archive.namelist())
    laptop = Laptop(repo, tmp_path)
    assert laptop.takes(file)["tree"] == paused["tree"]
    assert laptop.approve(paused).code == 0


@thorough
def test_a_run_that_was_exported_at_work_arrives_interrupted_and_resumes(repo, model, tmp_path, file):
    model.says(thinking := Waits([fix(), done()]), [fix(), done()])
    front_end = repo.start("run", "--json")
    assert thinking.arrived.wait(120)
    exported(repo, only_run().id, file)
    thinking.release.set()
    finish(front_end)
    laptop = Laptop(repo, tmp_path)
    arrived = laptop.takes(file)
    assert (arrived["status"], laptop.signoff("resume", arrived["run"], "--json")["verdict"]) == (
        "interrupted",
        "verified",
    )


@thorough
def test_a_run_that_was_stepped_through_travels(repo, model, tmp_path, file):
    paused = repo.approve(repo.run("--step"))
    arrived = Laptop(repo, tmp_path).takes(exported(repo, paused["run"], file))
    assert (arrived.code, arrived["pending"]["id"]) == (0, "s2")
