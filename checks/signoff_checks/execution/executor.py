"""Runs a command on a snapshot: in the sandbox where that works, in a private folder where it does not."""

import json
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Literal
from urllib.parse import urlsplit

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from signoff_checks.errors import Cancelled
from signoff_checks.execution import bubblewrap
from signoff_checks.execution.environment import (
    LONG_AGO,
    Environment,
    Mounts,
    bring_in_ignored_files,
    is_dotenv,
    read_dotenv,
)
from signoff_checks.execution.grants import MODEL_KEY, Grants
from signoff_checks.execution.process import SHORTEST_SECRET, Cancel, Exit, Mask, run_process
from signoff_checks.execution.toolchains import VARIABLES, Interpreter, go_folders, toolchains
from signoff_checks.home import digest, repository_home
from signoff_checks.limits import UNTRACKED_BYTES
from signoff_checks.locks import try_lock
from signoff_checks.paths import is_secret
from signoff_checks.trees.capture import capture_folder
from signoff_checks.trees.change import Entry
from signoff_checks.trees.checkout import Checkout
from signoff_checks.trees.layout import Layout, laid_out, remove
from signoff_checks.trees.store import Store

INJECTED = Path(__file__).resolve().with_name("injected")
OWN_PYTHON = Interpreter(Path(sys.executable), Path(sys.prefix), Path(sys.base_prefix), ())
INHERITED = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "HOME", *VARIABLES)
_FOR_THE_NETWORK = ("proxy", "pip_", "uv_index", "uv_default_index", "npm_config_", "ssl_cert", "_ca_")
Side = Literal["base", "base's source", "patch"]
"""Whose code a snapshot holds. "base's source" is the base's source with the patch's tests."""


@dataclass(frozen=True)
class Executor:
    checkout: Checkout
    store: Store
    environment: Environment
    grants: Grants
    cancel: Cancel
    hash_seed: int | str = "random"
    """PYTHONHASHSEED. The base and the patch get the same one, so a set's order cannot look like a fix."""

    @property
    def home(self) -> Path:
        return repository_home(self.checkout.root)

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

    def lock(self, name: str) -> IO[str]:
        """Waits for one of the repository's named locks. It polls, so that the wait can be cancelled."""
        while not (lock := try_lock(self.home / f"{digest(name)}.lock")):
            if self.cancel():
                raise Cancelled
            time.sleep(0.02)
        return lock

    @contextmanager
    def open(self, tree: str, within: Path | None = None) -> Iterator["OpenSnapshot"]:
        if self.cancel():
            raise Cancelled
        with laid_out(self.store, tree, self.checkout.root.name, within) as layout:
            history, root = layout.add_history(self.checkout), self.checkout.root if self.sandboxed else None
            try:
                yield OpenSnapshot(self, tree, layout, history, bring_in_ignored_files(layout, self.environment, root))
            finally:  # granted secrets must not stay behind in Signoff's own folder
                for path in filter(is_secret, self.environment.copied):
                    if (layout.folder / path).parent.resolve().is_relative_to(layout.folder):
                        remove(layout.folder / path)

    @contextmanager
    def open_for_check(self, tree: str, cwd: str, side: Side, *, builds: bool) -> Iterator["OpenSnapshot"]:
        """A check that compiles reuses one folder for the base's source and one for patches, to build incrementally."""
        is_base = side == "base"
        if not builds:
            with self.open(tree) as snapshot:
                yield replace(snapshot, is_base=is_base)
            return
        bases, patches = (self.home / "layouts" / f"{name}-{digest(cwd)}" for name in ("base", "patch"))
        pool = patches if side == "patch" else bases
        with self.lock(pool.name):
            if side == "patch" and not patches.exists() and (bases / "0/build").exists():
                with self.lock(bases.name):  # so that packages are compiled once
                    remove(draft := patches.with_suffix(".draft"))
                    shutil.copytree(bases / "0/build", draft / "0/build", symlinks=True)
                    draft.rename(patches)
            with self.open(tree, pool) as snapshot:
                snapshot.layout.build.mkdir(exist_ok=True)
                yield replace(snapshot, is_base=is_base)

    def capture(self, layout: Layout, tree: str) -> str:
        """A snapshot of the folder after commands have run in it, without the files that git ignores."""
        brought_in = tuple(f"{path}/" for path in (*self.environment.copied, *self.environment.shared))
        created = [
            path
            for path in layout.created()
            if not f"{path}/".startswith(brought_in) and (layout.folder / path).lstat().st_size <= UNTRACKED_BYTES
        ]
        kept = set(created) - self.checkout.ignores(created)  # the user's own ignore rules count too
        changed = [*layout.modified(), *kept]
        return self.store.graft(tree, capture_folder(self.store, layout.folder, changed), changed) if changed else tree


def _is_a_place(value: str) -> bool:
    """An existing path is not a secret, and error messages need to show it."""
    return value.startswith("/") and os.access(value, os.F_OK)


@dataclass(frozen=True)
class OpenSnapshot:
    """One snapshot, written to a private folder and ready to run commands in."""

    executor: Executor
    tree: str
    layout: Layout
    history: list[Path]
    mounts: Mounts
    is_base: bool = False
    """Only the base's checks may add to the bytecode that all checks use."""

    @property
    def root(self) -> Path:
        """Where commands see the snapshot. In the sandbox that is the checkout's own path."""
        return self.executor.checkout.root if self.executor.sandboxed else self.layout.folder

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self.executor.store.entries(self.tree)

    def run(
        self, argv: Sequence[str], cwd: str, log: Path, timeout: float, variables: Mapping[str, str] | None = None
    ) -> Exit:
        executor, env = self.executor, self._variables(cwd)
        for name, value in (variables or {}).items():
            env[name] = f"{env[name]}:{value}" if name == "PYTHONPATH" else value
        # The shell only looks the program up, so that a missing one exits 127 with or without the sandbox.
        words = ["/bin/sh", "-c", f'cd {shlex.quote(cwd)} && exec "$@"', "sh", *self.resolved(argv, cwd)]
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

    def python(self, cwd: str) -> Interpreter:
        return self.executor.environment.python_in(cwd)

    def resolved(self, argv: Sequence[str], cwd: str) -> list[str]:
        """Uses the project's own Python and tools. Only ruff falls back to Signoff's copy."""
        python = self.python(cwd).executable
        program, *rest = argv
        if program in ("python", "python3"):
            return [str(python), *rest]
        if program in ("pytest", "mypy", "ruff") and not (python.parent / program).exists():
            return [find_ruff_bin(), *rest] if program == "ruff" else [str(python), "-m", program, *rest]
        return [program, *rest]

    def package_bins(self, cwd: str) -> list[Path]:
        """Where npm looks for a script's programs."""
        return [self.root / folder / "node_modules/.bin" for folder in (Path(cwd), *Path(cwd).parents)]

    def has_package(self, cwd: str, name: str = ".") -> bool:
        """Whether the checkout has this npm package installed, or any."""
        folders = (Path(cwd), *Path(cwd).parents)
        return any((self.executor.checkout.root / folder / "node_modules" / name).is_dir() for folder in folders)

    def has_no_node_modules(self, cwd: str) -> bool:
        """With Yarn Plug'n'Play there is no node_modules, and only Yarn can start a package's program."""
        return any((self.layout.folder / folder / ".pnp.cjs").exists() for folder in (Path(cwd), *Path(cwd).parents))

    def why_missing(self, said: str, program: str) -> str:
        """The cause and the fix for a command that exited 127 (not found)."""
        named = [path for path in re.findall(r"/[^\s:]+", said) if path != "/bin/sh" and os.access(path, os.X_OK)]
        if self.executor.sandboxed and program in said and (found := named[-1] if named else shutil.which(program)):
            folder = Path(found).resolve().parent
            place = folder.parent if folder.name == "bin" else folder
            return f"the sandbox hides part of {program} ({said}). Allow it with --grant read:{place}."
        return f"not installed ({said}). Install it, or the project's dependencies."

    def is_as_in_checkout(self, path: str) -> bool:
        """Whether it is a git-ignored file from the checkout that no command has rebuilt."""
        source, copy = self.executor.environment.source_of(path), self.layout.folder / path
        if not (source and source.is_file()) or "-packages/" in path:
            return False
        return not copy.exists() or copy.stat().st_mtime in (LONG_AGO, source.stat().st_mtime)

    @property
    def _bytecode(self) -> Path:
        return self.executor.home / "bytecode/installed"

    @cached_property
    def _go(self) -> dict[str, str]:
        """Signoff has a build cache of its own, so no check can put anything in the user's."""
        has_go = any(path.rpartition("/")[2] == "go.mod" for path in self.entries)
        found = go_folders(os.environ.get("PATH", "")) if has_go else {}
        return found and found | {"GOCACHE": str(self.executor.home / "builds/go")}

    def _variables(self, cwd: str) -> dict[str, str]:
        """Built from an allow-list, so no credential is passed on by accident."""
        environment, grants, scratch = self.executor.environment, self.executor.grants, self.layout.scratch
        python = self.python(cwd)
        env = {name: os.environ[name] for name in INHERITED if name in os.environ}
        env |= {name: value for name, value in self._go.items() if name != "GOROOT"}
        if "network" in grants:
            env |= {k: v for k, v in os.environ.items() if any(part in k.lower() for part in _FOR_THE_NETWORK)}
        elif self.executor.sandboxed:  # otherwise Go and Cargo retry downloads for a long time
            env |= {"GOPROXY": "off", "CARGO_NET_OFFLINE": "true"}
        folders = [python.executable.parent, *self.package_bins(cwd)]
        inherited = [folder for folder in os.get_exec_path() if folder.startswith("/")]
        env |= {
            "PATH": ":".join([*map(str, folders), *inherited, str(Path(find_ruff_bin()).parent)]),
            "PYTHONPATH": str(INJECTED),
            "PYTHONUNBUFFERED": "1",
            "PYTHONHASHSEED": str(self.executor.hash_seed),
            "TERM": "dumb",
            "COLUMNS": "100",
            "UV_NO_SYNC": "1",
            "UV_CACHE_DIR": str(scratch / "uv"),
            "npm_config_cache": str(scratch / "npm"),
            "npm_config_update_notifier": "false",
        }
        if not self.executor.sandboxed:
            env["PYTHONDONTWRITEBYTECODE"] = "1"  # it would land in the user's own environment
        if python.prefix != python.base_prefix:
            env["VIRTUAL_ENV"] = env["UV_PROJECT_ENVIRONMENT"] = str(python.prefix)
        origins = sorted({str(environment.origin), str(self.executor.checkout.root)} - {str(self.root)})
        places = {"snapshot": str(self.root), "origins": origins, "shared": list(environment.shared)}
        source = [str(self.root / cwd / "src")] if (self.layout.folder / cwd / "src").is_dir() else []
        env["SIGNOFF_PLACES"] = json.dumps(places | {"source": source, "bytecode": str(self._bytecode)})
        return env | grants.variables()

    def _sandbox(self, search_path: str) -> list[str]:
        executor, root, layout = self.executor, self.root, self.layout
        pythons = [executor.environment.python, *executor.environment.other_pythons.values(), OWN_PYTHON]
        tools = [*toolchains(map(Path, search_path.split(":")), pythons), *map(Path, self._go.values())]
        granted = [*executor.grants.paths("read", root), *executor.grants.paths("socket", root)]
        own = [INJECTED, Path(sys.prefix), *self.history, *([] if self.is_base else [self._bytecode])]
        caches = [*([self._bytecode] if self.is_base else []), *([Path(self._go["GOCACHE"])] if self._go else [])]
        for cache in caches:
            cache.mkdir(parents=True, exist_ok=True)
        writable = [layout.scratch, *caches, *filter(Path.exists, [layout.build])]
        # Whatever lies in the checkout is hidden by the snapshot, and has to be mounted again on top.
        hidden = {path: path for path in (*own, *granted) if path.is_relative_to(root) and path != root}
        return bubblewrap.command(
            network="network" in executor.grants,
            readable=[*tools, *own, *granted],
            writable={root: layout.folder} | {path: path for path in writable},
            overlaid=self.mounts.read_only | hidden,
            cwd=root,
            hidden=executor.grants.paths("hide", root),
            layered=self.mounts.layers(layout),
        )
