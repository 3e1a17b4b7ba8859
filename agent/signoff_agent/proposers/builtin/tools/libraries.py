"""Finds a path among the project's installed libraries, which the model may read and not change."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.proposers.builtin.tools.workspace import Refused, Workspace
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.setup import SetupFailed
from signoff_checks.execution.toolchains import downloaded_sources
from signoff_checks.limits import WHOLE_FILE
from signoff_checks.paths import is_secret

_PACKAGES = ("site-packages", "dist-packages", "node_modules")


@dataclass(frozen=True)
class Installed:
    """A file or a folder of a library."""

    path: Path
    hidden: tuple[Path, ...]

    def shows(self, path: Path) -> bool:
        return not (is_secret(str(path.relative_to(path.anchor))) or any(map(path.is_relative_to, self.hidden)))

    def files(self) -> list[str]:
        """From the folder, without bytecode."""
        found = (Path(folder, name) for folder, _, names in os.walk(self.path) for name in names)
        return sorted(str(file.relative_to(self.path)) for file in found if file.suffix != ".pyc" and self.shows(file))

    def content(self) -> bytes:
        if not self.path.is_file():
            raise Refused(f"{self.path} is a folder. Use list_files.")
        if objection := WHOLE_FILE.objection(str(self.path), self.path.stat().st_size):
            raise Refused(objection)
        if b"\0" in (content := self.path.read_bytes())[:8000]:
            raise Refused(f"{self.path} is not a text file.")
        return content


def installed(workspace: Workspace, given: str) -> Installed | None:
    """`given` is absolute, from the repository's root, or as it is imported. The workspace's own files come first."""
    root, given = workspace.context.project.root, given.strip()
    name = os.path.relpath(root / given, root)
    if name == "." or workspace.under(name) or any(path.endswith(f"/{name}") for path in workspace.entries):
        return None
    executor = _executor(workspace)
    shelves = list(_shelves(executor, workspace))
    inner = next((given.partition(f"{folder}/")[2] for folder in _PACKAGES if f"{folder}/" in given), given)
    ignored = executor.environment.source_of(name)
    for place in (*filter(None, [ignored]), root / given, *(shelf / inner for shelf in shelves)):
        path = Path(os.path.realpath(place))
        holders = [shelf for shelf in shelves if path.is_relative_to(shelf)]
        # A link can lead out of a library, and a library's folder can hold the checkout itself.
        if os.access(path, os.R_OK) and any(
            shelf.is_relative_to(root) or not path.is_relative_to(root) for shelf in holders
        ):
            found = Installed(path, tuple(hidden.resolve() for hidden in executor.grants.paths("hide", root)))
            if not found.shows(path):
                raise Refused(f"{given} is hidden from this run, or is a secrets file.")
            return found
    return None


def _executor(workspace: Workspace) -> Executor:
    """The one that the workspace's checks use, so that an upgrade reads the new versions."""
    context = workspace.context
    try:
        return context.gate.check_runner_for(context.goal, workspace.state.work.tree).executor
    except SetupFailed:
        return context.gate.check_runner.executor


def _shelves(executor: Executor, workspace: Workspace) -> Iterator[Path]:
    """The folders that libraries lie in. An editable install's source is not one."""
    environment = executor.environment
    prefixes = [python.base_prefix for python in (environment.python, *environment.other_pythons.values())]
    for folder in (*environment.import_path, *environment.shared.values()):
        is_standard = any(folder.parent in (prefix / "lib", prefix / "lib64") for prefix in prefixes)
        if folder.name in _PACKAGES or is_standard:
            yield folder.resolve()
    yield from (folder.resolve() for folder in downloaded_sources(workspace.entries))
