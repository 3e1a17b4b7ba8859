"""Runs a command on a snapshot: in the sandbox where that works, in a private folder where it does not."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from signoff_checks.execution import bubblewrap
from signoff_checks.execution.environment import STALE, Environment, is_dotenv, read_dotenv
from signoff_checks.execution.grants import MODEL_KEY, Grants
from signoff_checks.execution.interpreter import Interpreter
from signoff_checks.execution.process import SHORTEST_SECRET, Cancel, Exit, Mask, run_process
from signoff_checks.paths import is_secret, matches
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.layout import Layout, laid_out, remove
from signoff_checks.trees.store import Store

INJECTED = Path(__file__).resolve().with_name("injected")
OWN_PYTHON = Interpreter(Path(sys.executable), Path(sys.prefix), Path(sys.base_prefix), ())
INHERITED = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "HOME", "PYENV_VERSION", "JAVA_HOME")
_FOR_THE_NETWORK = ("proxy", "pip_", "uv_index", "uv_default_index", "npm_config_", "ssl_cert", "_ca_")


@dataclass(frozen=True)
class Executor:
    checkout: Checkout
    store: Store
    environment: Environment
    grants: Grants
    cancel: Cancel

    @property
    def sandboxed(self) -> bool:
        return not bubblewrap.why_unavailable()

    @cached_property
    def mask(self) -> Mask:
        values = [*self.grants.variables().values(), os.environ.get(MODEL_KEY, "")]
        for path, source in self.environment.copied.items():
            if is_dotenv(path) and is_secret(path) and source.is_file():
                values += filter(None, read_dotenv(source).values())
        values += [urlsplit(value).password or "" for value in values if "://" in value and "[" not in value]
        return Mask({value for value in values if len(value) >= SHORTEST_SECRET and not _is_a_place(value)})

    @contextmanager
    def open(self, tree: str, within: Path | None = None) -> Iterator["Box"]:
        with laid_out(self.store, tree, self.checkout.root.name, within) as layout:
            history = layout.add_history(self.checkout)
            try:
                yield Box(self, layout, history, self._furnish(layout.folder))
            finally:  # granted secrets must not stay behind in Signoff's own folder
                for path in filter(is_secret, self.environment.copied):
                    if (layout.folder / path).parent.resolve().is_relative_to(layout.folder):
                        remove(layout.folder / path)

    def _furnish(self, folder: Path) -> dict[str, Path]:
        """Bring in the ignored files. Returns those that are left for the sandbox to mount."""

        def vacant(path: str) -> bool:
            target = folder / path
            if os.path.lexists(target) or not target.resolve().is_relative_to(folder):
                return False
            target.parent.mkdir(parents=True, exist_ok=True)
            return True

        def unwanted(parent: str, names: list[str]) -> list[str]:
            regular = {name for name in names if Path(parent, name).is_file() or Path(parent, name).is_dir()}
            return [name for name in names if name not in regular or matches(name, STALE) or is_secret(name)]

        for path, source in self.environment.copied.items():
            if source.is_dir() and vacant(path):
                shutil.copytree(source, folder / path, symlinks=True, ignore=unwanted)
            elif source.is_file() and vacant(path):
                shutil.copy(source, folder / path)
        mounts = {}
        for path, source in _shared_parts(self.environment.shared):
            if not vacant(path):
                continue
            if source.is_symlink() and not source.readlink().is_absolute():
                (folder / path).symlink_to(source.readlink())  # a workspace package: the snapshot's own
            elif self.sandboxed:
                mounts[path] = source
            else:
                (folder / path).symlink_to(source)
        return mounts


def _is_a_place(value: str) -> bool:
    """A path is no secret, and an error has to be able to name it."""
    return value.startswith("/") and os.access(value, os.F_OK)


def _shared_parts(shared: Mapping[str, Path]) -> Iterator[tuple[str, Path]]:
    """`node_modules` is shared package by package, because tools write their caches straight into it."""
    for path, source in shared.items():
        if source.name != "node_modules":
            yield path, source
            continue
        for child in source.iterdir():
            scope = list(child.iterdir()) if child.name.startswith("@") and child.is_dir() else []
            if any(package.is_symlink() for package in scope):
                yield from ((f"{path}/{child.name}/{package.name}", package) for package in scope)
            elif not child.name.startswith((".cache", ".vite", ".tmp")):
                yield f"{path}/{child.name}", child


@dataclass(frozen=True)
class Box:
    """One snapshot, laid out and ready for commands."""

    executor: Executor
    layout: Layout
    history: list[Path]
    mounts: dict[str, Path]

    @property
    def root(self) -> Path:
        """Where commands see the snapshot. In the sandbox that is the checkout's own path."""
        return self.executor.checkout.root if self.executor.sandboxed else self.layout.folder

    def run(
        self,
        argv: Sequence[str],
        cwd: str,
        log: Path,
        timeout: float,
        variables: Mapping[str, str] | None = None,
    ) -> Exit:
        executor, env = self.executor, self._variables(cwd)
        for name, value in (variables or {}).items():
            env[name] = f"{env[name]}:{value}" if name == "PYTHONPATH" else value
        # The shell only looks the program up, so that a missing one exits 127 with or without the sandbox.
        words = ["/bin/sh", "-c", f'cd {shlex.quote(cwd)} && exec "$@"', "sh", *self.resolved(argv)]
        if executor.sandboxed:
            words[:0] = self._sandbox(env["PATH"])
        return run_process(
            words,
            self.layout.folder,
            env,
            log,
            timeout=timeout,
            mask=executor.mask,
            cancel=executor.cancel,
            inherit=[self.layout.lock],
        )

    def resolved(self, argv: Sequence[str]) -> list[str]:
        """Python and its tools are the project's own. Only ruff falls back to ours."""
        python = self.executor.environment.python.executable
        program, *rest = argv
        if program in ("python", "python3"):
            return [str(python), *rest]
        if program in ("pytest", "mypy", "ruff") and not (python.parent / program).exists():
            return [find_ruff_bin(), *rest] if program == "ruff" else [str(python), "-m", program, *rest]
        return [program, *rest]

    def _variables(self, cwd: str) -> dict[str, str]:
        """Built from an allow-list, so no credential is passed on by accident."""
        environment, grants, scratch = self.executor.environment, self.executor.grants, self.layout.scratch
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        if "network" in grants:
            env |= {k: v for k, v in os.environ.items() if any(part in k.lower() for part in _FOR_THE_NETWORK)}
        folders = [environment.python.executable.parent, self.root / cwd / "node_modules/.bin"]
        inherited = [folder for folder in os.get_exec_path() if folder.startswith("/")]
        env |= {
            "PATH": ":".join([*map(str, folders), *inherited, str(Path(find_ruff_bin()).parent)]),
            "PYTHONPATH": str(INJECTED),
            "PYTHONUNBUFFERED": "1",
            "TERM": "dumb",
            "COLUMNS": "100",
            "UV_NO_SYNC": "1",
            "UV_CACHE_DIR": str(scratch / "uv"),
            "npm_config_cache": str(scratch / "npm"),
            "npm_config_update_notifier": "false",
        }
        if not self.executor.sandboxed:
            env["PYTHONDONTWRITEBYTECODE"] = "1"  # it would land in the user's own environment
        if environment.python.prefix != environment.python.base_prefix:
            env["VIRTUAL_ENV"] = env["UV_PROJECT_ENVIRONMENT"] = str(environment.python.prefix)
        origins = sorted({str(environment.origin), str(self.executor.checkout.root)} - {str(self.root)})
        places = {"snapshot": str(self.root), "origins": origins, "shared": list(environment.shared)}
        source = [str(self.root / cwd / "src")] if (self.layout.folder / cwd / "src").is_dir() else []
        env["SIGNOFF_PLACES"] = json.dumps(places | {"source": source})
        return env | grants.variables()

    def _sandbox(self, search_path: str) -> list[str]:
        executor, root = self.executor, self.root
        tools = bubblewrap.toolchains(map(Path, search_path.split(":")), [executor.environment.python, OWN_PYTHON])
        granted = [*executor.grants.paths("read", root), *executor.grants.paths("socket", root)]
        own = [INJECTED, Path(sys.prefix), *self.history]
        # Whatever lies in the checkout is hidden by the snapshot, and has to be mounted again on top.
        hidden = {path: path for path in (*own, *granted) if path.is_relative_to(root) and path != root}
        return bubblewrap.command(
            network="network" in executor.grants,
            readable=[*tools, *own, *granted],
            writable={root: self.layout.folder, self.layout.scratch: self.layout.scratch},
            overlaid={root / path: source for path, source in self.mounts.items()} | hidden,
            cwd=root,
            hidden=executor.grants.paths("hide", root),
        )
