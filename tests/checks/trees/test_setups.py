"""A whole run, from the snapshot to a commit and an import, in repositories and surroundings that are not the usual."""

import os
import shutil

import pytest

from support.gits import needs_reftable
from support.handoff import Laptop, exported
from support.repo import FIXED
from support.server import done, fix

pytestmark = pytest.mark.thorough


def repaired(repo, model, **options):
    model.says([fix(), done()])
    result = repo.run("--accept", "--branch", "fix", **options)
    assert result.code == 0, result
    return result


@pytest.mark.parametrize(
    "option", ["--object-format=sha256", pytest.param("--ref-format=reftable", marks=needs_reftable)]
)
def test_other_ways_to_store_objects_and_refs(repo, model, tmp_path, option):
    shutil.rmtree(repo.root / ".git")
    repo.git("init", "-q", "-b", "main", option)
    model.says([fix(), done()])
    waiting = repo.commit().run()
    laptop = Laptop(repo, tmp_path)
    arrived = laptop.takes(exported(repo, waiting["run"], tmp_path / "run.signoff"))
    assert (laptop.approve(arrived).code, laptop.read("calc.py")) == (0, FIXED)
    assert repo.approve(waiting, "--branch", "fix").code == 0
    repo.git("switch", "-q", "fix")
    assert repo.verify("--base", "main")["verdict"] == "verified"


def test_git_3s_defaults_around_an_older_repository(repo, model):
    settings = "'init.defaultObjectFormat=sha256' 'init.defaultRefFormat=reftable' 'safe.bareRepository=explicit'"
    defaults = {"GIT_DEFAULT_HASH": "sha256", "GIT_DEFAULT_REF_FORMAT": "reftable", "GIT_CONFIG_PARAMETERS": settings}
    result = repaired(repo, model, env=defaults)
    assert repo.git("rev-parse", "fix^{tree}") == f"{result['tree']}\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a repository away")
def test_safe_directory_in_the_environment_is_honoured_and_no_setting_reaches_the_store(repo, model, monkeypatch):
    for folder in (repo.root, repo.root / ".git"):
        os.chown(folder, 4711, 4711)
    if "safe.directory" not in repo.verify().err:
        pytest.skip("this git trusts everyone's repositories")
    settings = {"safe.directory": str(repo.root), "core.symlinks": "false", "core.fileMode": "false"}
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for number, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    repo.write({"test_mode.py": "import os\n\n\ndef test_mode():\n    assert os.access('run', os.X_OK)\n"})
    result = repaired(repo.script("run", "true"), model)
    assert (len(result["targets"]), repo.git("show", "fix:calc.py")) == (1, FIXED)
