"""What a check can reach, and what it is told when it cannot."""

import os
import shutil
import socket
import sys
import zipfile
from pathlib import Path

import pytest

from support.repo import BUGGY, FIXED, TESTS, make_venv

SECRET = "hunter2-hunter2"


def needing(line):
    """A suite whose tests all need something in their set-up."""
    fixture = f"import os, socket, pytest\n\n\n@pytest.fixture(autouse=True)\ndef service():\n    {line}\n"
    return {"conftest.py": fixture, ".gitignore": ".env\n"}


def test_a_check_sees_and_writes_nothing_outside_its_snapshot(repo, sandbox, tmp_path):
    (tmp_path / "private").write_text("mine")
    with socket.create_server(("127.0.0.1", 0)) as server:
        test = f"""
            import os, socket, sys, pytest

            def test_confined():
                assert not os.path.exists({str(tmp_path / "private")!r})
                assert not os.path.exists(".env")
                assert "DEPLOY_TOKEN" not in os.environ
                open("litter", "w").close()
                with pytest.raises(OSError):
                    open(sys.prefix + "/litter", "w")
                with pytest.raises(OSError):
                    socket.create_connection({server.getsockname()})
        """
        repo.commit({"test_confined.py": test, ".gitignore": ".env\n"}).write({"calc.py": FIXED, ".env": "A=1"})
        assert repo.verify(env={"DEPLOY_TOKEN": SECRET}).check("pytest")["summary"] == "3 passed"
    assert not (repo.root / "litter").exists()


@pytest.mark.parametrize("source", ["variable", "dotenv"])
@pytest.mark.thorough
def test_a_missing_secret_names_its_grant_and_is_masked_once_granted(repo, both_ways, source):
    if source == "variable":
        line, grant, env = "value = os.environ['DB_PASSWORD']", "env:DB_PASSWORD", {"DB_PASSWORD": SECRET}
    else:
        line, grant, env = "value = open('.env').read()", "dotenv", {}
    repo.commit(needing(f"{line}; print(value)")).write({".env": f"OTHER={SECRET}\n"})
    refused = repo.verify(env=env)
    assert refused["verdict"] == "error"
    assert f"--grant {grant}" in refused.reasons
    granted = repo.verify("--grant", grant, env=env)
    log = Path(granted.check("pytest")["log"]).read_text()
    assert granted["verdict"] == "failed"
    assert "[masked]" in log
    assert not [path for path in Path(os.environ["SIGNOFF_HOME"]).glob("*/*/[bl][ao]*/**/*") if leaks(path)]


def leaks(path):
    return path.is_file() and SECRET.encode() in path.read_bytes()


@pytest.mark.thorough
def test_a_service_on_the_machine_needs_the_network_grant(repo, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as server:
        repo.commit(needing(f"socket.create_connection({server.getsockname()}).close()")).write({"calc.py": FIXED})
        assert "--grant network" in repo.verify().reasons
        assert repo.verify("--grant", "network")["verdict"] == "verified"
    assert "Start it" in repo.commit().verify("--grant", "network").reasons


@pytest.mark.thorough
def test_a_unix_socket_needs_its_grant(repo, sandbox, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "db"
    with socket.create_server(str(path), family=socket.AF_UNIX):
        repo.commit(needing(f"socket.socket(socket.AF_UNIX).connect({str(path)!r})")).write({"calc.py": FIXED})
        assert f"--grant socket:{path}" in repo.verify().reasons
        assert repo.verify("--grant", f"socket:{path}")["verdict"] == "verified"


def test_a_set_up_error_from_the_projects_own_bug_is_a_failure_to_repair(repo):
    repo.commit(needing("from calc import add; assert add(1, 1) == 2")).write({"calc.py": FIXED})
    assert repo.verify()["verdict"] == "verified"


def test_a_contracts_grant_counts_only_once_confirmed(repo):
    repo.commit({**needing("os.environ['DB_URL']"), "signoff.yaml": "grants: [env:DB_URL]\n"}).write({"calc.py": FIXED})
    env, before = {"DB_URL": "sqlite://"}, repo.everything()
    assert repo.verify(env=env)["verdict"] == "error"
    assert repo.verify("--grant", "env:DB_URL", env=env)["verdict"] == "verified"
    assert repo.verify(env=env)["verdict"] == "verified"
    assert repo.everything() == before


def test_a_process_left_holding_the_pipe_is_ended_and_the_output_kept(repo, both_ways, tmp_path):
    marker = f"299.{os.getpid()}"
    result = repo.verify("--check", f"leaves=sleep {marker} & echo kept")
    assert Path(result.check("leaves")["log"]).read_text() == "kept\n"
    assert not [row for row in os.popen("ps -eo args") if row.startswith(f"sleep {marker}")]


def test_checks_that_can_share_a_database_take_turns(empty, tmp_path):
    use = f"mkdir {tmp_path}/busy && python -c 'sum(range(9**7))' && rmdir {tmp_path}/busy"
    flags = [word for name in "abc" for word in ("--check", f"{name}={use}")]
    result = empty.commit().verify(*flags, env={"SIGNOFF_SANDBOX": "off"})
    assert [check["status"] for check in result["checks"]] == ["passed"] * 3


def test_without_a_sandbox_a_changed_checkout_is_reported(repo):
    repo.write({"calc.py": FIXED})
    result = repo.verify("--check", f"rogue=touch '{repo.root}/litter'", env={"SIGNOFF_SANDBOX": "off"})
    assert "litter" in result.findings("checkout-changed")[0]["message"]


def test_the_probe_notices_a_bubblewrap_that_cannot_isolate_the_network(repo, sandbox, tmp_path):
    script = f"""#!/bin/sh
case "$*" in *--share-net*) exec {shutil.which("bwrap")} "$@";; esac
echo "bwrap: loopback: Failed RTM_NEWADDR" >&2; exit 1
"""
    repo.write({"../tools/bwrap": script, "calc.py": FIXED})
    (tmp_path / "tools/bwrap").chmod(0o755)
    result = repo.signoff("verify", env={"PATH": f"{tmp_path}/tools:{os.environ['PATH']}"})
    assert result.code == 0
    assert "not sandboxed: bubblewrap cannot isolate the network" in result.out
    assert "allow it user namespaces" in result.out


@pytest.mark.thorough
def test_uv_run_neither_syncs_nor_touches_the_environment(repo, both_ways):
    from uv import find_uv_bin

    make_venv(repo.root / ".venv")
    project = '[project]\nname = "calc"\nversion = "1"\ndependencies = ["never-installed"]\n'
    before = repo.commit({"pyproject.toml": project, ".gitignore": ".venv\n"}).write({"calc.py": FIXED}).everything()
    env = {"SIGNOFF_PYTHON": None, "PATH": f"{Path(find_uv_bin()).parent}:{os.environ['PATH']}"}
    assert repo.verify("--check", "pytest=uv run python -m pytest", env=env)["verdict"] == "verified"
    assert repo.everything() == before


@pytest.mark.thorough
def test_an_approved_setup_builds_a_private_environment_for_a_pin(empty, both_ways):
    for version, source in ((1, BUGGY), (2, FIXED)):
        (empty.root / "wheels").mkdir(exist_ok=True)
        with zipfile.ZipFile(empty.root / f"wheels/calc-{version}-py3-none-any.whl", "w") as wheel:
            wheel.writestr("calc.py", source)
            wheel.writestr(
                f"calc-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: calc\nVersion: {version}\n"
            )
            wheel.writestr(
                f"calc-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            )
            wheel.writestr(f"calc-{version}.dist-info/RECORD", "")
    contract = """
        setup: uv pip install --no-index --find-links wheels -r requirements.txt
        checks:
          sums: {run: 'python -c "from calc import add; assert add(2, 3) == 5"'}
    """
    empty.commit({"signoff.yaml": contract, "requirements.txt": "calc==1\n", ".gitignore": ".venv\n"})
    (make_venv(empty.root / ".venv", with_pytest=False) / "calc.py").write_text(BUGGY)
    before = empty.write({"requirements.txt": "calc==2\n"}).everything()
    env = {"SIGNOFF_PYTHON": None, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    assert empty.verify("--allow", "requirements.txt", env=env)["verdict"] == "failed"
    assert empty.verify("--allow", "requirements.txt", "--setup", env=env)["proof"] == ["sums"]
    assert empty.everything() == before
    broken = empty.write({"requirements.txt": "calc==3\n"}).verify("--allow", "requirements.txt", "--setup", env=env)
    assert "failed with exit code 1" in broken.reasons


def test_a_failing_test_cannot_print_the_key(repo, both_ways):
    repo.commit({"test_calc.py": TESTS.replace("== 5", "== 5, dict(__import__('os').environ)")})
    assert SECRET not in Path(repo.verify(env={"OPENAI_API_KEY": SECRET}).check("pytest")["log"]).read_text()
    assert "never given to checks" in repo.signoff("verify", "--grant", "env:OPENAI_API_KEY").err


@pytest.mark.thorough
def test_without_it_pytest_settings_above_the_data_directory_are_named(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNOFF_SANDBOX", "off")
    (tmp_path / "pytest.ini").touch()
    result = repo.verify()
    assert (result["verdict"], f"took its settings from {tmp_path}" in result.reasons) == ("error", True)
    assert repo.commit({"pytest.ini": ""}).verify()["verdict"] == "failed"
