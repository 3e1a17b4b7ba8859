"""File names as a person reads and types them."""

from pathlib import Path, PurePath

from signoff_checks.errors import UsageError


def new_file_path(typed: str) -> Path:
    """The path for a new file. Raises if it exists or has no folder."""
    try:
        file = Path(typed.strip().strip("'\"")).expanduser().absolute()
        is_taken, has_folder = file.exists(), file.parent.is_dir()
    except (RuntimeError, OSError):  # an unknown ~user, or a name that is too long
        raise UsageError("That is not a usable file name.") from None
    if is_taken:
        raise UsageError(f"{file.name} exists already.")
    if not has_folder:
        raise UsageError(f"There is no folder {file.parent}.")
    return file


def short_path(path: PurePath) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def writable(file: Path) -> Path:
    """For a verb's -o."""
    if file.is_dir():
        raise UsageError(f"{file} is a folder. Give a file's name with -o.")
    if not file.parent.is_dir():
        raise UsageError(f"There is no folder {file.parent}. Make it, or give another -o.")
    return file
