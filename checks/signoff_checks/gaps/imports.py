"""New imports of packages that the project does not declare. They work only where one happens to be installed."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

from signoff_checks.edits.hunks import ChangedHunk
from signoff_checks.gaps.report import Gap
from signoff_checks.manifests import dependencies_in, normal_name
from signoff_checks.patch.patch import Patch
from signoff_checks.paths import is_manifest
from signoff_checks.syntax.statements import Statement
from signoff_checks.trees.change import text_of

_OPTIONAL = re.compile(r"except .*\b(ImportError|ModuleNotFoundError)\b|if .*\b(TYPE_CHECKING|version_info|platform)\b")


def undeclared_imports(patch: Patch, hunks: Sequence[ChangedHunk], import_path: Sequence[Path]) -> Iterator[Gap]:
    store, change = patch.store, patch.change

    @cache
    def own_names() -> set[str]:
        return {part.partition(".")[0] for path in store.entries(change.after) for part in path.split("/")}

    @cache
    def declared() -> set[str]:
        paths = (path for path in store.entries(change.after) if is_manifest(path) and "lock" not in path)
        manifests = store.read_many(change.after, paths)
        names = [item.name for path, content in manifests.items() for item in dependencies_in(path, content)]
        in_code = (content for path, content in manifests.items() if not path.endswith((".toml", ".txt", ".json")))
        return set(map(normal_name, [*names, *(w for text in in_code for w in re.findall(r"[\w.-]+", text_of(text)))]))

    @cache
    def is_undeclared(module: str) -> bool:
        if module in sys.stdlib_module_names or module in own_names() or normal_name(module) in declared():
            return False
        earlier = store.grep(change.before, rf"^\s*(from|import) {module}\b")
        is_old = any(not patch.contract.is_test_or_config(path) and path.endswith(".py") for path in earlier)
        return not (is_old or declared() & _distributions_of(module, import_path))

    for hunk in (hunk for hunk in hunks if hunk.is_python):
        for statement in (statement for statement in hunk.came if not _is_optional(statement)):
            if module := next(filter(is_undeclared, _modules(statement)), None):
                line = min(statement.lines.intersection(hunk.changed), default=statement.node.line)
                yield Gap("leftover", hunk.path, line, line, f"`{module}` is imported, but no manifest declares it")


def _modules(statement: Statement) -> list[str]:
    """The top-level packages that it imports."""
    role = {"import_statement": "name", "import_from_statement": "module_name"}.get(statement.kind)
    names = (child.tokens[0].text for child in statement.node.children if child.role == role)
    return [name for name in names if name.isidentifier()]


def _is_optional(statement: Statement) -> bool:
    return any(_OPTIONAL.match(part.spelling) for outer in statement.outers for part in (outer, *outer.inner))


def _distributions_of(module: str, import_path: Sequence[Path]) -> set[str]:
    """Such as `pyyaml` for `yaml`, by what the project's environment has installed."""
    has_it = re.compile(rf"(?m)^{module}([/.,]|$)")
    return {
        normal_name(found.name)
        for found in distributions(path=list(map(str, import_path)))
        if has_it.search(found.read_text("top_level.txt") or found.read_text("RECORD") or "")
    }
