"""What a tool works on, which is a snapshot with paths resolved inside it, and what a tool gives back."""

import difflib
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from signoff_agent.journal.events import Body, PersonAsked
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.proposers.builtin.tiers import Tier, tier_of
from signoff_agent.proposers.reproductions import NOTHING_REPRODUCED, Reproduction, reproductions
from signoff_agent.run_context import RunContext
from signoff_checks.goal import Results
from signoff_checks.limits import WHOLE_FILE
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import SYMLINK, Entry
from signoff_checks.trees.git import is_git_folder
from signoff_checks.trees.store import Store

_MAX_LINKS = 40


class Refused(Exception):
    """The call did nothing. The message tells the model how to do better."""

    def __init__(self, message: str, *events: Body) -> None:
        super().__init__(message)
        self.events = events


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool = True
    tree: str = ""
    """The workspace that the call proposes."""
    files: tuple[str, ...] = ()
    """Files whose content the model now knows."""
    events: tuple[Body, ...] = ()
    asks: PersonAsked | None = None
    """The call stays open until this is answered."""


@dataclass(frozen=True)
class Workspace:
    context: RunContext
    is_coached: bool = True

    @property
    def state(self) -> RunState:
        return self.context.state

    @property
    def store(self) -> Store:
        return self.context.store

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self.store.entries(self.state.work.tree)

    @property
    def budget(self) -> int:
        return output_budget(self.state.settings.model)

    @property
    def tier(self) -> Tier:
        return tier_of(self.state.settings.model)

    def reproductions(self, results: Results) -> Reproduction:
        return reproductions(self.context, results) if self.is_coached else NOTHING_REPRODUCED

    def resolve(self, given: str, *, follow_last: bool = True) -> str:
        """The path from the root, with `..` and links resolved; "" for the root itself."""
        waiting, done, links = self._parts(given.strip(), given), list[str](), 0
        while waiting:
            part = waiting.pop(0)
            if part == ".." and not done:
                raise Refused(f"{given} is outside the repository.")
            if is_git_folder(part):
                raise Refused(f"{given} is git's own data, which cannot be read or written.")
            done = done[:-1] if part == ".." else [*done, part]
            entry = self.entries.get("/".join(done))
            if entry and entry.mode == SYMLINK and (waiting or follow_last):
                if (links := links + 1) > _MAX_LINKS:
                    raise Refused(f"{given} is a loop of symbolic links.")
                target = os.fsdecode(self.store.contents([entry])[0])
                waiting, done = (
                    self._parts(target, given) + waiting,
                    [] if target.startswith("/") else done[:-1],
                )
        return "/".join(done)

    def _parts(self, path: str, given: str) -> list[str]:
        if path.startswith(("/", "~/")):
            if not Path(path).is_relative_to(self.context.project.root):
                raise Refused(f"{given} is outside the repository. Give paths from its root.{self._nearest(path)}")
            path = str(Path(path).relative_to(self.context.project.root))
        return [part for part in path.split("/") if part not in ("", ".")]

    def existing(self, given: str, *, follow_last: bool = True) -> str:
        path = self.resolve(given, follow_last=follow_last)
        if path in self.entries:
            return path
        if self.under(path):
            raise Refused(f"{given} is a folder. Use list_files.")
        if os.path.lexists(self.context.project.root / path) and self.context.project.checkout.ignores([path]):
            raise Refused(f"git ignores {given}, so it is not among the files that this tool works on.")
        raise Refused(f"there is no file {given}.{self._nearest(path)}")

    def content(self, path: str) -> bytes:
        if is_secret(path):
            raise Refused(f"{path} is a secrets file, which cannot be read.")
        content = self.stored(path)
        if b"\0" in content[:8000]:
            raise Refused(f"{path} is not a text file.")
        return content

    def stored(self, path: str) -> bytes:
        """Not for the model's eyes: it may be a secrets file."""
        if objection := WHOLE_FILE.objection(path, self.store.size(self.entries[path])):
            raise Refused(objection)
        return self.store.contents([self.entries[path]])[0]

    def under(self, folder: str) -> list[str]:
        return [path for path in self.entries if not folder or path == folder or path.startswith(f"{folder}/")]

    def _nearest(self, path: str) -> str:
        name = posixpath.basename(path).casefold()
        near = [other for other in self.entries if posixpath.basename(other).casefold() == name]
        near = difflib.get_close_matches(path, near or list(self.entries), n=3, cutoff=0 if near else 0.6)
        return f" Did you mean {' or '.join(near)}?" if near else " list_files shows what there is."
