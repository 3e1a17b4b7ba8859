"""A small real file system that a test can fill up."""

import shutil
import subprocess
from contextlib import contextmanager, suppress

import pytest


@contextmanager
def small_disk(folder):
    folder.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder], capture_output=True)
    if mounted.returncode:
        pytest.skip("mounting a tmpfs needs root on Linux")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk, spare=0):
    """Leaves `spare` bytes free."""
    ballast = disk / "ballast"
    with suppress(OSError):
        ballast.write_bytes(b"x" * (shutil.disk_usage(disk).free - spare))
    try:
        yield
    finally:
        ballast.unlink()
