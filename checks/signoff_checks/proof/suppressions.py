"""Lints a patch without its new suppressions and settings, to show what they hide."""

import io
import re
import tokenize
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from signoff_checks.paths import SCRIPT_SUFFIXES, SETTINGS, matches
from signoff_checks.proof.check_state import CheckState
from signoff_checks.run_reason import UNSUPPRESSED
from signoff_checks.trees.change import Entry, FileChange

_PYTHON = re.compile(rb"(?i)#\s*(noqa|nosec|type:\s*ignore|(ruff|flake8|mypy|pyright|pylint|isort)\s*:).*")
_SCRIPT = re.compile(rb"(?<=//|/\*)\s*(eslint[- ][\w/@:, -]*|@ts-(ignore|expect-error|nocheck)|biome-ignore)")


def lint_variants(state: CheckState) -> Iterator[Callable[[], None]]:
    """The extra runs of a linter that this needs, each as a function that stores its result in the evidence."""
    patch, evidence, before = state.patch, state.evidence, state.before
    store, base, tree = patch.store, patch.change.before, patch.change.after
    settings = [
        file.path
        for file in patch.tests_and_config
        if patch.contract.is_configuration(file.path)
        and not (file.path.endswith(".py") and matches(file.path, SETTINGS))
    ]
    bare = without_new_suppressions(patch.files)
    edits = {
        file.path: Entry(file.new.mode, store.put(bare[file.path]))
        for file in patch.files
        if file.new and file.path in bare
    }

    def without_suppressions() -> None:
        evidence.without_additions = state.with_new_source(store.edit(tree, edits)).run(UNSUPPRESSED, before)

    def with_old_settings() -> None:
        evidence.old_tests = state.with_new_source(store.graft(tree, base, settings)).run(UNSUPPRESSED, before)

    def base_with_new_settings() -> None:
        result = state.with_old_source(store.graft(base, tree, settings)).run("baseline rerun", before)
        evidence.reference = None if result.problem else result

    yield from [without_suppressions] if edits else []
    yield from [base_with_new_settings] if settings else []
    is_approved = all(state.approvals.get(path) for path in settings)
    yield from [with_old_settings] if state.runs_on_the_base and not is_approved else []


def without_new_suppressions(files: Sequence[FileChange]) -> dict[str, bytes]:
    """The content of each file with its new suppressions removed. An old one stays, even if its line changed."""
    code = [file for file in files if file.path.endswith((".py", ".pyi", *SCRIPT_SUFFIXES))]
    spare = Counter(
        found[0].strip() for file in code for n, found in _suppressions(file.path, file.before) if n in file.removed
    )
    bare: dict[str, bytes] = {}
    for file in code:
        lines = file.after.splitlines(keepends=True)
        for number, found in _suppressions(file.path, file.after):
            if number in file.added and spare[found[0].strip()]:
                spare[found[0].strip()] -= 1
            elif number in file.added:
                row = lines[number - 1]
                lines[number - 1] = row[: found.start()].rstrip(b" \t") + row[found.end() :]
        bare |= {file.path: content} if (content := b"".join(lines)) != file.after else {}
    return bare


def _suppressions(path: str, content: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
    rows, python = content.splitlines(), path.endswith((".py", ".pyi"))
    if not (_PYTHON if python else _SCRIPT).search(content):
        return
    starts = _comment_starts(rows) if python else dict.fromkeys(range(1, len(rows) + 1), 0)
    for number, start in starts.items():
        if found := (_PYTHON if python else _SCRIPT).search(rows[number - 1], start):
            yield number, found


def _comment_starts(rows: list[bytes]) -> dict[int, int]:
    """Real comments only: the same words in a string are data."""
    try:
        tokens = tokenize.generate_tokens(io.StringIO(b"\n".join(rows).decode("latin-1")).readline)
        return {token.start[0]: token.start[1] for token in tokens if token.type == tokenize.COMMENT}
    except (tokenize.TokenError, SyntaxError):
        return {number: row.find(b"#") for number, row in enumerate(rows, 1) if b"#" in row}
