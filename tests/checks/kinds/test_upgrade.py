"""An upgrade is judged on packages that were installed from its manifests."""

import shutil
import subprocess

import pytest

from support.packages import APP, WITH_UV, npm_project, package_json, python_project, requirements
from support.projects import require

pytestmark = pytest.mark.thorough
UPGRADE = ("--kind", "upgrade", "--allow-protected", "--grant", "network")
ADAPTED = {"app.py": APP.replace("cents", "to_cents")}


def test_with_pip(empty, monkeypatch):
    repo = python_project(empty, monkeypatch).write({"requirements.txt": requirements(2)})
    refused = repo.verify(*UPGRADE[:3])
    assert (refused["verdict"], refused.findings("environment")[0]["grant"]) == ("error", "network")
    broken = repo.verify(*UPGRADE)
    assert (broken["verdict"], "has no attribute 'cents'" in broken.reasons) == ("failed", True), broken.reasons
    before = repo.write(ADAPTED).everything()
    result = repo.verify(*UPGRADE)
    assert (result["verdict"], result["reasons"][0].partition(":")[0]) == ("verified", "money 1 → 2"), result.reasons
    assert "run `pip install -r requirements.txt`" in result.reasons
    assert repo.everything() == before


def test_with_uv(empty, monkeypatch):
    def locked(version):
        project = (
            f'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["money=={version}"]\n'
        )
        repo.write({"pyproject.toml": f'{project}[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n'})
        subprocess.run(
            [shutil.which("uv", path=WITH_UV["PATH"]), "lock", "-q", "--offline", "--no-cache"],
            cwd=repo.root,
            check=True,
        )

    repo = python_project(empty, monkeypatch, {"README": ""})
    locked(1)
    repo.commit()
    locked(2)
    result = repo.write(ADAPTED).verify(*UPGRADE, env=WITH_UV)
    assert (result["verdict"], "money 1 → 2" in result.reasons, "uv sync" in result.reasons) == (
        "verified",
        True,
        True,
    ), result.reasons


def test_with_npm(empty):
    require(shutil.which("npm"), "npm")
    repo = npm_project(empty).write({"package.json": package_json(2)})
    assert repo.verify(*UPGRADE)["verdict"] == "failed"
    result = repo.write({"app.js": repo.read("app.js").replace("cents", "toCents")}).verify(*UPGRADE)
    assert (result["verdict"], "money 1.0.0 → 2.0.0" in result.reasons) == ("verified", True), result.reasons


def test_a_manifest_that_it_cannot_install_is_unproven(empty, monkeypatch):
    result = python_project(empty, monkeypatch).write({"Pipfile": "[packages]\n"}).verify(*UPGRADE)
    assert (result["verdict"], "`setup`" in result.reasons) == ("unproven", True)
