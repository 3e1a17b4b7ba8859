"""A fault of the environment is an error with a remedy, and never something for the model to code around."""

import os
import shutil
import subprocess

import pytest

from support.basket import BUG, FIX, RED
from support.projects import PROJECTS, require
from support.repo import make_venv
from support.server import done, write

pytestmark = pytest.mark.thorough
OWN_PYTHON = {"SIGNOFF_PYTHON": None}


def test_a_declared_package_that_is_not_installed(empty):
    empty.commit(RED | {"basket.py": f"import httpx\n{BUG}", "requirements.txt": "httpx\n"})
    result = empty.write({"basket.py": f"try:\n    import httpx\nexcept ImportError:\n    pass\n{FIX}"}).verify()
    assert result["verdict"] == "error"
    assert (
        "asks for httpx, which is not installed. Install the project's dependencies (`pip install -r" in result.reasons
    )


def test_one_that_only_the_patch_uses_stops_a_run(empty, model):
    empty.commit(RED | {"requirements.txt": "httpx\ngunicorn\n"})
    assert empty.write({"basket.py": f"import made_up\n{FIX}"}).verify()["verdict"] == "failed"
    model.says([write("basket.py", f"import httpx\n{FIX}"), done()])
    result = empty.write(RED).run("--accept")
    assert (result["status"], "asks for httpx" in result["reason"], result["attempts"][0]["verdict"]) == (
        "error",
        True,
        None,
    )


def test_a_new_pin_is_not_judged_on_the_old_package(empty):
    packages = make_venv(empty.root / ".venv")
    (packages / "marshmallow-3.26.1.dist-info").mkdir()
    empty.commit(RED | {"requirements.txt": "marshmallow<4\n", ".gitignore": ".venv\n"})
    result = empty.write({"basket.py": FIX, "requirements.txt": "marshmallow>=4\n"}).verify(
        "--allow", ".", env=OWN_PYTHON
    )
    assert (result["verdict"], "marshmallow >=4, but 3.26.1 is installed" in result.reasons) == ("error", True)
    empty.write({"requirements.txt": "marshmallow>=3.20,<4\n"})
    assert empty.verify("--allow", ".", env=OWN_PYTHON)["verdict"] == "verified"


def test_source_that_no_commit_will_hold(empty):
    empty.commit(RED | {".gitignore": "lib/\n"})
    result = empty.write({"lib/mean.py": FIX, "basket.py": "from lib.mean import average as average\n"}).verify()
    assert result.reasons.startswith("lib/mean.py: the patch imports this file, but git ignores it, so no commit")


def test_an_old_build_is_not_taken_for_the_patch(empty):
    require(shutil.which("cc"), "a C compiler")
    test = "import ctypes\n\n\ndef test_add():\n    assert ctypes.CDLL('./fast.so').add(2, 3) == 5\n"
    source, build = "int add(int a, int b) { return a + b; }\n", "cc -shared -o fast.so fast.c"
    empty.commit(
        RED
        | {"fast.c": source, "test_fast.py": test, ".gitignore": "*.so\n", "Makefile": f"fast.so: fast.c\n\t{build}\n"}
    )
    subprocess.run(build.split(), cwd=empty.root, check=True)
    os.utime(empty.root / "fast.so", (0, 0))
    result = empty.write({"basket.py": FIX, "fast.c": source.replace("+", "-")}).verify()
    assert (result["verdict"], "fast.so, an old build" in result.reasons) == ("error", True)
    remedy = result.reasons.split("--check '")[1].split("'")[0]
    assert "test_add: passed before" in empty.verify("--check", remedy).reasons


def test_a_tool_that_the_sandbox_hides_is_named_by_the_gate_and_the_doctor(empty, tmp_path, sandbox):
    empty.write({"../sdk/real": "#!/bin/sh\n", "../shims/go": f"#!/bin/sh\nexec {tmp_path}/sdk/real\n"})
    for program in ("sdk/real", "shims/go"):
        (tmp_path / program).chmod(0o755)
    empty.commit(PROJECTS["go"].files | PROJECTS["go"].written("a + b"))
    path = {"PATH": f"{tmp_path}/shims:{os.environ['PATH']}"}
    result, doctor = empty.verify(env=path), empty.signoff("doctor", env=path)
    assert (result["verdict"], doctor.code) == ("error", 1)
    assert f"--grant read:{tmp_path}/sdk" in result.reasons
    assert f"--grant read:{tmp_path}/sdk" in doctor.out


def test_an_environment_without_bytecode_is_compiled_once_and_left_alone(empty, tmp_path, sandbox):
    packages = make_venv(empty.root / ".venv")
    for cache in list(packages.rglob("__pycache__")):
        shutil.rmtree(cache)
    compiled = """
        import sys
        from importlib.machinery import SourceFileLoader

        def test_nothing_is_compiled(monkeypatch):
            monkeypatch.setattr(SourceFileLoader, "source_to_code", None)
            del sys.modules["iniconfig"]
            import iniconfig
    """
    empty.commit(RED | {".gitignore": ".venv\n", "test_compiled.py": compiled}).write({"basket.py": FIX})
    assert empty.verify(env=OWN_PYTHON).check("pytest")["summary"] == "3 passed"
    assert not list(packages.rglob("*.pyc"))
