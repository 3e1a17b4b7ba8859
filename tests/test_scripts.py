"""The scripts that make the pictures and the figures take too long for CI, but must not fall behind the source."""

import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.parametrize("folder", ["benchmarks", "screenshots"])
def test_each_script_finds_what_it_imports(folder):
    modules = ", ".join(script.stem for script in sorted((ROOT / folder).glob("*.py"), reverse=True))
    result = subprocess.run(
        [sys.executable, "-c", f"import {modules}"], cwd=ROOT / folder, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
