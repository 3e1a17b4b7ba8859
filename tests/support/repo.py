"""A git repository to repair, and the `signoff` command run in it."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

from support.launcher import Forked

SIGNOFF = str(Path(sys.executable).with_name("signoff"))
BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
TESTS = """from calc import add


def test_add():
    assert add(2, 3) == 5


def test_zero():
    assert add(4, 0) == 4
"""
TERSE = ("--context-tokens", "16000")
"""Flags for a model whose context is too small for the full prompt."""
TARGET = "test_calc.py::test_add"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out.splitlines()[-1])

    def __getitem__(self, key):
        return self.json[key]

    @property
    def request(self):
        """The two ids that `approve` and `reject` take."""
        assert self["pending"], self.out
        return self["run"], self["pending"]["id"]

    @property
    def reasons(self):
        return "\n".join(self["reasons"])

    def findings(self, code):
        return [finding for finding in self["findings"] if finding["code"] == code]

    def check(self, name):
        return next(check for check in self["checks"] if check["name"] == name)


class Repo:
    def __init__(self, root):
        self.root = root
        if not (root / ".git").exists():
            root.mkdir(parents=True)
            self.git("init", "-q", "-b", "main")

    def git(self, *args):
        settings = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "gc.auto=0")
        done = subprocess.run(["git", *settings, *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write(self, files):
        """None deletes a file. Text that starts with a newline is dedented."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            if isinstance(content, str):
                content = (textwrap.dedent(content[1:]) if content.startswith("\n") else content).encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return self

    def script(self, name, text):
        """An executable file, such as a hook."""
        self.write({name: f"#!/bin/sh\n{text}\n"})
        (self.root / name).chmod(0o755)
        return self

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "work")
        return self

    def read(self, name):
        return (self.root / name).read_text()

    def everything(self):
        """Every byte of the checkout, git's own files included."""
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def start(self, *args, cwd=".", env=None, fresh=False, stdin=""):
        env = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
        if not fresh:
            return Forked(list(map(str, args)), self.root / cwd, env, stdin)
        with tempfile.TemporaryFile("w+") as given:
            given.write(stdin)
            given.seek(0)
            return subprocess.Popen(
                [SIGNOFF, *map(str, args)],
                cwd=self.root / cwd,
                env=env,
                stdin=given if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )

    def signoff(self, *args, **options):
        return finish(self.start(*args, **options))

    def verify(self, *args, **options):
        return self.signoff("verify", "--json", *args, **options)

    def run(self, *args, **options):
        return self.signoff("run", "--json", *args, **options)

    def review(self, *args, **options):
        return self.signoff("review", "--json", *args, **options)

    def approve(self, paused, *args):
        return self.signoff("approve", *paused.request, "--json", *args)

    def reject(self, paused, reason):
        return self.signoff("reject", *paused.request, "--json", "--reason", reason)


def finish(process):
    out, err = process.communicate(timeout=240)
    assert "Traceback" not in err, err
    return Outcome(process.returncode, out, err)


def make_venv(prefix, *, with_pytest=True):
    """A small real environment. pytest is linked in, so that no test needs a package index."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    (packages,) = prefix.glob("lib/python*/site-packages")
    if with_pytest:
        lend(packages, "pytest", "pytest-*", "_pytest", "pluggy*", "iniconfig", "packaging", "pygments", "py.py")
    return packages


def lend(packages, *patterns):
    import pytest

    for pattern in patterns:
        for source in Path(pytest.__file__).parent.parent.glob(pattern):
            if source.is_dir():
                subprocess.run(["cp", "-Rp", source, packages], check=True)
            else:
                (packages / source.name).write_bytes(source.read_bytes())
