"""What the verbs with an -o share."""

from pathlib import Path

from signoff_checks.errors import UsageError


def writable(file: Path) -> Path:
    if file.is_dir():
        raise UsageError(f"{file} is a folder. Give a file's name with -o.")
    if not file.parent.is_dir():
        raise UsageError(f"There is no folder {file.parent}. Make it, or give another -o.")
    return file
