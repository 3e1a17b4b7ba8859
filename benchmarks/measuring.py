"""What the benchmarks share: a private home, a repository, a model that answers at once, and the verdict on ratios."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from support.repo import BUGGY, SIGNOFF, TESTS, Repo, make_venv
from support.server import ModelServer, call, done, edit, fix

__all__ = ["BUGGY", "SIGNOFF", "TESTS", "ModelServer", "Repo", "call", "done", "edit", "fix"]


@contextmanager
def surroundings() -> Iterator[Path]:
    """A folder that Signoff takes for its home, with an interpreter that has only pytest."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_venv(folder / "python")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(
            SIGNOFF_HOME=f"{folder}/home",
            SIGNOFF_CONFIG=f"{folder}/config.toml",
            SIGNOFF_PYTHON=f"{folder}/python/bin/python",
        )
        yield folder


def model_flags(server: ModelServer) -> list[str]:
    return ["--model", "gpt-5-mini", "--base-url", server.url]


def seconds_of(*command: str, cwd: Path | None = None, expected: int = 0) -> float:
    began = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != expected:
        sys.exit(f"{command} exited with {done.returncode}, not {expected}:\n{done.stdout[-2000:]}{done.stderr}")
    return time.perf_counter() - began


def verdict(figures: Mapping[str, float], limits: Mapping[str, float]) -> int:
    """Prints each figure by its limit, and gives the exit code."""
    for name, limit in limits.items():
        print(f"{name:<58}{figures[name]:8.2f}   limit {limit:g}{'   OVER' * (figures[name] > limit)}", flush=True)
    return int(any(figures[name] > limit for name, limit in limits.items()))
