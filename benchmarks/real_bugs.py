"""Ten bugs from released packages. Each is the buggy release with the next release's tests, installed editable."""

import json
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measuring import Repo


@dataclass(frozen=True)
class Bug:
    folder: Path
    name: str
    package: str
    buggy: str
    fixed: str
    tests: list[str]
    source: list[str]
    """The files that the next release's fix is in."""
    requires: list[str]
    arguments: list[str]
    known_failures: list[str]

    @property
    def root(self) -> Path:
        return self.folder / "repo"

    @property
    def python(self) -> Path:
        return self.root / ".venv/bin/python"

    def with_its_fix(self) -> None:
        """Lays it out if that has not been done, and makes the fix its only change."""
        if not self.python.exists():
            self._lay_out()
        Repo(self.root).git("reset", "--hard", self.buggy)
        Repo(self.root).git("clean", "-fd")
        shutil.copytree(self.folder / "fix", self.root, dirs_exist_ok=True, copy_function=shutil.copyfile)

    def pytest(self, *before: str, seconds: float = 60) -> bool:
        """Whether the whole suite passes, without Signoff."""
        options = ["-q", "-rfE", f"--maxfail={len(self.known_failures) + 1}", "-p", "no:cacheprovider"]
        command = [str(self.python), *before, "-m", "pytest", *options, *self.arguments]
        try:
            done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=seconds)
        except subprocess.TimeoutExpired:
            return False
        failed = re.findall(r"(?m)^(?:FAILED|ERROR) (\S+)", done.stdout)
        return not done.returncode or (done.returncode == 1 and bool(failed) and failed == self.known_failures)

    def bare_seconds(self) -> float:
        """The median of three runs of the suite."""
        times = []
        for _ in range(3):
            began = time.perf_counter()
            assert self.pytest()
            times.append(time.perf_counter() - began)
        return statistics.median(times)

    @property
    def contract(self) -> Path:
        """One test hangs on its base, so the time limit is short."""
        check = {"run": shlex.join(["pytest", *self.arguments]), "test_timeout_seconds": 10}
        (file := self.folder / "signoff.yaml").write_text(json.dumps({"checks": {"pytest": check}}))
        return file

    def _lay_out(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            buggy, fixed = (self._release(version, Path(scratch, version)) for version in (self.buggy, self.fixed))
            shutil.copytree(buggy, self.root)
            for path, into in [*((p, self.root) for p in self.tests), *((p, self.folder / "fix") for p in self.source)]:
                (into / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.rmtree(into / path, ignore_errors=True)
                shutil.move(fixed / path, into / path)
        with (self.root / ".gitignore").open("a") as ignored:
            ignored.write("\n.venv/\n__pycache__/\n*.egg-info/\n.*_cache/\n")
        subprocess.run(["git", "init", "-q", self.root], check=True)
        Repo(self.root).commit().git("tag", self.buggy)
        subprocess.run([sys.executable, "-m", "venv", self.root / ".venv"], check=True)
        _pip(self.python, "install", "--editable", str(self.root), "pytest", "ruff", *self.requires)

    def _release(self, version: str, into: Path) -> Path:
        wanted = ("--no-deps", "--no-binary", self.package, f"{self.package}=={version}")
        _pip(Path(sys.executable), "download", "--dest", str(into), *wanted)
        (unpacked := into / "unpacked").mkdir()
        subprocess.run(["tar", "--no-same-owner", "-xzf", next(into.glob("*.tar.gz")), "-C", unpacked], check=True)
        return next(unpacked.iterdir())


def _pip(python: Path, *arguments: str) -> None:
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], check=True)


def bugs(folder: Path, names: list[str]) -> list[Bug]:
    listed = json.loads(Path(__file__).with_suffix(".json").read_text())
    return [Bug(folder / bug["name"], **bug) for bug in listed if not names or bug["name"] in names]
