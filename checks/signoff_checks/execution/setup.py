"""Builds a private environment from a snapshot's manifests, so that a dependency change can be judged."""

import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

from signoff_checks.errors import SignoffError
from signoff_checks.execution.environment import Environment, environment_of
from signoff_checks.execution.executor import Executor
from signoff_checks.execution.grants import Grants
from signoff_checks.execution.logs import tail
from signoff_checks.execution.toolchains import Interpreter
from signoff_checks.home import digest, write_atomically
from signoff_checks.paths import is_manifest

_TIMEOUT_SECONDS = 1800
# Installers find the machine's package index in these.
_INSTALLER_SETTINGS = (
    "/etc/pip.conf",
    "/etc/xdg/pip",
    "/etc/uv",
    "/etc/npmrc",
    "~/.config/pip",
    "~/.config/uv",
    "~/.pip",
)


class SetupFailed(SignoffError):
    pass


def private_environment(executor: Executor, tree: str, project: str, argv: list[str], log: Path) -> Environment:
    """Built once for each set of manifests. The user's own environment is never touched."""
    root, current = executor.checkout.root, executor.environment
    manifests = sorted((path, entry) for path, entry in executor.store.entries(tree).items() if is_manifest(path))
    key = digest(manifests, argv, project, str(current.python.base_prefix), executor.sandboxed)
    place = executor.home / "environments" / key
    if not (place / "built.json").exists():
        write_atomically(place / "built.json", json.dumps(_build(executor, tree, project, argv, place, log)).encode())
    built = json.loads((place / "built.json").read_bytes())
    folder = Path(built["folder"])
    python, sources = current.python, current.copied | current.shared
    if _has_packages(folder / project / ".venv"):  # otherwise it was not for Python, and the person's own still serves
        python = _interpreter_in((root if executor.sandboxed else folder) / project / ".venv", current.python)
        python = replace(python, import_path=tuple((folder / project).glob(".venv/lib/*/site-packages")))
    added = (path for path in built["added"] if python is not current.python or not path.endswith(".venv"))
    sources |= {path: folder / path for path in added}
    environment = environment_of(root, sources, python, executor.grants)
    origin = root if executor.sandboxed else folder
    return replace(environment, origin=origin, withheld=current.withheld, other_pythons=current.other_pythons)


def _build(executor: Executor, tree: str, project: str, argv: list[str], place: Path, log: Path) -> dict[str, object]:
    base = executor.environment.python
    bare = replace(executor.environment, copied={}, shared={}, other_pythons={})
    settings = [f"read:{path}" for path in _INSTALLER_SETTINGS]
    settings += [f"read:{value}" for name, value in os.environ.items() if _names_installer_file(name, value)]
    grants = Grants((*executor.grants.given, "network", *settings))
    with replace(executor, environment=bare, grants=grants).open(tree, within=place) as snapshot:
        seed = next((str(path) for path in base.base_prefix.glob("bin/python3")), sys.executable)
        fresh = replace(bare, python=_interpreter_in(snapshot.root / project / ".venv", base))
        inside = replace(snapshot, executor=replace(snapshot.executor, environment=fresh))
        options = ["--without-pip"] if re.match(r"(/bin/sh -e?c )?uv |npm ", " ".join(argv)) else []
        for place_to_run, words in ((snapshot, [seed, "-m", "venv", ".venv", *options]), (inside, argv)):
            ended = place_to_run.run(words, project, log, _TIMEOUT_SECONDS, {"UV_NO_SYNC": "0"})
            if ended.code != 0:
                raise SetupFailed(f"`{' '.join(words)}` failed with exit code {ended.code}:\n{tail(log, 1500).strip()}")
        return {"folder": str(snapshot.layout.folder), "added": snapshot.layout.additions()}


def _has_packages(prefix: Path) -> bool:
    installed = prefix.glob("lib/*/site-packages/*.dist-info")
    return any(not info.name.startswith(("pip-", "setuptools-")) for info in installed)


def _names_installer_file(name: str, value: str) -> bool:
    is_installers = name.startswith(("PIP_", "UV_", "NODE_EXTRA", "SSL_CERT"))
    return is_installers and value.startswith("/") and not name.endswith(("CACHE_DIR", "ENVIRONMENT"))


def _interpreter_in(prefix: Path, base: Interpreter) -> Interpreter:
    return Interpreter(prefix / "bin/python", prefix, base.base_prefix, ())
