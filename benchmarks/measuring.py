"""What the benchmarks share: a private home, a repository, a model that answers at once, and the verdict on ratios."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from support.agent import acp_command
from support.postgres import Postgres
from support.projects import PROJECTS, add_node_modules
from support.repo import BUGGY, FIXED, SIGNOFF, TESTS, Repo, make_venv
from support.server import ModelServer, Waits, call, done, fix
from support.team import ROLES, Member, Team

__all__ = [
    "BUGGY",
    "FIXED",
    "PROJECTS",
    "ROLES",
    "SIGNOFF",
    "TESTS",
    "Member",
    "ModelServer",
    "Postgres",
    "Repo",
    "Team",
    "Waits",
    "acp_command",
    "add_node_modules",
    "call",
    "done",
    "fix",
]

FLOOR = "import langgraph.graph, langchain_openai, os; langchain_openai.ChatOpenAI(api_key='none'); os._exit(0)"


@contextmanager
def surroundings() -> Iterator[Path]:
    """A folder that Signoff takes for its home, with an interpreter that has only pytest."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:  # a worker may still be leaving
        folder = Path(name)
        make_venv(folder / "python")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(
            SIGNOFF_HOME=f"{folder}/home",
            SIGNOFF_CONFIG=f"{folder}/config.toml",
            SIGNOFF_PYTHON=f"{folder}/python/bin/python",
            TERM="xterm-256color",
            COLORTERM="truecolor",
        )
        yield folder


def model_flags(server: ModelServer) -> list[str]:
    return ["--model", "gpt-5-mini", "--base-url", server.url]


def seconds_of(*command: str, cwd: Path | None = None, expected: int = 0, given: str = "") -> float:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, input=given, capture_output=True, text=True)
    if done.returncode != expected:
        sys.exit(f"{command} exited with {done.returncode}, not {expected}:\n{done.stdout[-2000:]}{done.stderr}")
    return time.perf_counter() - began


def peak_megabytes(pid: int | str) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6


class Figure(NamedTuple):
    name: str
    value: float
    limit: float
    detail: str = ""


def ratio(name: str, seconds: float, against: float, limit: float) -> Figure:
    return Figure(name, seconds / against, limit, f"{seconds * 1000:,.1f} ms against {against * 1000:,.1f}")


def verdict(figures: Iterable[Figure]) -> int:
    """Prints each figure by its limit, and gives the exit code."""
    is_over = False
    for name, value, limit, detail in figures:
        print(f"{name:<44}{value:8.3f}  {'OVER ' if value > limit else 'limit'} {limit:<5g} {detail}", flush=True)
        is_over |= value > limit
    return int(is_over)
