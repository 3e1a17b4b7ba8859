"""Tells a failure that the environment caused from a bug, and names the fix: a grant, or a package to install."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from signoff_checks.execution.environment import is_dotenv, read_dotenv
from signoff_checks.execution.executor import INHERITED, Executor
from signoff_checks.execution.grants import MODEL_KEY
from signoff_checks.manifests import Dependency, dependencies_in, normal_name
from signoff_checks.paths import TEST_FOLDERS, is_manifest, matches
from signoff_checks.trees.change import FileChange

_UNSET = re.compile(
    r"KeyError: ['\"]([A-Z]\w+)['\"]|\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b.{0,40}(?:not set|unset|missing|not found|required)"
    r"|(?i:set the|missing|variable|requires?) ['\"`]?([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b"
)
_NO_NETWORK = re.compile(r"Network is unreachable|failure in name resolution|EAI_AGAIN|ENETUNREACH|Name or service not")
_REFUSED = re.compile(r"Connection refused|ECONNREFUSED|could not connect to server|connection to server.*failed")
_PATH = re.compile(r"""["'](/[^"'\n]+)["']""")
_TOOLCHAIN_FAULTS = {
    r"disabled by GOPROXY=off|go: download(ing)? go1.*|go\.mod requires go >=": (
        "Run `go mod download` in your checkout, with the Go version that go.mod asks for, and try again."
    ),
    r"--offline was specified|you're using offline mode|attempting to make an HTTP request|failed to download": (
        "Run `cargo fetch` in your checkout, and try again."
    ),
    r"rustup could not choose|toolchain '.*' is not installed|requires rustc \d": (
        "Install the Rust toolchain that the project asks for, and try again."
    ),
    r"linker `.*` not found|C compiler \".*\" not found": "Install a C compiler, and try again.",
}
_NOT_FOUND = re.compile(
    r"No module named '(?P<python>\w+)'|(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) "
    r"""['"]?(?P<node>(?:@[\w.-]+/)?\w[\w.-]*)"""
)


@dataclass(frozen=True)
class Cause:
    what: str
    grant: str = ""
    is_certain: bool = False
    """The patch is not at fault, even if only the patch's run fails this way."""

    def __str__(self) -> str:
        return f"{self.what}. Allow it with --grant {self.grant}." if self.grant else self.what


def diagnose(executor: Executor, tree: str, message: str, detail: str, *, in_setup: bool) -> Cause | None:
    """For a failure outside a test's set-up, we report only a cause that we can confirm on this machine."""
    errors = "\n".join([message, *(re.findall(r"(?m)^E .*", detail) or [detail])])
    return (
        _package(executor, tree, errors)
        or _variable(executor, errors, detail, in_setup)
        or _hidden_file(executor, errors, detail)
        or _connection(executor, errors, detail, in_setup)
    )


def _package(executor: Executor, tree: str, errors: str) -> Cause | None:
    for pattern, remedy in _TOOLCHAIN_FAULTS.items():
        if found := re.search(rf".*(?:{pattern}).*", errors):
            return Cause(f"{found[0].strip()[:200]}. {remedy}", is_certain=True)
    missing = missing_package(executor, tree, errors)
    return Cause(missing[0], is_certain=missing[1]) if missing else None


def _variable(executor: Executor, errors: str, detail: str, in_setup: bool) -> Cause | None:
    files = [path for path in executor.environment.withheld if is_dotenv(path)]
    for found in _UNSET.finditer(errors):
        name = found[1] or found[2] or found[3]
        given = name in os.environ and (f"env:{name}" in executor.grants or name in INHERITED)
        if given or (found[1] and not re.search(r"environ|getenv", detail)):  # any dictionary raises KeyError
            continue
        if name in os.environ and name != MODEL_KEY:
            return Cause(f"the tests need the environment variable {name}, which checks are not given", f"env:{name}")
        for path in files:
            if name in read_dotenv(executor.checkout.root / path):
                return Cause(f"the tests need {name} from {path}, which checks are not given", "dotenv")
        if in_setup and re.search(r"environ|getenv", detail):
            return Cause(f"the tests need the environment variable {name}, which is not set; export it", f"env:{name}")
    return None


def _hidden_file(executor: Executor, errors: str, detail: str) -> Cause | None:
    if not re.search(r"No such file|ENOENT|not found|does not exist", errors):
        return None
    for path in executor.environment.withheld:
        if re.search(rf"{re.escape(Path(path).name)}(?![\w.])", errors):
            return Cause(
                f"the tests read {path}, which checks are not given",
                "dotenv" if is_dotenv(path) else f"read:{path}",
            )
    if executor.sandboxed:
        # Python does not say which socket it missed, so those are looked for in the whole traceback.
        for name in _PATH.findall(detail + errors):
            if os.access(name, os.F_OK) and Path(name).is_socket():
                return Cause(f"the tests connect to {name}, which the sandbox hides", f"socket:{name}")
        for name in re.findall(r"(?:No such file or directory|ENOENT)[^/\n]*'(/[^'\n]+)'", errors):
            if os.access(name, os.F_OK) and not Path(name).is_relative_to(executor.checkout.root):
                return Cause(f"the tests read {name}, which the sandbox hides", f"read:{name}")
    return None


def _connection(executor: Executor, errors: str, detail: str, in_setup: bool) -> Cause | None:
    cut_off = executor.sandboxed and "network" not in executor.grants
    if cut_off and _NO_NETWORK.search(errors):
        return Cause("the tests use the network, which the sandbox cuts off", "network")
    if not _REFUSED.search(errors):
        return None
    if cut_off and (in_setup or _listening_ports() & set(re.findall(r"\b\d{4,5}\b", detail + errors))):
        return Cause(
            "the tests connect to a service, which has to be running and which the sandbox cuts off",
            "network",
        )
    return Cause("the tests cannot reach a service that they need. Start it and try again.") if in_setup else None


def _listening_ports() -> set[str]:
    tables = [table for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if table.exists()]
    rows = [row.split() for table in tables for row in table.read_text().splitlines()[1:]]
    return {str(int(row[1].rpartition(":")[2], 16)) for row in rows if row[3] == "0A"}


def missing_package(executor: Executor, tree: str, errors: str) -> tuple[str, bool] | None:
    """If an import failed and a declared package is not installed: a message, and whether it is surely the cause."""
    if not (found := _NOT_FOUND.search(errors)):
        return None
    entries, module = executor.store.entries(tree), found["python"] or found["node"]
    if found["python"] and any(re.search(rf"(^|/){module}(\.py$|/__init__\.py$)", path) for path in entries):
        return None
    paths = (p for p in entries if is_manifest(p) and _is_read(p) and _is_npms(p) == bool(found["node"]))
    absent = [
        (path, wanted)
        for path, content in executor.store.read_many(tree, paths).items()
        for wanted in dependencies_in(path, content)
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
    """Each manifest that now asks for a version other than the installed one, with a message."""
    for file in files:
        if not (is_manifest(file.path) and _is_read(file.path)):
            continue
        changed = set(dependencies_in(file.path, file.after)) - set(dependencies_in(file.path, file.before))
        unmet = [_unmet(executor, file.path, wanted) for wanted in sorted(changed, key=lambda wanted: wanted.name)]
        if listed := "; ".join(list(filter(None, unmet))[:5]):
            yield file.path, f"{listed}, so the checks would judge other packages. {_remedy(executor, tree, file.path)}"


def _unmet(executor: Executor, path: str, wanted: Dependency) -> str:
    version = _installed(executor, path, wanted.name)
    if not version or wanted.admits(version):
        return ""
    return f"it now asks for {wanted.name} {wanted.versions}, but {version} is installed"


def _is_npms(path: str) -> bool:
    return path.endswith(("package.json", "package-lock.json"))


def _is_read(path: str) -> bool:
    """Whether to compare it with what is installed. Cargo installs for itself; tests and docs are not the project."""
    is_aside = matches(f"{posixpath.dirname(path)}/x", ("docs/", "examples/", *TEST_FOLDERS))
    return "cargo." not in path.lower() and not is_aside


def _installed(executor: Executor, manifest: str, name: str) -> str | None:
    """The installed version: None if it is not installed, and empty if the version is unknown."""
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
