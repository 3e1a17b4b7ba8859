"""A change, sorted into source code and the tests and configuration that check it."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial

from signoff_checks.contract.schema import Contract
from signoff_checks.patch.test_support import (
    Part,
    changes_pass_condition,
    could_be_helper,
    helpers,
    inline_tests,
    is_expected_file,
    is_inside,
    named_parts,
    with_parts_of,
)
from signoff_checks.paths import NOT_THE_PRODUCT, SETTINGS, TEST_FOLDERS, is_manifest, literal, matches
from signoff_checks.syntax.definitions import Definition, definitions
from signoff_checks.syntax.nodes import CODE_SUFFIXES
from signoff_checks.trees.change import Change, Entry, FileChange
from signoff_checks.trees.store import Store

Readers = Callable[[], Mapping[str, Collection[str]]]
"""For each file that the base's tests opened, the files whose code opened it. Finding out may run them."""

_HOLDS_TESTS = r"^\s*((async )?def test|class Test|assert\b)|\b(pytest|unittest|TestCase)\b|>>> "
_DEFINES = r"def|class|function|func|fn|struct|enum|type|const|static|exports\."
_MOST_HELPERS = 50


@dataclass(frozen=True)
class Patch:
    store: Store
    change: Change
    declared: Contract
    """The contract as given, which classifies files only by their paths."""
    readers: Readers = dict

    @cached_property
    def files(self) -> list[FileChange]:
        return self.store.files(self.change)

    @cached_property
    def contract(self) -> Contract:
        """The contract, corrected for changed files whose content shows that they are tests, or are not."""
        given = self.declared
        learned = [*(f"!{literal(path)}" for path in self._modules_named_like_tests()), *map(literal, self._expected())]
        own = [pattern for pattern in given.test_paths if pattern.startswith("!")]
        return given.model_copy(update={"test_paths": (*given.test_paths, *learned, *own)})

    @cached_property
    def mixed_files(self) -> dict[str, Callable[[bytes], list[Part]]]:
        """The source files whose inline tests or test helpers changed, each with a function that finds that code."""
        found: dict[str, Callable[[bytes], list[Part]]] = {}
        for file in self.files:
            if file.path.endswith(CODE_SUFFIXES) and not self.contract.is_test_or_config(file.path):
                parts_in = partial(_parts, file.path, self._helpers(file))
                old, new = ([side[p.start : p.end] for p in parts_in(side)] for side in (file.before, file.after))
                found |= {file.path: parts_in} if old != new else {}
        return found

    @cached_property
    def tests_and_config(self) -> list[FileChange]:
        """The changed files that are, or hold, tests and configuration."""
        return [file for file in self.files if file.path in self.mixed_files or self._is_test_or_config(file)]

    @cached_property
    def sources(self) -> list[FileChange]:
        return [file for file in self.files if not self._is_test_or_config(file)]

    def has_test_code(self, path: str) -> bool:
        return self.contract.is_test(path) or path in self.mixed_files

    def _is_test_or_config(self, file: FileChange) -> bool:
        if self.contract.is_test(file.path) or matches(file.path, SETTINGS):
            return True
        return self.contract.is_configuration(file.path) and changes_pass_condition(file)

    def under_old_tests(self, keeping: Collection[str] = ()) -> str:
        """The patch's source with the base's tests and configuration, but for the files in `keeping`."""
        files = [file for file in self.tests_and_config if file.path not in keeping]
        return self.store.edit(self.change.after, {file.path: self._mixed(file, new_tests=False) for file in files})

    def on_old_source(self) -> str:
        """The base's source with the patch's tests and configuration."""
        edits = {file.path: file.new for file in self.files if is_manifest(file.path)}
        edits |= {file.path: self._mixed(file, new_tests=True) for file in self.tests_and_config}
        return self.store.edit(self.change.before, edits)

    def _mixed(self, file: FileChange, *, new_tests: bool) -> Entry | None:
        host, donor = (file.old, file.new) if new_tests else (file.new, file.old)
        if file.path not in self.mixed_files:
            return donor
        if not host:  # a whole new module, or one that is gone: its tests go with it
            is_all_test = new_tests and not file.path.endswith(".rs") and not self._product_in(file)
            return donor if is_all_test else None
        contents = (file.before, file.after) if new_tests else (file.after, file.before)
        return Entry(host.mode, self.store.put(with_parts_of(file.path, *contents, self.mixed_files[file.path])))

    def _product_in(self, file: FileChange) -> list[Definition]:
        parts = self.mixed_files[file.path](file.after) if file.path in self.mixed_files else []
        return [item for item in definitions(file.path, file.after) if not is_inside(item.node.start, parts)]

    def new_code(self) -> list[tuple[str, Definition]]:
        """The source's definitions that the base lacks, or whose parameters differ. A moved or renamed one is old."""
        old = [item for file in self.sources for item in definitions(file.path, file.before)]
        contents, heads = {item.content for item in old}, set(map(_head, old))
        return [
            (file.path, item)
            for file in self.sources
            for item in self._product_in(file)
            if item.content not in contents and _head(item) not in heads and not item.is_stub
        ]

    def changed_code(self) -> list[tuple[str, Definition]]:
        old = {item.content for file in self.sources for item in definitions(file.path, file.before)}
        return [
            (file.path, item) for file in self.sources for item in self._product_in(file) if item.content not in old
        ]

    @cached_property
    def is_source_name(self) -> Callable[[str], bool]:
        """Whether the project's source defines a function, a type or a constant of that name."""

        @cache
        def is_defined(name: str) -> bool:
            pattern = rf"\b({_DEFINES}) *(\([^)]*\) *)?{name}\b|^{name} *(:[^=]*)?="
            paths = self.store.grep(self.change.after, pattern) if name.isidentifier() else []
            return any(path.endswith(CODE_SUFFIXES) and not self.declared.is_test(path) for path in paths)

        return is_defined

    def _modules_named_like_tests(self) -> list[str]:
        """Changed source modules that only have a test's name, such as `ab_test.py`."""
        return [
            file.path
            for file in self.files
            if file.path.endswith(".py") and self.declared.is_test(file.path)
            if not matches(file.path, (*TEST_FOLDERS, *self.declared.test_paths))
            if not re.search(_HOLDS_TESTS.encode(), file.before + file.after, re.MULTILINE)
            if re.search(rb"(?m)^(async def|def|class) ", file.before or file.after)  # or it is data for tests
        ]

    def _expected(self) -> list[str]:
        contract = self.declared
        data = [
            file.path
            for file in self.files
            if not (
                file.path.endswith(CODE_SUFFIXES) or contract.is_test_or_config(file.path) or is_manifest(file.path)
            )
        ]
        readers = self.readers() if data else {}
        return [
            path for path in data if is_expected_file(path, readers.get(path, ()), contract.is_test, self._mentions)
        ]

    def _mentions(self, word: str) -> tuple[bool, bool]:
        by_tests = by_source = False
        is_old = any(word in path for path in self.store.entries(self.change.before))
        tree = self.change.before if is_old else self.change.after
        for path, content in self.store.read_many(tree, self.store.grep(tree, word, syntax="-Fw")).items():
            if self.declared.is_test(path):
                by_tests = True
            elif not (matches(path, NOT_THE_PRODUCT) or matches(path, SETTINGS)):
                inline = sum(content[p.start : p.end].count(word.encode()) for p in _parts(path, (), content))
                by_tests, by_source = by_tests or inline > 0, by_source or content.count(word.encode()) > inline
        return by_tests, by_source

    def _helpers(self, file: FileChange) -> set[str]:
        """The file's test helpers: definitions that only tests use, to check other code."""
        old, new = definitions(file.path, file.before), definitions(file.path, file.after)
        changed = {item.node.shape for item in old} ^ {item.node.shape for item in new}
        own = [item for item in (*old, *new) if not item.within and item.kind != "group"]
        touched = {item.name for item in own if item.node.shape in changed}
        for _ in range(2):  # a helper may use a changed constant through another helper
            touched |= {item.name for item in own if item.words & touched}
        touched &= {item.name for item in own if could_be_helper(file.path, item)}
        if not touched or len(touched) > _MOST_HELPERS:
            return set()
        pattern = rf"\b({'|'.join(filter(str.isidentifier, touched))})\b"
        paths = [path for path in self.store.grep(self.change.after, pattern) if path.endswith(CODE_SUFFIXES)]
        tests = self.store.read_many(self.change.after, filter(self.contract.is_test, paths))
        users = [item for path, text in tests.items() for item in definitions(path, text) if item.words & touched]
        names = helpers(file.path, own, users, self.is_source_name)
        return self._unused_by_source(file.path, own, names) if names else names

    def _unused_by_source(self, path: str, own: list[Definition], names: set[str]) -> set[str]:
        def is_product(other: str) -> bool:
            return other != path and other.endswith(CODE_SUFFIXES) and not self.contract.is_test_or_config(other)

        holders = {name: self.store.grep(self.change.before, name, syntax="-Fw") for name in names}
        used = {name for name in names if any(is_product(p) and not matches(p, NOT_THE_PRODUCT) for p in holders[name])}
        while more := names & {word for item in own if item.name not in names - used for word in item.words} - used:
            used |= more
        return names - used


def _parts(path: str, helper_names: Collection[str], content: bytes) -> list[Part]:
    inline = inline_tests(path, content)
    named = named_parts(path, content, helper_names) if helper_names else []
    return [*inline, *(part for part in named if not is_inside(part.start, inline))]


def _head(item: Definition) -> tuple[str, frozenset[str]]:
    parameters = item.core.child("parameters")
    return item.name, parameters.words if parameters else frozenset()
