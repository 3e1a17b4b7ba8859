import compileall
import os
import signal

import pytest

from signoff_checks.execution.bubblewrap import why_unavailable
from support.forge import TOKEN, ForgeServer
from support.postgres import Postgres, programs
from support.repo import BUGGY, TESTS, Repo, make_venv
from support.server import ModelServer
from support.team import ROLES

# A shell starts a background job with interrupts ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Test runners behave differently in CI. A test that needs that sets the variable itself.
os.environ.pop("CI", None)
os.environ.pop("BUILD_NUMBER", None)


@pytest.fixture(scope="session")
def project_python(tmp_path_factory):
    """The interpreter of the repositories under test, which is not Signoff's own."""
    prefix = tmp_path_factory.mktemp("environment")
    compileall.compile_dir(make_venv(prefix), quiet=2)
    return prefix / "bin/python"


@pytest.fixture(autouse=True)
def _own_surroundings(tmp_path, monkeypatch, project_python):
    foreign = ("SIGNOFF_", "OPENAI_", "GIT_", "LANGSMITH_", "OTEL_", "VIRTUAL_ENV", "CONDA_", "EDITOR", "VISUAL")
    foreign += ("ANTHROPIC_", "GH_", "GITHUB_", "GITLAB_", "CI_")
    for name in [name for name in os.environ if name.startswith(foreign)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SIGNOFF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SIGNOFF_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("SIGNOFF_PYTHON", str(project_python))
    monkeypatch.setenv("SIGNOFF_GAPS", "off")
    monkeypatch.setenv("SIGNOFF_READ_AHEAD", "off")  # or the first request would depend on the machine's load
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)


@pytest.fixture
def with_gaps(monkeypatch):
    """Runs search for gaps, as they do for a user. Most tests save that time."""
    monkeypatch.delenv("SIGNOFF_GAPS")


@pytest.fixture
def empty(tmp_path):
    return Repo(tmp_path / "my répo")


@pytest.fixture
def repo(empty):
    """`add` subtracts, so one of two tests fails."""
    return empty.commit({"calc.py": BUGGY, "test_calc.py": TESTS})


@pytest.fixture
def model(monkeypatch):
    server = ModelServer()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("SIGNOFF_MODEL", "test-model")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        (pytest.fail if os.environ.get("REQUIRE_RUNNERS") else pytest.skip)("PostgreSQL is not installed")
    server = Postgres()
    server.add_roles(*ROLES)
    yield server
    server.remove()


@pytest.fixture
def sandbox():
    if why := why_unavailable():
        (pytest.fail if os.environ.get("REQUIRE_SANDBOX") else pytest.skip)(why)


@pytest.fixture(params=["sandboxed", "not sandboxed"])
def both_ways(request, monkeypatch):
    if request.param == "sandboxed":
        request.getfixturevalue("sandbox")
    else:
        monkeypatch.setenv("SIGNOFF_SANDBOX", "off")
    return request.param


@pytest.fixture
def forge(request, repo, tmp_path, monkeypatch):
    """The repository's origin. It is GitHub, unless the test gives another kind as its parameter."""
    monkeypatch.setenv("FORGE_TOKEN", TOKEN)
    with ForgeServer(getattr(request, "param", "github"), tmp_path / "origin.git") as server:
        server.hosts(repo)
        yield server
