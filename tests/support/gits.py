"""Marks for tests of what only newer versions of git can do. `.ci/run` runs them on the newest."""

import re
import subprocess

import pytest

_VERSION = tuple(map(int, re.findall(r"\d+", subprocess.check_output(["git", "version"], text=True))[:2]))


def needs_git(*version):
    return pytest.mark.skipif(version > _VERSION, reason=f"it needs git {'.'.join(map(str, version))}")


needs_reftable, needs_configured_hooks = needs_git(2, 45), needs_git(2, 54)
