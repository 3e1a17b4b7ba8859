"""The CI recipes pass their linters, and their shell steps take a red build to a person's laptop."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.handoff import Laptop
from support.recipes import GIT_URL, RECIPES, Runner, gitlab_script, recipe
from support.repo import FIXED, TESTS
from support.server import Fails, call, done, edit, write
from support.team import Team

pytestmark = [pytest.mark.thorough, pytest.mark.skipif(sys.platform != "linux", reason="the runners are Linux")]
services = pytest.mark.parametrize("service", ["github", "gitlab"])
KEY = "modelkey-6e0b13"


def tool(name):
    found = shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    return found or (pytest.fail if os.environ.get("REQUIRE_LINTERS") else pytest.skip)(f"{name} is not installed")


def passes(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_github_recipes_pass_actionlint():
    passes(tool("actionlint"), "-shellcheck", tool("shellcheck"), *RECIPES.glob("github-*.yml"))


def test_the_recipes_fit_their_services_schemas():
    passes(tool("check-jsonschema"), "--builtin-schema", "github-workflows", *RECIPES.glob("github-*.yml"))
    passes(tool("check-jsonschema"), "--builtin-schema", "gitlab-ci", RECIPES / "gitlab.yml")


@pytest.mark.parametrize("job", ["signoff-repair", "signoff-verify"])
def test_the_gitlab_scripts_pass_shellcheck(job):
    passes(tool("shellcheck"), "--shell=sh", "-", input=gitlab_script(job))


def test_no_gitlab_job_can_start_a_pipeline_that_lacks_the_projects_own_jobs():
    """GitLab would gate the merge on that one alone. It starts none for `.post`, which every project has."""
    jobs = {name: job for name, job in recipe("gitlab.yml").items() if not name.startswith(".")}
    assert {name: job.get("stage") for name, job in jobs.items()} == dict.fromkeys(jobs, ".post")


@pytest.fixture
def repair(repo, model, tmp_path, service):
    tool("jq")
    usual = {"SIGNOFF_GIT_URL": GIT_URL, "SIGNOFF_MODEL": "m", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": KEY}

    def job(name="runner", prepare=lambda runner: None, **settings):
        prepare(runner := Runner(repo, tmp_path / name))
        if service == "github":
            return runner.github("github-repair.yml", "repair", usual | settings)
        return runner.gitlab("signoff-repair", usual | settings)

    return job


@services
def test_a_red_build_is_handed_over_and_decided_on_a_laptop(repo, model, tmp_path, repair, sandbox):
    asks = [call("run_command", argv=["touch", "x"]), write("migrations/1.sql", "select 1;\n")]
    model.says([*asks, call("run_command", argv=["python", "-m", "pytest", "--version"])])
    model.says([edit("a - b", "a + b"), done("Add them.\n::error::forged")])
    job = repair(GRANTS="env:CI_JOB_URL env:GITHUB_RUN_ID", SIGNOFF_WEBHOOK=f"{model.url}/hook")
    assert job.outcome.code == 0, job.outcome
    assert f"pipx install signoff[team] @ git+{GIT_URL}" in job.installed
    assert "run python" not in job.summary
    assert all(words in job.summary for words in ("run touch x: nobody is here", "write migrations/1.sql: nobody"))
    assert "Checks: `sandboxed`" in job.summary
    ((_, message),) = model.others
    assert re.search(r"needs approval.*/4711$", json.loads(message)["text"], re.DOTALL)
    assert KEY not in job.summary + job.outcome.out

    laptop = Laptop(repo, tmp_path)
    laptop.git("apply", "--check", job.uploaded / "repair.patch")
    fetch, *_, importing, attach = (line.split() for line in job.summary.split("~~~")[1].splitlines()[1:])
    laptop.git(*fetch[1:])
    assert (importing[:2], attach[:2]) == (["signoff", "import"], ["signoff", "attach"])
    arrived = laptop.takes(job.uploaded / "run.signoff")
    assert (arrived["run"], "env:GITHUB_RUN_ID" in " ".join(arrived["warnings"])) == (attach[2], True)
    assert (laptop.approve(arrived).code, laptop.read("calc.py")) == (0, FIXED)


@pytest.mark.thorough
@services
def test_with_a_team_the_repair_is_shared(repo, model, tmp_path, repair, postgres, sandbox):
    team = Team(postgres, repo, tmp_path)
    assert (owner := team.member("owner")).signoff("team", "init").code == 0
    model.says([edit("a - b", "a + b"), done()])
    job = repair(SIGNOFF_TEAM=team.address("ci"))
    assert job.outcome.code == 0, job.outcome
    assert [(row["status"], row["shared_by"]) for row in owner.listed().values()] == [("awaiting_approval", "ci")]


@services
def test_the_sandbox_is_required_unless_waived_and_a_fault_still_leaves_the_export(model, repair):
    def without_sandbox(runner):
        (broken := runner.folder / "bin/bwrap").write_text("#!/bin/sh\nexit 1\n")
        broken.chmod(0o755)

    refused = repair("strict", without_sandbox)
    assert (refused.outcome.code, "requires the sandbox" in refused.outcome.err, model.requests) == (2, True, [])
    model.says(Fails(401))
    waived = repair("waived", without_sandbox, SIGNOFF_SANDBOX="off")
    assert (waived.outcome.code, (waived.uploaded / "run.signoff").exists()) == (1, True)
    assert "not sandboxed" in waived.summary


@services
def test_a_missing_git_url_is_named(repair):
    job = repair(SIGNOFF_GIT_URL="")
    assert (job.outcome.code != 0, "SIGNOFF_GIT_URL: Set this variable" in job.outcome.err) == (True, True)


@services
@pytest.mark.parametrize(
    ("patch", "code", "verdict"),
    [
        ({"calc.py": FIXED}, 0, "verified: "),
        ({"calc.py": FIXED.replace("+", "*")}, 1, "failed: "),
        ({"test_calc.py": TESTS.replace("== 5", "== -1")}, 0, "  ! test_calc.py: protected (changes an existing test)"),
    ],
    ids=["a fix", "a wrong fix", "a weakened test"],
)
def test_verify_alone_judges_a_pull_request(repo, tmp_path, service, sandbox, patch, code, verdict):
    base = repo.git("rev-parse", "HEAD").strip()
    repo.git("switch", "-qc", "agent")
    repo.commit(patch).commit({"notes.txt": "a second commit\n"})
    settings = {"SIGNOFF_GIT_URL": GIT_URL, "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    if service == "github":
        repo.git("switch", "-q", "main")
        repo.git("merge", "-q", "--no-ff", "-m", "merge", "agent")
        job = Runner(repo, tmp_path / "runner", depth=2).github("github-verify.yml", "verify", settings)
        assert f"    {verdict}" in job.summary
    else:
        job = Runner(repo, tmp_path / "runner", depth=0).gitlab("signoff-verify", settings)
    assert (job.outcome.code, f"\n{verdict}" in job.outcome.out) == (code, True), job.outcome


@pytest.mark.parametrize(("source", "code"), [(FIXED, 0), (FIXED.replace("+", "*"), 1)], ids=["a fix", "a wrong fix"])
def test_a_gitlab_branch_pipeline_is_judged_from_where_it_left_the_default_branch(
    repo, tmp_path, sandbox, source, code
):
    repo.git("branch", "agent")
    repo.commit({"test_later.py": "def test_later():\n    pass\n"}).git("switch", "-q", "agent")
    runner = Runner(repo.commit({"calc.py": source}), tmp_path / "runner", depth=0)
    job = runner.gitlab("signoff-verify", {"SIGNOFF_GIT_URL": GIT_URL, "CI_DEFAULT_BRANCH": "main"})
    assert (job.outcome.code, "test_later" in job.outcome.out) == (code, False), job.outcome


def test_the_verify_recipes_hand_gaps_to_their_service(repo, tmp_path, sandbox):
    settings = {"SIGNOFF_GIT_URL": GIT_URL, "CI_MERGE_REQUEST_DIFF_BASE_SHA": repo.git("rev-parse", "HEAD").strip()}
    repo.commit({"calc.py": FIXED, "app.ini": "debug = yes\n"})
    printed = Runner(repo, tmp_path / "github", depth=2).github("github-verify.yml", "verify", settings).outcome
    assert (printed.code, printed.out.splitlines()[-1].partition(",title")[0]) == (
        0,
        "::warning file=app.ini,line=1,endLine=1",
    )
    runner = Runner(repo, tmp_path / "gitlab", depth=0)
    assert runner.gitlab("signoff-verify", settings).outcome.code == 0
    report = runner.checkout / recipe("gitlab.yml")["signoff-verify"]["artifacts"]["reports"]["codequality"]
    assert [issue["location"]["path"] for issue in json.loads(report.read_text())] == ["app.ini"]
