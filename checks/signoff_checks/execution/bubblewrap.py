"""The sandbox: an empty root, the system's programs read-only, and the snapshot where the checkout is."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from signoff_checks.errors import UsageError

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu")
_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "hosts", "resolv.conf", "nsswitch.conf", "localtime"),
    *("timezone", "ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates*"),
    *("fonts", "mime.types", "os-release", "services", "protocols", "python3*", "java*", "chromium*"),
)
_ISOLATE = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")


@dataclass(frozen=True)
class Layers:
    """Overlay mounts: a command can write to these folders, and their sources stay unchanged.

    Only bubblewrap 0.11 can make such overlays itself, so they are mounted in a namespace around it.
    """

    sources: Mapping[Path, Path]
    anchor: Path
    """An empty folder, on which the changes are held in memory."""
    emptied: tuple[Path, ...] = ()

    @property
    def before(self) -> list[str]:
        # Relative names keep commas and colons out of the mount's options.
        script = [f"mount -t tmpfs none {shlex.quote(str(self.anchor))}", f"cd {shlex.quote(str(self.anchor))}"]
        for n, source in enumerate(self.sources.values()):
            script += [f"ln -s {shlex.quote(str(source))} l{n}", f"mkdir u{n} w{n} {n}"]
            script += [f"mount -t overlay -o lowerdir=l{n},upperdir=u{n},workdir=w{n},userxattr none {n}"]
        commands = f'(PATH=/usr/bin:/bin:$PATH; {" && ".join(script)}) && exec "$@"'
        return [shutil.which("unshare") or "unshare", "--map-root-user", "--mount", "/bin/sh", "-c", commands, "sh"]

    @property
    def options(self) -> list[str | Path]:
        words: list[str | Path] = ["--uid", str(os.getuid()), "--gid", str(os.getgid())]
        words += [word for n, place in enumerate(self.sources) for word in ("--bind", self.anchor / str(n), place)]
        return [*words, *(word for place in self.emptied for word in ("--tmpfs", place))]


@cache
def can_layer(source: Path) -> bool:
    """Whether overlay mounts work on this folder. They need Linux 5.11, and a folder that the user owns."""
    with tempfile.TemporaryDirectory() as anchor:
        return not _probe(network=False, layered=Layers({Path("/tmp/layer"): source}, Path(anchor)))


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


def _probe(*, network: bool, layered: Layers | None = None) -> str:
    argv = command(network=network, readable=(), writable={}, overlaid={}, cwd=Path("/"), layered=layered)
    argv += ["mkdir", "/tmp/layer/.signoff"] if layered else ["true"]
    try:
        done = subprocess.run(argv, capture_output=True, text=True, env={"PATH": os.defpath}, check=False)
    except OSError as error:
        return str(error)
    return (" ".join(done.stderr.split()) or f"exit {done.returncode}") if done.returncode else ""


def command(
    *,
    network: bool,
    readable: Iterable[Path],
    writable: Mapping[Path, Path],
    overlaid: Mapping[Path, Path],
    cwd: Path,
    hidden: Iterable[Path] = (),
    layered: Layers | None = None,
) -> list[str]:
    """The words to put before a command. The mappings go from a place inside to its source outside."""
    words: list[str | Path] = [*(layered.before if layered else ()), shutil.which("bwrap") or "bwrap", *_ISOLATE]
    words += ["--share-net"] if network else []
    words += ["--tmpfs", "/tmp", "--tmpfs", "/var/tmp", "--dir", Path.home()]
    bound: set[Path] = set()
    for path in sorted({*_system(), *readable}):
        if not any(outer in bound or outer in writable for outer in (path, *path.parents)) and path.exists():
            bound.add(path)
            words += ["--ro-bind", path, path]
    for path in hidden:
        if path.exists() and not bound.isdisjoint((path, *path.parents)):
            words += ["--tmpfs", path] if path.is_dir() else ["--ro-bind", os.devnull, path]
    for option, mounts in (("--bind", writable), ("--ro-bind-try", overlaid)):
        words += [word for place, source in mounts.items() for word in (option, source, place)]
    words += layered.options if layered else ()
    return [*map(str, words), "--chdir", str(cwd), "--"]


@cache
def _system() -> list[Path]:
    return [*map(Path, _SYSTEM), *(path for pattern in _ETC for path in Path("/etc").glob(pattern))]
