"""Compares the packages that a snapshot's manifests ask for with those that are installed."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from signoff_checks.execution.executor import Executor
from signoff_checks.manifests import Wanted, normal_name, wanted_by
from signoff_checks.paths import TEST_FOLDERS, is_manifest, matches
from signoff_checks.trees.change import FileChange

_NOT_FOUND = re.compile(
    r"No module named '(?P<python>\w+)'|(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) "
    r"""['"]?(?P<node>(?:@[\w.-]+/)?\w[\w.-]*)"""
)


def missing_package(executor: Executor, tree: str, errors: str) -> tuple[str, bool] | None:
    """If an import failed and a declared package is not installed: the words, and whether it surely is that one."""
    if not (found := _NOT_FOUND.search(errors)):
        return None
    entries, module = executor.store.entries(tree), found["python"] or found["node"]
    if found["python"] and any(re.search(rf"(^|/){module}(\.py$|/__init__\.py$)", path) for path in entries):
        return None
    paths = (p for p in entries if is_manifest(p) and _is_read(p) and _is_npms(p) == bool(found["node"]))
    absent = [
        (path, wanted)
        for path, content in executor.store.read_many(tree, paths).items()
        for wanted in wanted_by(path, content)
        if _installed(executor, path, wanted.name) is None
    ]
    name = normal_name(module)
    culprits = [(path, wanted) for path, wanted in absent if normal_name(wanted.name) == name]
    if found["python"] and not culprits:  # a module's name need not be its package's
        culprits = [(path, wanted) for path, wanted in absent if name in normal_name(wanted.name)]
    is_sure = bool(culprits)
    if found["python"] and not culprits:
        culprits = [(path, wanted) for path, wanted in absent if not wanted.is_optional]
    if not culprits:
        return None
    path, listed = culprits[0][0], ", ".join(dict.fromkeys(wanted.name for _, wanted in culprits[:5]))
    words = f"{module} cannot be imported: {path} asks for {listed}, which is not installed."
    return f"{words} {_remedy(executor, tree, path)}", is_sure


def unmet_pins(executor: Executor, tree: str, files: Sequence[FileChange]) -> Iterator[tuple[str, str]]:
    """Each manifest that the patch makes ask for a version other than the installed one, with the words for that."""
    for file in files:
        if not (is_manifest(file.path) and _is_read(file.path)):
            continue
        changed = set(wanted_by(file.path, file.after)) - set(wanted_by(file.path, file.before))
        unmet = [_unmet(executor, file.path, wanted) for wanted in sorted(changed, key=lambda wanted: wanted.name)]
        if listed := "; ".join(list(filter(None, unmet))[:5]):
            yield file.path, f"{listed}, so the checks would judge other packages. {_remedy(executor, tree, file.path)}"


def _unmet(executor: Executor, path: str, wanted: Wanted) -> str:
    version = _installed(executor, path, wanted.name)
    if not version or wanted.admits(version):
        return ""
    return f"it now asks for {wanted.name} {wanted.versions}, but {version} is installed"


def _is_npms(path: str) -> bool:
    return path.endswith(("package.json", "package-lock.json"))


def _is_read(path: str) -> bool:
    """Go and Cargo build with what their manifests say, and a manifest among tests or docs is not the project's."""
    is_aside = matches(f"{posixpath.dirname(path)}/x", ("docs/", "examples/", *TEST_FOLDERS))
    return "cargo." not in path.lower() and not is_aside


def _installed(executor: Executor, manifest: str, name: str) -> str | None:
    """Its version, which is empty if it cannot be told."""
    environment, folder = executor.environment, PurePosixPath(manifest).parent
    if _is_npms(manifest):
        for above in (folder, *folder.parents):
            if (place := environment.source_of(str(above / "node_modules" / name / "package.json"))) and place.exists():
                with suppress(ValueError, AttributeError):
                    return str(json.loads(place.read_bytes()).get("version", ""))
                return ""
        return None
    for packages in environment.python_in(str(folder)).import_path:
        for info in packages.glob(f"[{name[0].lower()}{name[0].upper()}]*-info"):
            package, _, version = info.stem.partition("-")
            if normal_name(package) == normal_name(name):
                is_editable = b'"editable": true' in b"".join(f.read_bytes() for f in info.glob("direct_url.json"))
                return "" if is_editable else version.partition("-py")[0]
    return None


def _remedy(executor: Executor, tree: str, manifest: str) -> str:
    folder, entries = PurePosixPath(manifest).parent, executor.store.entries(tree)
    locks = {"pnpm-lock.yaml": "pnpm install", "yarn.lock": "yarn install"}
    command = "npm install"
    if not _is_npms(manifest):
        locks = {} if manifest.endswith((".txt", ".in")) else {"uv.lock": "uv sync", "poetry.lock": "poetry install"}
        command = f"pip install -r {manifest}" if manifest.endswith((".txt", ".in")) else f"pip install -e {folder}"
    places = (folder, *folder.parents)
    command = next((run for lock, run in locks.items() if any(str(p / lock) in entries for p in places)), command)
    return f"Install the project's dependencies (`{command}`), and try again."
