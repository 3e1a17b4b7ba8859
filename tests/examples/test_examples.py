"""The examples with their real tools. They need a package index, Chromium, and PostgreSQL at $PGHOST."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT
from support.server import done, edit

EXAMPLES = ROOT / "examples"


def install(repo, name, *commands):
    shutil.copytree(EXAMPLES / name, repo.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    for command in commands:
        subprocess.run(command, cwd=repo.root, check=True)
    return repo.commit()


def test_a_dead_button_is_caught_in_the_browser_and_its_evidence_fed_back(empty, model, sandbox):
    repo = install(empty, "checkout", ["npm", "install", "--no-audit", "--no-fund"])
    model.says([edit("dataset.items", "dataset.basket", "src/main.ts"), done("The unit tests pass.")])
    model.says([edit("dataset.basket", "dataset.cart", "src/main.ts"), done()])
    result = repo.run("--accept")
    assert result["status"] == "verified_success", result["reason"]
    checks = {check["name"]: check for check in result["attempts"][0]["checks"]}
    assert {name: (check["layer"], check["status"]) for name, check in checks.items()} == {
        "typecheck": ("static", "passed"),
        "lint": ("static", "passed"),
        "build": ("static", "passed"),
        "test": ("behavioral", "passed"),
        "test:e2e": ("behavioral", "failed"),
        "serves": ("runtime", "passed"),
    }
    kept = {Path(path).name for path in checks["test:e2e"]["artifacts"] if Path(path).stat().st_size}
    assert kept >= {"trace.zip", "test-failed-1.png", "console-errors.txt"}
    assert '"undefined" is not valid JSON' in model.requests[1]["messages"][-1]["content"]

    hidden = "// @ts-expect-error it is fine\nexport const cents: number = 'none';\n"
    hidden += "// eslint-disable-next-line\nexport const loose: any = 1;\n"
    reasons = repo.write({"src/extra.ts": hidden}).verify().reasons
    assert "src/extra.ts:2: without the patch's suppressions and settings: TS2322" in reasons
    assert (
        "src/extra.ts:4: without the patch's suppressions and settings: @typescript-eslint/no-explicit-any" in reasons
    )


def test_django_on_postgresql_names_each_missing_grant_and_then_verifies(empty, sandbox, monkeypatch):
    monkeypatch.delenv("SIGNOFF_PYTHON")
    pip = [".venv/bin/python", "-m", "pip", "install", "--quiet", "-r", "requirements.txt"]
    repo = install(empty, "library", [sys.executable, "-m", "venv", ".venv"], pip)
    source = "packages/catalog/src/catalog/models.py"
    buggy = repo.read(source)
    repo.write({source: buggy.replace("__contains", "__overlap")})
    assert "--grant env:PGHOST" in repo.verify().reasons
    socket = f"socket:{os.environ['PGHOST']}/.s.PGSQL.5432"
    assert f"--grant {socket}" in repo.verify("--grant", "env:PGHOST").reasons
    assert repo.verify("--grant", socket)["proof"] == ["tests/test_shelf.py::test_one_subject_in_common_is_enough"]
    assert repo.write({source: f"# a comment\n{buggy}"}).verify("--grant", socket)["verdict"] == "failed"
