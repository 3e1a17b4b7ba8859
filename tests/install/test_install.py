"""Signoff as users install it: outside the checkout, with the newest dependencies it allows, and once with the oldest.

These need a package index. By default each installer is tried once, and the sources and Pythons take turns.
`INSTALL_MATRIX=all` tries every combination. The Pythons are those on PATH; the git URL installs the last commit.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support import ROOT
from support.repo import BUGGY, FIXED, TESTS, make_venv
from support.server import done, edit, fix
from support.terminal import attached

INSTALLERS = ("pip", "pipx", "uv")
SOURCES = ("wheel", "git")
UV = Path(sys.executable).with_name("uv")
EVERY_MODULE = """
import importlib, pkgutil
for top in ("signoff_checks", "signoff_agent", "signoff_tui"):
    for module in pkgutil.walk_packages(importlib.import_module(top).__path__, f"{top}."):
        if not module.name.endswith("__main__") and ".injected." not in module.name:
            importlib.import_module(module.name)
"""


def pythons():
    """By version. A version manager's shim can be on PATH and not run."""
    found = {f"3.{sys.version_info.minor}": sys.executable}
    for minor, folder in itertools.product(range(11, 20), os.get_exec_path()):
        python = shutil.which(f"python3.{minor}", path=folder)
        if python and subprocess.run([python, "-c", "import ensurepip"], capture_output=True).returncode == 0:
            found.setdefault(f"3.{minor}", python)
    return found


PYTHONS = pythons()
FLOORS = ("floors", "wheel", min(PYTHONS))


def combinations():
    if os.environ.get("INSTALL_MATRIX") == "all":
        return list(itertools.product(INSTALLERS, SOURCES, PYTHONS))
    turns = zip(*map(itertools.cycle, (INSTALLERS, SOURCES, PYTHONS)), strict=False)
    return list(itertools.islice(turns, max(len(INSTALLERS), len(PYTHONS))))


def declared():
    """What users may install with Signoff. uv takes the oldest release only of what it is asked for by name."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (wanted for extra, wanted in project["optional-dependencies"].items() if extra != "dev")
    return list(itertools.chain(project["dependencies"], *extras))


def succeeds(*command, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd="/", env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="session")
def sources(tmp_path_factory):
    """The wheel is built from the source distribution, so a file that either lacks is missed."""
    dist = tmp_path_factory.mktemp("dist")
    succeeds(UV, "build", "--python", sys.executable, "--out-dir", dist, ROOT)
    return {"wheel": next(dist.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}


@pytest.fixture(scope="module", params=[*combinations(), FLOORS], ids="-".join)
def home(request, sources, tmp_path_factory):
    """A home directory with `.local/bin/signoff`, laid out as the installer does by default."""
    installer, source, version = request.param
    package, python = sources[source], PYTHONS[version]
    home = tmp_path_factory.mktemp("user")
    programs, data = home / ".local/bin", home / ".local/share"
    if installer == "pip":
        succeeds(python, "-m", "venv", home / "venv")
        succeeds(home / "venv/bin/pip", "install", package)
    elif installer == "floors":
        succeeds(UV, "venv", "--python", python, home / "venv")
        succeeds(UV, "pip", "install", "--python", home / "venv", "--resolution=lowest-direct", package, *declared())
        succeeds(home / "venv/bin/python", "-c", EVERY_MODULE)
    elif installer == "pipx":
        pipx = (UV, "tool", "run", "--python", sys.executable, "pipx")
        places = {"PIPX_HOME": data / "pipx", "PIPX_BIN_DIR": programs, "PIPX_MAN_DIR": data / "man"}
        succeeds(*pipx, "install", "--python", python, package, PIPX_DEFAULT_BACKEND="pip", **places)
    else:
        places = {"UV_TOOL_DIR": data / "uv/tools", "UV_TOOL_BIN_DIR": programs}
        succeeds(UV, "tool", "install", "--python", python, package, **places)
    if (home / "venv").exists():
        programs.mkdir(parents=True)
        (programs / "signoff").symlink_to(home / "venv/bin/signoff")
    yield home
    shutil.rmtree(home)


@pytest.fixture
def signoff(home, empty, sandbox, monkeypatch):
    """Runs the installed command in `empty`, with the sandbox on and no other Python tools on PATH."""
    for module in ("repo", "terminal"):
        monkeypatch.setattr(f"support.{module}.SIGNOFF", str(home / ".local/bin/signoff"))
    for name in ("SIGNOFF_PYTHON", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{os.defpath}")
    monkeypatch.setenv("SIGNOFF_SANDBOX", "require")
    return lambda *arguments: empty.signoff(*arguments, fresh=True)


def test_the_demo_is_verified_and_can_be_shown(signoff, empty):
    result = signoff("demo", "--headless", "--accept", "--json")
    assert (result["status"], result["sandboxed"]) == ("verified_success", True), result["reason"]
    assert signoff("report", result["run"], "-o", "run.html").code == 0
    assert "</html>" in empty.read("run.html")
    with attached(result["run"]) as terminal:
        terminal.sees("What happened")


def test_a_project_with_no_ruff_of_its_own_is_linted_and_repaired(signoff, empty, model):
    make_venv(empty.root / ".venv")
    empty.commit({"calc.py": BUGGY, "test_calc.py": TESTS, ".gitignore": ".venv\n"})
    doctor = signoff("doctor")
    assert doctor.code == 0, doctor.out

    model.turns.clear()
    model.says([fix(), edit("def add", "import os\ndef add"), done()], [edit("import os\n", ""), done()])
    result = signoff("run", "--accept", "--json")
    assert (result["status"], result["sandboxed"]) == ("verified_success", True), result["reason"]
    assert "F401" in str(result["attempts"][0]["reasons"])
    assert empty.read("calc.py") == FIXED


def test_the_shipped_tasks_are_all_there_and_one_is_judged(signoff, model):
    shipped = [task.stem for task in (ROOT / "agent/signoff_agent/bench/shipped").iterdir()]
    listed = signoff("bench", "--list").out
    assert [task for task in shipped if task not in listed] == []

    model.says(*[done()] * 4)
    arms = signoff("bench", "--limit", "1", "--attempts", "1", "--json")["arms"]
    assert (arms["baseline"]["false_completions"], arms["harness"]["escalations"]) == (1, 1)
