"""Finds compilers, interpreters and downloaded packages wherever they are installed, so the sandbox can show them.

Their folders are shown one by one and read-only: the home folder around them also holds tokens.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from signoff_checks.execution.interpreter import Interpreter, ask

VARIABLES = (
    *("PYENV_VERSION", "JAVA_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME", "RUSTFLAGS", "GOROOT", "GOFLAGS"),
    *("GOTOOLCHAIN", "CGO_ENABLED", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "COREPACK_HOME"),
)
# Beside a `bin` folder on PATH, these hold the programs' own files.
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "versions", "version", "installs", "pyvenv.cfg")
_LINKED = ("node", "npm", "npx", "pnpm", "yarn", "uv", "poetry", "go", "cargo", "rustc", "cc")
_HOMES = {  # the variable that moves a folder: where it is by default, and what is shown of it
    "RUSTUP_HOME": ("~/.rustup", "."),
    "CARGO_HOME": ("~/.cargo", "bin registry git"),
    "VOLTA_HOME": ("~/.volta", "."),
    "ASDF_DATA_DIR": ("~/.asdf", "."),
    "MISE_DATA_DIR": ("~/.local/share/mise", "."),
    "COREPACK_HOME": ("~/.cache/node/corepack", "."),
    "PNPM_HOME": ("~/.local/share/pnpm", "."),
    "PLAYWRIGHT_BROWSERS_PATH": ("~/.cache/ms-playwright", "."),
}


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
    found = ask(Path("/"), go, "env", "GOROOT", "GOMODCACHE").splitlines() if go else []
    return dict(zip(("GOROOT", "GOMODCACHE"), found, strict=True)) if len(found) == 2 else {}
