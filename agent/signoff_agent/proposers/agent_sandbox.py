"""An outside agent's sandbox. Unlike a check, it has the network and can read the machine. It can write very little."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from signoff_agent.config.file import config_file
from signoff_agent.config.known_agents import named_in, own_file
from signoff_agent.journal.profile import Agent
from signoff_checks.execution.bubblewrap import Layers, can_layer
from signoff_checks.execution.executor import OpenSnapshot
from signoff_checks.home import home

_ISOLATE = ("--unshare-all", "--share-net", "--die-with-parent", "--cap-drop", "ALL")
_EMPTIED = ("/tmp", "/var/tmp", "/run")  # these hold other programs' sockets
_PRIVATE = (".ssh", ".gnupg", ".pgpass")  # with the last, it could answer its own requests in a team's database


class Mount(NamedTuple):
    option: str
    place: Path
    source: Path | None = None


def agent_sandbox(
    agent: Agent, snapshot: OpenSnapshot, variables: Mapping[str, str], hidden: Iterable[Path]
) -> list[str]:
    """The words to put before the agent's command."""
    layout, root, user = snapshot.layout, snapshot.root, Path.home().resolve()
    has_home = user.is_dir() and user != Path("/")
    layered = snapshot.mounts.layered | ({user: user} if has_home and can_layer(user) else {})
    layers = Layers(layered, layout.slot / "layers")
    layers.anchor.mkdir(exist_ok=True)
    python = snapshot.executor.environment.python
    needed = [Path("/etc/resolv.conf").resolve(), python.prefix, *_named_temporary_files(agent, variables)]
    mounts = [
        Mount("--ro-bind", Path("/"), Path("/")),
        *(Mount("--proc", Path("/proc")), Mount("--dev", Path("/dev"))),
        *(Mount("--tmpfs", Path(folder)) for folder in _EMPTIED if Path(folder).is_dir()),
        *(Mount("--ro-bind-try", path, path) for path in needed if not path.is_relative_to(root)),
        *(Mount("--bind", place, layers.anchor / str(n)) for n, place in enumerate(layered)),
        *(_home_without_a_layer(user) if has_home and user not in layered else ()),
        *(Mount("--bind-try", path, path) for path in _own_files(agent, user, outside=(root, home()))),
        *_hiding([home(), config_file(), *(user / name for name in _PRIVATE), *hidden], root),
        Mount("--bind", root, layout.folder),
        *(Mount("--ro-bind-try", place, source) for place, source in snapshot.mounts.read_only.items()),
        Mount("--ro-bind", layout.scratch, layout.scratch),
        *_history(snapshot),
    ]
    words: list[object] = [*(layers.before if layered else ()), shutil.which("bwrap"), *_ISOLATE]
    words += ["--uid", os.getuid(), "--gid", os.getgid()] if layered else []
    words += ["--cap-add", "CAP_SETFCAP"] * (os.getuid() == 0)  # root needs it to start a sandbox of the agent's own
    for mount in sorted(mounts, key=lambda mount: len(mount.place.parts)):  # an inner one goes on top of an outer one
        words += filter(None, (mount.option, mount.source, mount.place))
    return [*map(str, words), "--chdir", str(root), "--"]


def _named_temporary_files(agent: Agent, variables: Mapping[str, str]) -> set[Path]:
    """What the command or a variable names in /tmp, such as the agent's own program."""
    named = re.findall(r"""(?<![\w.])(?:/var)?/tmp/[^/\s:;'")]+""", "\n".join([agent.command, *variables.values()]))
    return {path for path in map(Path, named) if not (path.is_socket() or path.name.startswith(("tmux-", "ssh-")))}


def _home_without_a_layer(user: Path) -> Iterator[Mount]:
    """New files can still be made in it, and are thrown away. Those that exist are read-only."""
    yield Mount("--tmpfs", user)
    yield from (Mount("--ro-bind-try", path, path) for path in user.iterdir() if not path.is_symlink())
    yield from (Mount("--symlink", path, path.readlink()) for path in user.iterdir() if path.is_symlink())


def _own_files(agent: Agent, user: Path, outside: Sequence[Path]) -> list[Path]:
    """It has to be able to renew its login, and to find its session again."""
    known = [name for each in named_in(agent.command) for name in each.own_files]
    for folder in (own_file(name) for name in known if name.endswith("/") and agent.acp):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    paths = ((user / path).resolve() for path in (*map(own_file, known), *(Path(p).expanduser() for p in agent.writes)))
    return [path for path in paths if not any(map(path.is_relative_to, outside))]


def _hiding(paths: Iterable[Path], root: Path) -> Iterator[Mount]:
    for path in map(Path.resolve, paths):
        if path.exists() and not path.is_relative_to(root):
            yield Mount("--tmpfs", path) if path.is_dir() else Mount("--ro-bind", path, Path(os.devnull))


def _history(snapshot: OpenSnapshot) -> Iterator[Mount]:
    """The copy borrows git's objects from folders that the sandbox covers, so those are shown in another place."""
    places = {Path(f"/run/history/{n}"): source for n, source in enumerate(snapshot.history)}
    (snapshot.layout.folder / ".git/objects/info/alternates").write_text("\n".join(map(str, places)))
    return (Mount("--ro-bind", place, source) for place, source in places.items())
