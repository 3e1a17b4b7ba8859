"""The snapshot is what is judged, in the project's own environment."""

import pytest

from signoff_checks.execution.toolchains import find_python
from support.repo import BUGGY, FIXED, TESTS, make_venv

OWN_PYTHON = {"SIGNOFF_PYTHON": None}
FINDER = """
import importlib.util, sys

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "calc":
            return importlib.util.spec_from_file_location(name, {folder!r} + "/calc/__init__.py")

sys.meta_path.append(Finder)
"""


def install_editable(repo, kind):
    packages, source = make_venv(repo.root / ".venv"), repo.root / "lib"
    if kind == "pth":
        (packages / "calc.pth").write_text(f"{source}\n")
    elif kind == "finder":
        (packages / "calc_finder.py").write_text(FINDER.format(folder=str(source)))
        (packages / "calc.pth").write_text("import calc_finder\n")
    else:
        farm = repo.root / "build/__editable__.calc/calc"
        farm.mkdir(parents=True)
        for file in (source / "calc").iterdir():
            (farm / file.name).symlink_to(file)
        (packages / "calc.pth").write_text(f"{farm.parent}\n")


@pytest.mark.parametrize("kind", ["pth", "finder", "link farm"])
@pytest.mark.thorough
def test_an_editable_install_with_a_generated_file(empty, kind, both_ways):
    """The baseline is red only if the base is imported, although the checkout holds the fix."""
    ignored = ".venv\nbuild\n_version.py\n"
    package = {
        "lib/calc/__init__.py": "from calc import _version\nfrom calc.sums import add\n",
        "lib/calc/sums.py": BUGGY,
    }
    empty.commit({**package, "lib/calc/_version.py": "", "tests/test_calc.py": TESTS, ".gitignore": ignored})
    install_editable(empty, kind)
    assert empty.write({"lib/calc/sums.py": FIXED}).verify(env=OWN_PYTHON)["verdict"] == "verified"


@pytest.mark.thorough
def test_a_namespace_package_and_a_subprocess_see_the_snapshot(empty, both_ways):
    test = """
        import subprocess, sys

        def test_add():
            subprocess.run([sys.executable, "-c", "from acme.calc import add; assert add(2, 3) == 5"], check=True)
    """
    empty.commit({"src/acme/calc.py": BUGGY, "tests/test_calc.py": test})
    (make_venv(empty.root / "venv") / "acme.pth").write_text(f"{empty.root}/src\n")  # and nobody ignored it
    assert empty.write({"src/acme/calc.py": FIXED}).verify(env=OWN_PYTHON)["verdict"] == "verified"


def test_an_installed_copy_is_the_wrong_code(empty):
    empty.commit({"src/calc/__init__.py": BUGGY, "tests/test_calc.py": TESTS, ".gitignore": ".venv\n"})
    (make_venv(empty.root / ".venv") / "calc.py").write_text(FIXED)
    result = empty.verify(env=OWN_PYTHON)
    assert result["verdict"] == "error"
    assert "site-packages/calc.py instead of this file. Install the project editable" in result.reasons


@pytest.mark.parametrize("cwd", [".", "backend", "backend/tests"])
@pytest.mark.thorough
def test_a_project_in_a_sub_folder(empty, cwd):
    files = {"backend/pyproject.toml": "", "backend/src/calc.py": BUGGY, "backend/tests/test_calc.py": TESTS}
    empty.commit(files).write({"backend/src/calc.py": FIXED})
    result = empty.verify("--target", "backend/tests/test_calc.py::test_add", cwd=cwd)
    assert result["proof"] == ["tests/test_calc.py::test_add"]


def test_the_interpreter_is_found_as_its_developers_would(empty, tmp_path, monkeypatch):
    def environment(prefix):
        (prefix / "bin").mkdir(parents=True)
        (prefix / "bin/python").touch(mode=0o755)
        return str(prefix / "bin/python")

    def found(setting=None):
        return find_python(empty.root, ".", setting)

    monkeypatch.delenv("SIGNOFF_PYTHON")
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "base"))
    assert environment(tmp_path / "base") == found()
    monkeypatch.setenv("HOME", str(tmp_path))
    empty.write({"environment.yml": "name: shop\n", "../.conda/environments.txt": f"{tmp_path}/envs/shop\n"})
    assert environment(tmp_path / "envs/shop") == found()
    empty.write({"poetry.lock": "", "../tools/poetry": f"#!/bin/sh\necho {tmp_path}/poetry\n"})
    (tmp_path / "tools/poetry").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"))
    assert environment(tmp_path / "poetry") == found()
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    assert environment(tmp_path / "active") == found()
    assert environment(empty.root / ".venv") == found()
    empty.write({"uv.lock": ""})
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", "elsewhere")
    assert environment(empty.root / "elsewhere") == found()
    assert environment(empty.root / "chosen") == found("chosen/bin/python")


@pytest.mark.thorough
def test_converted_line_endings_are_not_taken_for_a_change(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.write({"test_calc.py": None, "calc.py": None}).git("checkout", ".")
    result = repo.write({"calc.py": FIXED.replace("\n", "\r\n")}).verify()
    assert (result["verdict"], result["findings"]) == ("verified", [])


@pytest.mark.thorough
def test_tests_can_ask_git_about_their_project(repo, both_ways):
    test = """
        import subprocess

        def test_version():
            assert subprocess.check_output(["git", "describe", "--tags"]) == b"v1\\n"
            assert b"calc.py" in subprocess.check_output(["git", "ls-files"])
    """
    repo.commit({"test_git.py": test}).git("tag", "v1")
    assert repo.write({"calc.py": FIXED}).verify().check("pytest")["summary"] == "3 passed"
