"""`scripts/demo` in a fresh clone, when setting up goes wrong."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "-q", ROOT, tmp_path / "a clone"], check=True)
    shutil.copytree(ROOT / "scripts", tmp_path / "a clone/scripts", dirs_exist_ok=True)
    return tmp_path / "a clone"


@pytest.fixture
def programs(tmp_path):
    """All that is on PATH: git and a few of coreutils."""
    (folder := tmp_path / "programs").mkdir()
    for name in ("git", "cat", "cksum", "cut", "dirname", "mv", "rm", "touch", "true"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


def demo(clone, programs, **variables):
    env = os.environ | {"PATH": str(programs)} | variables
    result = subprocess.run([clone / "scripts/demo", "--headless"], env=env, input="", capture_output=True, text=True)
    return result.returncode, result.stderr


def test_no_python_is_named(clone, programs):
    assert demo(clone, programs) == (2, "Signoff needs Python 3.11 or later on PATH.\n")


def test_a_python_without_ensurepip_names_the_package_that_has_it(clone, programs, tmp_path):
    (programs / "python3").symlink_to(os.path.realpath(sys.executable))
    (tmp_path / "ensurepip.py").write_text("raise ImportError")
    code, output = demo(clone, programs, PYTHONPATH=str(tmp_path))
    assert (code, "apt install python3-venv" in output, (clone / ".venv").exists()) == (2, True, False)


def test_a_failed_installation_says_so_and_is_cleared_away(clone, programs):
    (programs / "python3").symlink_to(os.path.realpath(sys.executable))
    (clone / "constraints.txt").write_text("not a requirement\n")
    code, output = demo(clone, programs)
    assert (code, "did not finish" in output) == (2, True), output
    (packages,) = clone.glob(".venv/lib/python*/site-packages")
    (half_written := packages / "msgspec").mkdir()
    assert (demo(clone, programs)[0], half_written.exists()) == (2, False)
