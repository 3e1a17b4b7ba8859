"""A run's snapshots, text and files as they may be shown elsewhere: without its secrets."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from signoff_agent.handoff import secrets
from signoff_agent.handoff.snapshots import committed_files
from signoff_agent.journal.rewrite import FILE_FIELDS, TREE_FIELDS, rewritten, strings
from signoff_agent.models.redact import Redactor
from signoff_agent.storage.run import Run
from signoff_checks.execution.process import MASK, Mask
from signoff_checks.paths import is_secret
from signoff_checks.trees.change import Change, Entry
from signoff_checks.trees.checkout import Checkout

T = TypeVar("T")


@dataclass
class Scrubber:
    run: Run
    trees: Iterable[str]
    """The snapshots whose secrets files are to be learnt from."""
    masked_paths: set[str] = field(default_factory=set)
    """The files of snapshots that have had a secret taken out so far."""
    _entries: dict[Entry, Entry] = field(default_factory=dict)

    @cached_property
    def committed(self) -> Mapping[str, Entry]:
        """The base's ordinary files that are just as the run's commit has them. Any clone has those."""
        state = self.run.state
        root = Path(state.started.repository)
        files = committed_files(Checkout(root), state.started.head or "HEAD") if (root / ".git").exists() else {}
        entries = self.run.store.entries(state.work.base).items()
        return {path: entry for path, entry in entries if files.get(path) == entry and not is_secret(path)}

    @cached_property
    def mask(self) -> Mask:
        values = self._not_committed(secrets.confidences(self.run, self.trees)) | secrets.keys(self.run)
        return Mask({spelling for value in values for spelling in secrets.spellings(value)})

    def _not_committed(self, values: set[str]) -> set[str]:
        """What the repository's ordinary files say anyway is no secret, and masking it would break the patch."""
        if not values:
            return values
        store, base = self.run.store, self.run.state.work.base
        public = store.edit(base, dict.fromkeys(store.entries(base).keys() - self.committed.keys()))
        patterns = os.fsencode("\n".join(values))
        lines = os.fsdecode(store.git("grep", "-FIh", "-f", "-", public, stdin=patterns, ok=(0, 1)))
        known = "\n".join([lines, *store.entries(base)])
        return {value for value in values if value not in known}

    def tree(self, tree: str) -> str:
        """Without secrets files, and masked where an uncommitted file has a copy of a secret."""
        store = self.run.store
        own = {path: entry for path, entry in store.entries(tree).items() if self.committed.get(path) != entry}
        edits: dict[str, Entry | None] = dict.fromkeys(filter(is_secret, own))
        unseen = list({entry for path, entry in own.items() if path not in edits} - self._entries.keys())
        for entry, content in zip(unseen, store.contents(unseen), strict=True):
            masked = self.mask.bytes(content)
            self._entries[entry] = entry if masked == content else Entry(entry.mode, store.put(masked))
        changed = {path: self._entries[e] for path, e in own.items() if path not in edits and self._entries[e] != e}
        self.masked_paths.update(changed)
        return store.edit(tree, edits | changed)

    def change(self, change: Change) -> Change:
        return Change(self.tree(change.before), self.tree(change.after))

    def output(self, content: bytes) -> bytes:
        """What a check wrote. Anything shaped like a credential goes too."""
        return os.fsencode(self._redactor.hide(os.fsdecode(self.mask.bytes(content))))

    def words(self, value: T, keeping: Iterable[str] = ()) -> T:
        """Every string of a frozen value, other than ids, file names and the fields in `keeping`."""
        kept = {*TREE_FIELDS, *FILE_FIELDS, *keeping}
        everything = "\n".join(strings(value))
        present = sorted((secret for secret in self.mask.secrets if secret in everything), key=len, reverse=True)

        def masked(name: str, text: str) -> str:
            if name in kept:
                return text
            for secret in present:
                text = text.replace(secret, MASK)
            return self._redactor.hide(text)

        return rewritten(value, masked)

    @cached_property
    def _redactor(self) -> Redactor:
        return Redactor(os.urandom(8).hex(), personal=False)  # a known salt would let a placeholder be guessed
