"""Finds the folders that hold projects."""

from collections.abc import Collection
from pathlib import PurePosixPath

from signoff_checks.paths import TEST_FOLDERS, TESTS, matches

PYTHON_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_MARKERS = (*PYTHON_MARKERS, "package.json")
_ALL_MARKERS = (*_MARKERS, "manage.py", "requirements.txt", "go.mod", "Cargo.toml")
_NOT_PROJECTS = (
    *TEST_FOLDERS,
    *("docs/", "doc/", "example*/", "sample*/", "demo*/", "bench*/", "fixtures/", "template*/", "playground*/"),
    *("vendor/", "third_party/", "fuzz/", "requirements/", ".*/", "*{{*/"),
)


def project_folder(entries: Collection[str], start: str) -> str:
    """The project that someone working in `start` means: the nearest above them, else the only one below."""
    here = PurePosixPath(start)
    for markers in (_MARKERS, ("manage.py", "go.mod", "Cargo.toml")):
        for folder in (here, *here.parents):
            if any(str(folder / marker) in entries for marker in markers):
                return str(folder)
    below = {
        str(path.parent)
        for path in map(PurePosixPath, (path for path in entries if path.endswith(_MARKERS)))
        if path.name in _MARKERS and path.is_relative_to(here) and not matches(str(path), TESTS)
    }
    if len(below) != 1 or set(projects_below(entries, str(here))) - below:
        return "."
    only = below.pop()
    return "." if any(matches(path, TESTS) and not is_inside(path, only) for path in entries) else only


def projects_below(entries: Collection[str], top: str) -> list[str]:
    """Outer ones first. Samples and other people's code are none."""
    markers = (PurePosixPath(path) for path in entries if path.endswith(_ALL_MARKERS) and is_inside(path, top))
    found = {
        str(path.parent)
        for path in markers
        if path.name in _ALL_MARKERS and not matches(str(path.parent.relative_to(top) / "x"), _NOT_PROJECTS)
    }
    return sorted(found - {top})


def is_inside(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")
