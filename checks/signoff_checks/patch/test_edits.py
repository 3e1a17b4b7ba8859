"""What a patch does to the code of tests: which ones it adds or edits, and whether loading them has side effects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_support import inline_tests, is_inside
from signoff_checks.paths import SCRIPT_SUFFIXES
from signoff_checks.runners.planned import PlannedCheck
from signoff_checks.runners.result import CheckResult, Selection
from signoff_checks.syntax.definitions import (
    FUNCTION_VALUES,
    Definition,
    calls_in,
    defined_by,
    definition_of,
    definitions,
    is_import,
    is_weaker,
    is_written_out,
    reached_from,
)
from signoff_checks.syntax.nodes import CODE_SUFFIXES, Node, parse
from signoff_checks.trees.change import FileChange

_RUN_UNASKED = re.compile(r"init|TestMain|(?i:(set_?up|tear_?down)_?module)|load_tests|pytest_\w+|__\w+attr__")
_REACHES_OUT = re.compile(
    r"\b(autouse|[sd]e[tl]attr|exec|eval|globals|vars|__\w*(dict|import|item|attr)__|modules|environ|Setenv|sys \. path"
    r"|reload|import_module|update|register\w*|append|insert|start|__enter__|open|write\w*|chdir|ctor)\b"
)


@dataclass(frozen=True)
class TestEdits:
    patch: Patch
    _read: dict[tuple[str, str], list[Definition]] = field(default_factory=dict)

    def old_code(self, test: str, before: CheckResult) -> list[Definition]:
        """A test's definition, then all that it uses in its file. Empty if it cannot be found."""
        return self._code(self.patch.change.before, test, before.case(test).path)

    def new_code(self, test: str, after: CheckResult) -> list[Definition]:
        return self._code(self.patch.change.after, after.id_of(test), after.case(test).path)

    def _code(self, tree: str, test: str, path: str) -> list[Definition]:
        found = self.definitions(tree, path)
        own = definition_of(test, found)
        return (
            reached_from([own], (item for item in found if item.kind in ("function", "value", "type"))) if own else []
        )

    def definitions(self, tree: str, path: str) -> list[Definition]:
        """The file's definitions that are test code."""
        if (tree, path) not in self._read:
            content = (self.patch.store.read(tree, path) if path.endswith(CODE_SUFFIXES) else None) or b""
            found = definitions(path, content)
            if not self.patch.contract.is_test(path):
                parts = inline_tests(path, content)
                found = [item for item in found if is_inside(item.node.start, parts)]
            self._read[tree, path] = found
        return self._read[tree, path]

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self.patch.tests_and_config}

    def is_edited(self, test: str, before: CheckResult, after: CheckResult) -> bool:
        """Whether the patch adds the test, or changes it or anything that it uses in its file."""
        if before.case(test).outcome == "not_run":
            return True
        if after.case(test).path not in self.paths:
            return False
        old, new = self.old_code(test, before), self.new_code(test, after)
        return not new or {item.node.shape for item in old} != {item.node.shape for item in new}

    def is_new(self, test: str, before: CheckResult, after: CheckResult) -> bool:
        """Whether the patch adds the test. A renamed test and a new case of an old test do not count."""
        code, path = self.new_code(test, after), after.case(test).path
        if before.case(test).outcome != "not_run" or self._code(self.patch.change.before, after.id_of(test), path):
            return False
        return not code or _skeleton(code[0]) not in self._gone

    @cached_property
    def _gone(self) -> set[tuple[str, ...]]:
        change = self.patch.change
        keys = {item.key for path in self.paths for item in self.definitions(change.after, path)}
        old = (item for path in self.paths for item in self.definitions(change.before, path))
        return {_skeleton(item) for item in old if item.key not in keys}

    def is_weakened(self, test: str, before: CheckResult, after: CheckResult) -> bool:
        if not self.paths & {before.case(test).path, after.case(test).path}:
            return False
        old, new = self.old_code(test, before), self.new_code(test, after)
        by_key = {item.key: item for item in new}
        pairs = [
            *zip(old[:1], new[:1], strict=False),
            *((item, by_key[item.key]) for item in old if item.key in by_key),
        ]
        return any(is_weaker(*pair) for pair in pairs if pair[0].kind != "type")

    def touched(self, path: str) -> list[Definition]:
        """The file's functions and tests that are new or changed, or that use something which is."""
        change = self.patch.change
        old = {item.node.shape for other in self.paths for item in self.definitions(change.before, other)}
        new = self.definitions(change.after, path)
        names = {item.name for item in new if item.node.shape not in old and item.kind in ("function", "value")}
        functions = (item for item in new if item.kind in ("function", "test"))
        return [item for item in functions if item.node.shape not in old or item.words & names]

    def likely_ids(self, check: PlannedCheck, before: CheckResult) -> Selection:
        """The likely ids of the added and edited tests, so that they can run before the patch's run has ended."""
        found: dict[str, str] = {}
        for path in filter(check.may_run, sorted(self.paths)):
            # Rust's ids also name the modules around the file, which an old test in it shows.
            old = next((test for test, case in before.cases.items() if case.path == path and "::" in test), "")
            known = self.old_code(old, before) if path.endswith(".rs") and old else []
            start = old.removesuffix("::".join(("", *known[0].key))) if known else path
            keys = (takewhile(is_written_out, item.key) for item in self.touched(path) if _is_test(item))
            found |= {"::".join((start, *key)): path for key in keys}
        return found

    def loads_quietly(self, file: FileChange) -> bool:
        """Whether what the patch adds to the file does nothing until one of its tests is run."""
        if file.path.endswith(SCRIPT_SUFFIXES):  # each test file is loaded apart from the others
            return "__mocks__/" not in file.path
        old, new = parse(file.path, file.before), parse(file.path, file.after)
        if not (old and new):
            return not file.path.endswith(CODE_SUFFIXES)
        own = {item.name for item in definitions(file.path, file.after) if not item.within}
        known = {node.shape for node in _run_on_loading(old)}
        for node in (node for node in _run_on_loading(new) if node.shape not in known):
            if node.kind == "(statement)" or _REACHES_OUT.search(node.spelling):
                return False
            if any(name in own or self.patch.is_source_name(name) for name in calls_in(node) - {"mark", "param"}):
                return False
        return True


def _is_test(item: Definition) -> bool:
    is_marked = bool(re.search(r"# \[ (\w+ :: )*(rs)?test\b", item.node.spelling))
    return item.kind == "test" or is_marked or item.name.startswith(("test", "Test", "Example", "Fuzz"))


def _skeleton(item: Definition) -> tuple[str, ...]:
    """Its tokens with every name blanked, which stay the same when it is renamed."""
    return tuple("" if token.is_name else token.text for token in item.core.tokens)


def _run_on_loading(scope: Node) -> Iterator[Node]:
    """The code that runs on import. A statement that is not a plain definition gets the kind `(statement)`."""
    for statement in scope.children:
        found = next(defined_by(statement), None)
        if is_import(statement) or statement.text or statement.kind in ("package_clause", "pass_statement"):
            continue
        target = found and found.core.child("left")
        if not found or _RUN_UNASKED.fullmatch(found.name) or (target and not target.is_name):
            yield Node("(statement)", "", "", (statement,), 0, 0, 0, 0)
        elif found.kind == "value" or found.core.kind in FUNCTION_VALUES:
            yield statement
        else:
            yield from (child for child in statement.children if child.kind == "decorator")
            yield from (child for child in found.core.children if child.role in ("parameters", "superclasses"))
            yield from _run_on_loading(found.body) if found.body and found.kind in ("type", "group") else ()
