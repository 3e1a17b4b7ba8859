"""The commands that install a project's manifests with pip, uv or npm, for a contract that has no `setup`."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib.metadata import distributions

from signoff_checks.execution.toolchains import Interpreter
from signoff_checks.paths import is_manifest, matches
from signoff_checks.trees.change import Change, text_of
from signoff_checks.trees.store import Store

_FOR_TESTS = re.compile(r"(?i)^(tests?|testing|dev|development)$")
_REQUIREMENTS = ("requirements*.txt", "*-requirements.txt", "**/requirements/*.txt")
_USUAL = re.compile(r"((dev|tests?)-)?requirements([-_/](base|dev|tests?|testing))?\.txt")
_NPM = ("package.json", "package-lock.json", "npm-shrinkwrap.json")
_PYTHON = ("pyproject.toml", "setup.py", "setup.cfg", "uv.lock")
_CHECK_TOOLS = ("pytest", "mypy", "ruff")


def beyond_reach(store: Store, change: Change, project: str) -> list[str]:
    """The changed manifests that these commands do not install."""
    entries = store.entries(change.after)

    def is_installed(path: str) -> bool:
        folder, name = posixpath.split(path)
        if name in _NPM:
            locks = ("pnpm-lock.yaml", "yarn.lock", "bun.lock")
            return not any(posixpath.join(place, lock) in entries for place in (folder, "") for lock in locks)
        inner = posixpath.relpath(path, project)
        is_pips = matches(inner, (*_REQUIREMENTS, "*.in")) and not inner.startswith("..")
        return is_pips or (inner in _PYTHON and posixpath.normpath(f"{project}/poetry.lock") not in entries)

    return [path for path in store.paths(change) if is_manifest(path) and not is_installed(path)]


def install_commands(store: Store, change: Change, project: str) -> list[str]:
    """What a person would run in the project's folder. Only the package managers whose manifests changed are used."""
    changed = [posixpath.relpath(path, project) for path in store.paths(change) if is_manifest(path)]
    files = {posixpath.relpath(path, project) for path in store.entries(change.after) if is_manifest(path)}
    commands = list(dict.fromkeys(_npm(posixpath.dirname(p), files) for p in changed if posixpath.basename(p) in _NPM))
    if any(path in _PYTHON or matches(path, _REQUIREMENTS) for path in changed):
        settings = store.read(change.after, posixpath.normpath(f"{project}/pyproject.toml")) or b""
        commands.append(_python(changed, files, settings))
    return commands


def _npm(folder: str, files: Collection[str]) -> str:
    """A workspace is installed from its root."""
    locked = next((place for place in (folder, "") if posixpath.join(place, "package-lock.json") in files), None)
    place = folder if locked is None else locked
    return f"npm {'install' if locked is None else 'ci'}" + (f" --prefix {shlex.quote(place)}" if place else "")


def _python(changed: Collection[str], files: Collection[str], settings: bytes) -> str:
    table = {}
    with suppress(ValueError):
        table = tomllib.loads(text_of(settings))
    extras = list(filter(_FOR_TESTS.match, table.get("project", {}).get("optional-dependencies", ())))
    groups = list(filter(_FOR_TESTS.match, table.get("dependency-groups", ())))
    if "uv.lock" in files:
        return shlex.join(
            ["uv", "sync", "--locked", *(f"--extra={e}" for e in extras), *(f"--group={g}" for g in groups)]
        )
    lists = sorted(
        path for path in files if _USUAL.fullmatch(path) or (path in changed and matches(path, _REQUIREMENTS))
    )
    words = [word for path in lists for word in ("-r", path)]
    if "setup.py" in files or "project" in table or "poetry" in table.get("tool", ()):
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    words += [item for group in groups for item in table["dependency-groups"][group] if isinstance(item, str)]
    return shlex.join(["pip", "install", *words])


def with_check_tools(commands: Collection[str], python: Interpreter) -> str:
    """One script. It adds pytest, its plugins and the linters at the person's versions, if no manifest brought them."""
    installers = [command.partition(" ")[0] for command in commands if not command.startswith("npm")]
    adding = (
        f"{pip} show -q {name} >/dev/null 2>&1 || {pip} install -q {name}=={version}"
        for installer in installers
        for pip in ["uv pip" if installer == "uv" else "pip"]
        for name, version in _check_tools(python)
    )
    return "\n".join([*commands, *adding])


def _check_tools(python: Interpreter) -> Iterator[tuple[str, str]]:
    for found in distributions(path=list(map(str, python.import_path))):
        is_tool = found.name in _CHECK_TOOLS or found.entry_points.select(group="pytest11")
        if is_tool and not found.read_text("direct_url.json"):
            yield shlex.quote(found.name), shlex.quote(found.version)
