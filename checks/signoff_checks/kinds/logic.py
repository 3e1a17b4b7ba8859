"""The logic that a refactoring changed: its statements that are more than a rename, a move or an import."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from signoff_checks.edits.hunks import ChangedHunk, Side, name_of
from signoff_checks.kinds.renames import Renames, Tokens
from signoff_checks.syntax.definitions import defined_by, is_import
from signoff_checks.syntax.statements import Statement

_CONTAINERS = {"class_definition", "class_declaration", "impl_item", "mod_item"}
_NOT_LOGIC = ("__all__", "package ", "mod ", "pub mod ", "export {", "export *", "if TYPE_CHECKING")


@dataclass(frozen=True)
class Version:
    """The changed files on one side of the patch. Old names are given as they were renamed."""

    sides: Sequence[Side]
    touched: Sequence[tuple[Side, Statement]]
    renames: Renames
    is_old: bool
    _spelt: dict[Statement, Tokens] = field(default_factory=dict)

    @property
    def statements(self) -> Iterator[Statement]:
        return (statement for side in self.sides for statement in side.statements or ())

    def renamed(self, name: str) -> str:
        return self.renames.names.get(name, name) if self.is_old else name

    def name(self, statement: Statement) -> str:
        """The function that it is in, or else what it defines or decorates."""
        statement = self._decorated.get(statement, statement)
        function = statement if statement.kind == "function_definition" else statement.function
        name = name_of(function) if function else next((item.name for item in defined_by(statement.node)), "")
        return self.renamed(name)

    @cached_property
    def _decorated(self) -> dict[Statement, Statement]:
        found: dict[Statement, Statement] = {}
        for statement, following in reversed(list(pairwise(self.statements))):
            found |= {statement: found.get(following, following)} if statement.kind == "decorator" else {}
        return found

    @cached_property
    def wholes(self) -> list[Statement]:
        return [statement for statement in self.statements if _whole(statement) is statement]

    @cached_property
    def names(self) -> set[str]:
        return {self.name(s) for s in self.statements if s.kind == "function_definition" or _whole(s) is s}

    @cached_property
    def globals(self) -> dict[Side, dict[str, Tokens]]:
        """What each file defines at its top."""
        return {
            side: {self.name(s): self.spelling(s) for s in side.statements or () if not s.parent} for side in self.sides
        }

    def spelling(self, statement: Statement) -> Tokens:
        """Of the whole function that it is in, so that a statement which moved within it counts as changed."""
        if (whole := _whole(statement)) not in self._spelt:
            left_out = {part.node for part in whole.walk() if not _is_logic(part)}
            left_out |= {whole.node.child("body") or whole.node} if whole.kind in _CONTAINERS else set()
            self._spelt[whole] = (
                self.name(whole),
                *self.renames.spelling(whole.node, is_old=self.is_old, without=left_out),
            )
        return self._spelt[whole]

    @cached_property
    def defaults(self) -> dict[tuple[str, str], set[Tokens]]:
        """The default values of each function's parameters."""
        found: dict[tuple[str, str], set[Tokens]] = {}
        for _, head in self.touched:
            parameters = head.node.child("parameters")
            for parameter in parameters.children if parameters else ():
                if (name := parameter.child("name")) and (value := parameter.child("value")):
                    spelling = self.renames.spelling(value, is_old=self.is_old)
                    found.setdefault((self.name(head), self.renamed(name.text)), set()).add(spelling)
        return found

    @cached_property
    def imports(self) -> dict[tuple[str, str], Tokens]:
        """Where each name of a changed Python import comes from, without the modules that code moved between."""
        found = {}
        for side, statement in self.touched:
            source = statement.node.child("module_name") if is_import(statement.node) else None
            for item in (
                child for child in statement.node.children if child.role == "name" and is_import(statement.node)
            ):
                origin = (*(source.tokens if source else ()), *(item.child("name") or item).tokens)
                words = [self.renamed(token.text) for token in origin if token.is_name]
                is_own = bool(source and (source.spelling.startswith(".") or source.words & self.renames.modules))
                found[side.path, self.renamed(item.tokens[-1].text)] = tuple(words[-1:] if is_own else words)
        return found


@dataclass(frozen=True)
class Logic:
    hunks: Sequence[ChangedHunk]
    renames: Renames

    @cached_property
    def old(self) -> Version:
        touched = [(hunk.before, statement) for hunk in self.hunks for statement in hunk.went]
        return Version(list(dict.fromkeys(hunk.before for hunk in self.hunks)), touched, self.renames, is_old=True)

    @cached_property
    def new(self) -> Version:
        touched = [(hunk.after, statement) for hunk in self.hunks for statement in hunk.came]
        return Version(list(dict.fromkeys(hunk.after for hunk in self.hunks)), touched, self.renames, is_old=False)

    @cached_property
    def _same(self) -> set[Tokens]:
        old, new = (set(map(version.spelling, version.wholes)) for version in (self.old, self.new))
        return old & new

    def changed(self, version: Version) -> list[tuple[Side, Statement]]:
        return [(side, s) for side, s in version.touched if _is_logic(s) and version.spelling(s) not in self._same]

    @cached_property
    def names(self) -> set[str]:
        """The Python functions and values whose results are compared. A rename or a move can change those too."""
        versions = (self.old, self.new)
        return {v.name(s) for v in versions for side, s in v.touched if side.path.endswith(".py") and _is_logic(s)} - {
            ""
        }

    @property
    def is_changed(self) -> bool:
        return bool(self.changed(self.old) or self.changed(self.new))

    def _captured_names(self) -> Iterator[str]:
        """Moved code that uses a name which means something else in its new file."""
        old, new = self.old, self.new
        homes = {old.spelling(s): side for side, s in old.touched}
        for side, whole in dict.fromkeys((side, _whole(s)) for side, s in new.touched):
            home = homes.get(new.spelling(whole))
            for word in sorted(whole.node.words) if home and home.path != side.path else ():
                there, here = old.globals[home].get(word) if home else None, new.globals[side].get(word)
                if there and here and there != here:
                    yield f"{side.path}:{whole.node.line}: `{word}` means something else in this file"

    def cannot_be_compared(self) -> Iterator[str]:
        """Each change whose effect no recorded call would show."""
        old, new = self.old, self.new
        for hunk in (hunk for hunk in self.hunks if not (hunk.came or hunk.went)):
            yield f"{hunk.path}:{hunk.lines[0]}: data or settings changed, which may change behaviour"
        for version, other in ((new, old), (old, new)):
            for side, statement in self.changed(version):
                place, name = (
                    f"{side.path}:{statement.node.line}{' (old code)' * version.is_old}",
                    version.name(statement),
                )
                if not side.path.endswith(".py"):
                    yield f"{place}: logic changed, and calls are compared before and after only in Python"
                elif statement.kind == "decorator" and name in other.names:
                    yield f"{place}: the decorators of `{name}` changed, and their effect cannot be compared"
                elif not (name or statement.function or statement.kind == "pass_statement"):
                    yield f"{place}: this runs on import, outside any function, so its effect cannot be compared"
        yield from self._captured_names()
        for function, parameter in (
            key for key, values in old.defaults.items() if new.defaults.get(key, values) != values
        ):
            yield f"`{function}` has another default for `{parameter}`"
        for path, name in (key for key, origin in old.imports.items() if new.imports.get(key, origin) != origin):
            yield f"{path}: `{name}` is now imported from somewhere else, and its effect cannot be compared"


def _whole(statement: Statement) -> Statement:
    """The outermost statement around it that is not a class."""
    return [statement, *(outer for outer in statement.outers if outer.kind not in _CONTAINERS)][-1]


def _is_logic(statement: Statement) -> bool:
    is_passive = statement.is_logging or statement.is_prose or is_import(statement.node)
    return not (is_passive or statement.spelling.startswith(_NOT_LOGIC))
