"""Takes new lint and type suppressions out of a patch, so that what they hide can be seen."""

import io
import re
import tokenize
from collections import Counter
from collections.abc import Iterator, Sequence

from signoff_checks.paths import SCRIPT_SUFFIXES
from signoff_checks.trees.change import FileChange

_PYTHON = re.compile(rb"(?i)#\s*(noqa|nosec|type:\s*ignore|(ruff|flake8|mypy|pyright|pylint|isort)\s*:).*")
_SCRIPT = re.compile(rb"(?<=//|/\*)\s*(eslint[- ][\w/@:, -]*|@ts-(ignore|expect-error|nocheck)|biome-ignore)")


def without_new_suppressions(files: Sequence[FileChange]) -> dict[str, bytes]:
    """The content of each file that has any. One that was there before stays, even if its line moved or changed."""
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
