"""Finds the project's Python as its developers would, and the other toolchains that the sandbox has to show.

Their folders are shown one by one and read-only, because the home folder around them also holds tokens.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_checks.execution.grants import MODEL_KEY
from signoff_checks.execution.logs import last_line

_NAMES = (".venv", "venv", "env")
_DESCRIBE = "import sys; print(ascii([sys.executable, sys.prefix, sys.base_prefix, sys.path[1:]]))"
VARIABLES = (
    *("PYENV_VERSION", "JAVA_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME", "RUSTFLAGS", "GOROOT", "GOFLAGS"),
    *("GOTOOLCHAIN", "CGO_ENABLED", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "COREPACK_HOME"),
    *("LLVM_COV", "LLVM_PROFDATA"),
)
# Next to a `bin` folder on PATH, these hold the files that its programs need.
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "versions", "version", "installs", "pyvenv.cfg")
_LINKED = ("node", "npm", "npx", "pnpm", "yarn", "uv", "poetry", "go", "cargo", "rustc", "cc")
_HOMES = {  # by the variable that overrides it: a tool's default folder, and the parts that the sandbox shows
    "RUSTUP_HOME": ("~/.rustup", "."),
    "CARGO_HOME": ("~/.cargo", "bin registry git"),
    "VOLTA_HOME": ("~/.volta", "."),
    "ASDF_DATA_DIR": ("~/.asdf", "."),
    "MISE_DATA_DIR": ("~/.local/share/mise", "."),
    "COREPACK_HOME": ("~/.cache/node/corepack", "."),
    "PNPM_HOME": ("~/.local/share/pnpm", "."),
    "PLAYWRIGHT_BROWSERS_PATH": ("~/.cache/ms-playwright", "."),
}


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    prefix: Path
    base_prefix: Path
    import_path: tuple[Path, ...]

    @staticmethod
    def at(program: str) -> "Interpreter":
        try:
            said = last_line(output_of(Path("/"), program, "-E", "-c", _DESCRIBE))
            executable, prefix, base, path = ast.literal_eval(said)
        except (SyntaxError, TypeError, ValueError):
            raise UsageError(
                f"{program} does not start. Rebuild that environment, or set SIGNOFF_PYTHON to another Python."
            ) from None
        return Interpreter(Path(executable), Path(prefix), Path(base), tuple(map(Path, path)))

    def has(self, module: str) -> bool:
        return any((folder / module).exists() for folder in self.import_path)


def find_python(root: Path, project: str, setting: str | None) -> str:
    """`setting` is the contract's `python`."""
    if chosen := os.environ.get("SIGNOFF_PYTHON") or setting:
        found = shutil.which(root / Path(chosen).expanduser() if "/" in chosen else chosen)
        if not found:
            raise UsageError(f"No Python at {chosen}. Correct SIGNOFF_PYTHON or the contract's `python`.")
        return str(found)
    for prefix in _environments(root, root / project):
        if os.path.lexists(prefix / "bin/python"):
            return str(prefix / "bin/python")
    return shutil.which("python3") or shutil.which("python") or sys.executable


def own_python(root: Path, folder: str) -> str | None:
    """The interpreter of an inner project's own virtual environment, if it has one."""
    inner = [place for place in (root / folder, *(root / folder).parents) if root in place.parents]
    found = (place / name / "bin/python" for place in inner for name in _NAMES)
    return next((str(python) for python in found if os.path.lexists(python)), None)


def _environments(root: Path, project: Path) -> Iterator[Path]:
    folders = [folder for folder in (project, *project.parents) if folder.is_relative_to(root)]
    if uv := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield from (folder / uv for folder in folders if (folder / "uv.lock").exists())
    yield from (folder / name for folder in folders for name in _NAMES)
    if active := os.environ.get("VIRTUAL_ENV"):
        yield Path(active)
    if (project / "poetry.lock").exists() and (
        poetry := last_line(output_of(project, "poetry", "env", "info", "--path"))
    ):
        yield Path(poetry)
    yield from _named_conda_environments(project)
    if active := os.environ.get("CONDA_PREFIX"):
        yield Path(active)


def _named_conda_environments(project: Path) -> Iterator[Path]:
    register = Path.home() / ".conda/environments.txt"
    for file in project.glob("environment.y*ml") if register.exists() else ():
        if name := re.search(r"(?m)^name:\s*['\"]?([\w.-]+)", file.read_text("utf-8-sig", errors="replace")):
            yield from (Path(row) for row in register.read_text().splitlines() if Path(row).name == name[1])


def output_of(cwd: Path, *argv: str) -> str:
    """What a program prints; empty if it cannot be run."""
    env = {name: value for name, value in os.environ.items() if name != MODEL_KEY}
    try:
        done = subprocess.run(argv, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)


def toolchains(search_path: Iterable[Path], pythons: Iterable[Interpreter]) -> Iterator[Path]:
    found = [place for folder in search_path for place in _with_neighbours(folder)]
    programs = [Path(program) for name in _LINKED if (program := shutil.which(name))]
    for python in pythons:
        found += [python.prefix, python.base_prefix, *python.import_path]
        programs.append(python.executable)
    for link in programs:
        while link.is_symlink() and link.exists():
            link = Path(os.path.normpath(link.parent / link.readlink()))
            found += _with_neighbours(link.parent)
            found += [folder for folder in link.parents if folder.parent.name == "node_modules"]
    for variable, (_, parts) in _HOMES.items():
        found += [_home(variable) / part for part in parts.split()]
    settings = [
        _home("CARGO_HOME") / "config.toml",
        Path.home() / ".tool-versions",
        Path.home() / ".config/mise/config.toml",
    ]
    found += [file for file in settings if file.is_file() and b"token" not in file.read_bytes().lower()]
    too_wide = (Path.home(), *Path.home().parents, Path.home() / ".local", Path("/tmp"))
    return (path for path in found if path.is_absolute() and path not in too_wide)


def _home(variable: str) -> Path:
    return Path(os.environ.get(variable) or _HOMES[variable][0]).expanduser()


def _with_neighbours(folder: Path) -> list[Path]:
    return [folder, *(folder.parent / name for name in _BESIDE_BIN if folder.name in ("bin", "shims"))]


@cache
def go_folders(search_path: str) -> dict[str, str]:
    """Go's own folder and its downloaded modules, by the variables that name them. Empty without Go."""
    go = shutil.which("go", path=search_path)
    found = output_of(Path("/"), go, "env", "GOROOT", "GOMODCACHE").splitlines() if go else []
    return dict(zip(("GOROOT", "GOMODCACHE"), found, strict=True)) if len(found) == 2 else {}


def downloaded_sources(paths: Iterable[str]) -> Iterator[Path]:
    """Where Go and Cargo keep the source of what a project with these files depends on."""
    names = {path.rpartition("/")[2] for path in paths}
    if "go.mod" in names and (go := go_folders(os.environ.get("PATH", ""))):
        yield from (Path(go["GOMODCACHE"]), Path(go["GOROOT"], "src"))
    if "Cargo.toml" in names:
        yield from _home("CARGO_HOME").glob("registry/src/*")
