"""`approve --pr`, against a bare repository and a forge on loopback."""

import getpass
import os
from pathlib import Path

import pytest

from signoff_agent.storage.run import Run
from support.forge import TOKEN
from support.handoff import Laptop, escalated, exported
from support.repo import BUGGY, FIXED, TARGET
from support.screen import on_screen
from support.server import done, fix

thorough = pytest.mark.thorough
both_forges = pytest.mark.parametrize("forge", ["github", "gitlab"], indirect=True)


@pytest.fixture
def verified(repo, model):
    model.says([fix(), done("Add the numbers together.")])
    return repo.run


@pytest.mark.parametrize("forge", ["github", pytest.param("gitlab", marks=thorough)], indirect=True)
def test_a_verified_patch_becomes_one_pull_request_whatever_goes_wrong(repo, forge, verified):
    repo.git("switch", "-qc", "feature/vat")
    repo.git("push", "-q", "origin", "HEAD")
    waiting = verified()
    branch, again = f"signoff/{waiting['run']}", "signoff approve {} {} --pr".format(*waiting.request)
    forge.faults = [(502, "Bad gateway"), "hangs up"]
    failed = repo.approve(waiting, "--pr")
    assert (failed.code, "answered 502" in failed.err, again in failed.err, forge.pulls) == (1, True, True, [])
    assert again in repo.signoff("show").out
    assert "did not answer" in repo.approve(waiting, "--pr").err
    (pull,) = forge.pulls
    pull["state"] = "closed"  # so that the forge itself would take a second one
    for _ in range(2):
        result = repo.approve(waiting, "--pr")
        assert (result.code, result["pull_request"]["url"], len(forge.pulls)) == (0, pull["url"], 1)
    assert (pull["branch"], pull["base"], pull["draft"]) == (branch, "feature/vat", False)
    assert pull["title"] == "add the numbers together"
    assert all(words in pull["text"] for words in ("Signoff: accepted\n", TARGET, "+    return a + b"))
    assert (forge.git("rev-parse", f"{branch}^{{tree}}"), repo.read("calc.py")) == (result["tree"], BUGGY)
    assert forge.git("log", "-1", "--format=%(trailers:key=Approved-by,valueonly)", branch) == getpass.getuser()


@thorough
@both_forges
def test_an_unverified_patch_is_a_draft(repo, forge, model):
    waiting = escalated(repo, model)
    assert ("not verified" in repo.approve(waiting, "--pr").err, forge.heard) == (True, [])
    result = repo.approve(waiting, "--pr", "--branch", "try", "--unverified", "--reason", "let CI judge")
    (pull,) = forge.pulls
    assert (result.code, pull["branch"], pull["draft"], result["pull_request"]["is_draft"]) == (9, "try", True, True)
    assert "Signoff: accepted unverified" in pull["text"]


@thorough
def test_what_is_known_to_fail_leaves_the_request_open(repo, forge, verified):
    waiting = verified()
    for flags, env, complaint in [
        (["--pr"], {"FORGE_TOKEN": None}, "Set FORGE_TOKEN"),
        (["--pr"], {"FORGE_TOKEN": "an-expired-token"}, "answered 401: Bad credentials"),
        (["--pr", "--base", "mian"], {}, "no branch mian"),
        (["--pr", "--patch", "fix.patch"], {}, "does not go with --patch"),
        (["--base", "main"], {}, "Add --pr"),
    ]:
        refusal = repo.signoff("approve", *waiting.request, *flags, env=env).err
        assert complaint in refusal and "an-expired-token" not in refusal
    assert (Run(waiting["run"]).status(), repo.git("branch")) == ("awaiting_approval", "* main\n")


@thorough
def test_uncommitted_work_is_pushed_only_after_the_person_could_read_it(repo, forge, verified):
    repo.write({"plans.txt": "private\n"})
    waiting = verified()
    assert "would be pushed too: plans.txt" in repo.approve(waiting, "--pr").err
    assert (repo.approve(waiting, "--branch", "fix").code, forge.tip("fix")) == (0, "")
    assert (repo.approve(waiting, "--pr").code, forge.git("show", "fix:plans.txt")) == (0, "private")


@thorough
def test_someone_elses_branch_and_pull_request_are_left_alone(repo, forge, verified):
    repo.git("push", "-q", "origin", "HEAD:refs/heads/fix")
    forge.create({"head": "fix", "base": "main", "title": "Another", "body": ""})
    result = repo.approve(verified(), "--pr", "--branch", "fix")
    assert (result.code, "another branch called fix" in result.err, forge.tip("fix")) == (1, True, forge.tip("main"))


@thorough
def test_the_token_is_in_no_message_no_stored_file_and_no_report(repo, forge, verified):
    for hook in ("pre-commit", "pre-push"):
        repo.script(f".git/hooks/{hook}", 'rm "$0"; echo "refused $FORGE_TOKEN" >&2; exit 1')
    uncommitted = repo.approve(verified(f"add is wrong, {TOKEN}"), "--pr")
    forge.faults = [(301, {"message": f"Moved for {TOKEN}"})]
    unpushed, moved, opened = (repo.approve(uncommitted, "--pr") for _ in range(3))
    assert ("refused" in uncommitted["reason"], "refused" in unpushed.err, opened.code) == (True, True, 0)
    assert ("has moved" in moved.err, "/elsewhere" in forge.heard) == (True, False)
    said = [result.out + result.err for result in (uncommitted, unpushed, moved, opened)]
    stored = [file.read_bytes() for file in Path(os.environ["SIGNOFF_HOME"]).rglob("*") if file.is_file()]
    assert TOKEN not in repr([said, stored, forge.pulls, forge.git("log", "--all")])


@thorough
def test_an_import_is_verified_here_first_and_its_word_pushes_nothing(repo, forge, verified, tmp_path):
    waiting, laptop = verified(), Laptop(repo, tmp_path)
    forge.hosts(laptop)
    laptop.takes(exported(repo, waiting["run"], tmp_path / "waiting.signoff"))
    result = laptop.approve(waiting, "--pr")
    assert (result.code, len(result["rechecks"]), [pull["draft"] for pull in forge.pulls]) == (0, 1, [False])
    repo.approve(waiting, "--branch", "theirs")
    laptop.home = tmp_path / "another home"
    laptop.takes(exported(repo, waiting["run"], tmp_path / "ended.signoff"))
    laptop.git("fetch", "-q", repo.root, "theirs")
    assert (laptop.approve(waiting, "--pr").code, forge.tip("theirs")) == (2, "")


@thorough
def test_the_key_opens_it_and_tries_again_after_a_fault(repo, forge, verified):
    forge.faults = [(503, {"message": "Down for repairs"})]

    async def story(terminal):
        await terminal.sees("p pull request")
        await terminal.press("p")
        await terminal.answers("into the branch", "main")
        await terminal.answers("new branch", "fix")
        await terminal.sees("Edit COMMIT_EDITMSG")
        await terminal.press("ctrl+s")
        await terminal.sees("Down for repairs", "p pull request")
        await terminal.press("p")
        await terminal.answers("into the branch", "main")
        await terminal.sees(f"Opened {forge.url}/team/calc/1")

    on_screen(verified()["run"], story)
    assert (len(forge.pulls), forge.git("show", "fix:calc.py")) == (1, FIXED.strip())
