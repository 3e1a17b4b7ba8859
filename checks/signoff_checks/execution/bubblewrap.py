"""The sandbox: an empty root, the system's programs read-only, and the snapshot where the checkout is."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_checks.execution.interpreter import Interpreter

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu")
_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "hosts", "resolv.conf", "nsswitch.conf", "localtime"),
    *("timezone", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates*"),
    *("fonts", "mime.types", "os-release", "services", "protocols", "python3*", "java*", "chromium*"),
)
# Beside a `bin` folder on PATH, these hold the programs' own files. Its other neighbours may hold tokens.
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "versions", "version", "installs", "pyvenv.cfg")
_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")


@cache
def why_unavailable() -> str:
    """Empty if the sandbox works here; otherwise the cause and the remedy."""
    if os.environ.get("SIGNOFF_SANDBOX", "").strip().lower() in ("off", "0", "no", "false"):
        return "SIGNOFF_SANDBOX turns it off"
    if sys.platform != "linux":
        return "bubblewrap exists only on Linux"
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed; install it (Debian and Ubuntu: apt install bubblewrap)"
    if not (failure := _probe(network=False)):
        return ""
    what = "start" if _probe(network=True) else "isolate the network"
    return (
        f"bubblewrap cannot {what} here ({failure}); allow it user namespaces "
        "(Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0; in a container: --privileged)"
    )


def insist_if_required() -> None:
    if os.environ.get("SIGNOFF_SANDBOX", "").strip().lower() in ("require", "required") and why_unavailable():
        raise UsageError(f"SIGNOFF_SANDBOX requires the sandbox, but {why_unavailable()}.")


def _probe(*, network: bool) -> str:
    argv = [*command(network=network, readable=(), writable={}, overlaid={}, cwd=Path("/")), "true"]
    done = subprocess.run(argv, capture_output=True, text=True, env={"PATH": os.defpath}, check=False)
    return (" ".join(done.stderr.split()) or f"exit {done.returncode}") if done.returncode else ""


def command(
    *,
    network: bool,
    readable: Iterable[Path],
    writable: Mapping[Path, Path],
    overlaid: Mapping[Path, Path],
    cwd: Path,
    hidden: Iterable[Path] = (),
) -> list[str]:
    """The words to put before a command. Both mappings go from a place inside to its source outside."""
    words: list[str | Path] = [shutil.which("bwrap") or "bwrap", *_ISOLATE]
    words += ["--share-net"] if network else []
    words += ["--tmpfs", "/tmp", "--tmpfs", "/var/tmp", "--dir", Path.home()]
    system = [*map(Path, _SYSTEM), *(path for pattern in _ETC for path in Path("/etc").glob(pattern))]
    bound: list[Path] = []
    for path in sorted({*system, *readable}):
        if path.exists() and not any(path.is_relative_to(outer) for outer in (*bound, *writable)):
            bound.append(path)
            words += ["--ro-bind", path, path]
    for path in hidden:
        if path.exists() and any(path.is_relative_to(outer) for outer in bound):
            words += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]
    for option, mounts in (("--bind", writable), ("--ro-bind-try", overlaid)):
        words += [word for place, source in mounts.items() for word in (option, source, place)]
    return [*map(str, words), "--chdir", str(cwd), "--"]


def toolchains(search_path: Iterable[Path], pythons: Iterable[Interpreter]) -> Iterator[Path]:
    """The folders that programs on PATH and these interpreters need, wherever they are installed."""
    found = []
    for folder in search_path:
        found += _with_neighbours(folder)
    for python in pythons:
        found += [python.prefix, python.base_prefix, *python.import_path]
        link = python.executable
        while link.is_symlink():
            link = Path(os.path.normpath(link.parent / link.readlink()))
            found += _with_neighbours(link.parent)
    found.append(Path.home() / ".cache/ms-playwright")
    too_wide = (Path.home(), *Path.home().parents, Path.home() / ".local", Path("/tmp"))
    return (path for path in found if path.is_absolute() and path not in too_wide)


def _with_neighbours(folder: Path) -> list[Path]:
    return [folder, *(folder.parent / name for name in _BESIDE_BIN if folder.name in ("bin", "shims"))]
