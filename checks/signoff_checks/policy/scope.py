"""Notes on a patch's size and scope. They are shown, and never change the verdict."""

from collections.abc import Collection, Iterator, Sequence

from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Finding
from signoff_checks.paths import matches
from signoff_checks.trees.change import FileChange, lines_changed

_CHURN_LINES = 5


def scope_findings(files: Sequence[FileChange], contract: Contract, related: Collection[str]) -> Iterator[Finding]:
    """`related` is what the failing tests load or name; empty when that is unknown."""
    for file in files:
        yield from outside_allowed_paths(file, contract)
        if not file.old:
            yield _note("new-file", "new file", file.path)
        elif related and file.path not in related and not contract.is_test(file.path):
            yield _note("unrelated", "the failing tests neither import nor mention this file", file.path)
        if (churn := _reformatted(file)) >= _CHURN_LINES:
            yield _note("churn", f"{churn} lines differ only in formatting", file.path)
    lines = sum(lines_changed(files))
    if len(files) > contract.scope.max_files:
        yield _note("size", f"{len(files)} files changed; the limit is {contract.scope.max_files}")
    if lines > contract.scope.max_lines:
        yield _note("size", f"{lines} lines changed; the limit is {contract.scope.max_lines}")


def outside_allowed_paths(file: FileChange, contract: Contract) -> Iterator[Finding]:
    if contract.allowed_paths and not matches(file.path, contract.allowed_paths):
        yield _note("outside", "outside the contract's allowed_paths", file.path)


def _reformatted(file: FileChange) -> int:
    def bare(text: str) -> str:
        # Indentation stays: wrapping a block in `if` or `try` is not formatting.
        return text[: len(text) - len(text.lstrip())] + "".join(text.split()).replace("'", '"')

    if file.before and (b"\r\n" in file.before) != (b"\r\n" in file.after):
        return file.after.count(b"\n")
    exact = set(file.removed.values())
    removed = set(map(bare, exact)) - {""}
    return sum(bare(text) in removed and text not in exact for text in file.added.values())


def _note(code: str, message: str, path: str = "") -> Finding:
    return Finding("scope", code, message, "note", path=path)
