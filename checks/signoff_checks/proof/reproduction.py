"""Says whether a new or edited test is proof: it fails on the base's source, and for the right reason."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from signoff_checks.goal import Goal
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.proof.flaky import Runs, differing
from signoff_checks.runners.protocol import Orders
from signoff_checks.runners.result import Case, CheckResult, Selection
from signoff_checks.syntax.definitions import Definition, calls_in, defined_by, definitions, reached_from
from signoff_checks.syntax.nodes import CODE_SUFFIXES, Node

_FRAME = re.compile(r"""([^\s":()]+\.(?:py|[cm]?[jt]sx?|go|rs))(?:", line |:)\d+""")
_MISSING_NAME = re.compile(
    r"\b(Import|ModuleNotFound|Name|Reference|Syntax|Indentation)Error\b|AttributeError: (?!'NoneType')"
    r"|unexpected keyword argument|positional arguments?\b|is not a (function|constructor)|Cannot find module"
    r"|fixture '.*' not found|\berror\[E\d"
)
_LOOKS_AT_CODE = re.compile(
    r"\b(hasattr|getattr|callable|dir|vars|signature|find_spec|is(function|class|method)) \(|\btypeof\b|ByName \("
    r"|\b(getsource\w*|__(file|code|all|dict|doc|name|annotations)__)\b|toBeTypeOf|toBeInstanceOf \( Function"
    r"|expect \( [\w .]+ \) \. (toBeDefined|not \. toBeUndefined)|^assert (True|\d+)$"
)
_READS = {"open", "read_text", "read_bytes", "readFile", "readFileSync", "ReadFile", "read_to_string", "include_str"}
_FINDS = {"exists", "existsSync", "isfile", "is_file", "stat", "Stat", "glob", "listdir", "iterdir", "getsize"}
_STARTS_A_PROGRAM = re.compile(r"(?i)subprocess|spawn|exec(sync|file)?|command|client|runner|fetch|request|page")


@dataclass
class Reproductions:
    confirmed: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)
    """Tests that fail on the base's source and are no proof, each with the reason."""


def fails_for_a_name(case: Case) -> bool:
    return case.phase == "collect" or bool(_MISSING_NAME.search(case.message.partition("\n")[0]))


def _uses(item: Definition) -> frozenset[str]:
    """What is called to make it, its decorators included."""
    return item.calls.union(*(child.words for child in item.node.children if child.kind == "decorator"))


def twice_on_old_source(
    runs: Runs, like: CheckResult, only: Selection | None, *, can_rehearse: bool
) -> tuple[CheckResult, CheckResult]:
    """The second run is only made to confirm a failure."""
    first = runs.run("new tests on the base", like, Orders(only, True, rehearse=only if can_rehearse else None))
    if (rehearsed := first.as_rehearsed) and differing(first, rehearsed, first.rehearsal or ()):
        return twice_on_old_source(runs, like, only, can_rehearse=False)  # one may have left a file for the other
    failed = any(case.red and case.phase != "collect" for case in (first.tests or {}).values())
    if rehearsed or first.problem or not failed:
        return first, first
    return first, runs.run("rerun", first, Orders(only))


@dataclass(frozen=True)
class Reasons:
    """Reads why tests fail on the base's source."""

    goal: Goal
    edits: TestEdits
    before: CheckResult
    after: CheckResult
    """A run of the patch."""

    def sort(self, tests: Collection[str], first: CheckResult, second: CheckResult) -> Reproductions:
        """`first` and `second` are runs of the base's source with the patch's tests."""
        red = {test for test in tests if first.case(test).red}
        found = Reproductions(flaky=differing(first, second, red))
        for test in red - found.flaky:
            if why := self._objection(test, first):
                found.refused[test] = why
            else:
                found.confirmed.add(test)
        return found

    def _objection(self, test: str, unfixed: CheckResult) -> str:
        case, code = unfixed.case(test), self.edits.new_code(test, self.after)
        how, called = case.message.partition("\n")[0][:200], self._called(test, unfixed)
        if self._fails_in_the_source(case):
            return ""
        if case.phase != "call" or fails_for_a_name(case) or self._only_looks_at_code(case, code):
            is_feature = not self.goal.is_repair and self.edits.is_new(test, self.before, self.after)
            if is_feature and self._exercises_new_code(test, code):
                return ""
            return f"it fails on the base in its own code, or for want of a name ({how})"
        if called or not code or self._names_the_source(code) or self._uses_changed_data(code):
            return ""
        return f"it fails on the base without using the project's code ({how})"

    def _called(self, test: str, result: CheckResult) -> set[str]:
        is_test = self.edits.patch.contract.is_test_or_config
        return {name for name in result.called.get(test, ()) if not is_test(name.partition("::")[0])}

    def _fails_in_the_source(self, case: Case) -> bool:
        patch = self.edits.patch
        entries = patch.store.entries(patch.change.before)
        # A compiler names the source in its message without having run it.
        frames = [path for path in _FRAME.findall(case.detail) if case.phase != "collect" or path.endswith(".py")]
        paths = {path for given in frames for path in (given, f"{self.goal.project}/{given}")} - {case.path}
        return any(
            path in entries and not patch.contract.is_test_or_config(path) and path not in patch.inner for path in paths
        )

    def _only_looks_at_code(self, case: Case, code: Sequence[Definition]) -> bool:
        """Whether it asks what the code is called or how it is written, and not what it does."""
        assertions = [node for item in code for node in item.assertions]
        failing = [node for node in assertions if node.line <= case.line <= node.last_line] or assertions
        if failing and all(self._is_about_names(node, code[0]) for node in failing):
            return True
        words = {word for item in code for word in item.words}
        strings = {posixpath.basename(token.text) for item in code for token in item.node.tokens if token.is_string}
        names_a_file = any(posixpath.basename(path) in strings for path, _ in self._source)
        reads_one = names_a_file and words & _READS and not any(map(_STARTS_A_PROGRAM.fullmatch, words))
        return bool(reads_one or words & {"getsource", "getsourcelines", "__code__"})

    def _is_about_names(self, assertion: Node, test: Definition) -> bool:
        """Looking into what the code gave back is a test of what it does, unless it is for a function's name."""
        if not _LOOKS_AT_CODE.search(assertion.spelling):
            return False
        patch = self.edits.patch
        old = {item.name for file in patch.sources for item in definitions(file.path, file.before)}
        added = {item.name for _, item in self._source if item.kind != "value"} - old
        made = [item for node in test.core.walk() for item in defined_by(node) if item.node.start > test.core.start]
        uses = calls_in(assertion).union(*(_uses(item) for item in made if item.name in assertion.words))
        names_an_addition = bool(added & {token.text for token in assertion.tokens})
        return names_an_addition or not any(map(patch.is_source_name, uses - _READS - {"read"}))

    @cached_property
    def _source(self) -> list[tuple[str, Definition]]:
        """What the changed source files define."""
        return [(file.path, item) for file in self.edits.patch.sources for item in definitions(file.path, file.after)]

    def _names_the_source(self, code: Sequence[Definition]) -> bool:
        """A test of a constant, or of a program that it starts, is not seen to call any of the project's functions."""
        words, own = {word for item in code for word in item.words}, {item.name for item in code}
        if any(item.name in words - own for _, item in self._source) or any(map(_STARTS_A_PROGRAM.fullmatch, words)):
            return True
        return any(map(self.edits.patch.is_source_name, sorted(words - own)))

    def _uses_changed_data(self, code: Sequence[Definition]) -> bool:
        """Such as a template, which a library loads for the test. Opening a file shows only what it says."""
        changed = (file.path for file in self.edits.patch.sources if file.old and file.new)
        is_data = any(not path.endswith((*CODE_SUFFIXES, ".md", ".rst")) for path in changed)
        return is_data and not any(item.words & (_READS | _FINDS) for item in code)

    def _exercises_new_code(self, test: str, code: Sequence[Definition]) -> bool:
        assertions = [node for item in code for node in item.assertions]
        calls = {name for item in code for name in item.calls}
        can_fail = any(item.can_fail for item in code) or re.search("(?i)assert|check|expect", " ".join(calls))
        if code and (not can_fail or (assertions and all(_LOOKS_AT_CODE.search(node.spelling) for node in assertions))):
            return False
        patch, words = self.edits.patch, {word for item in code for word in item.words}
        if test in self.after.called:
            ran = self._called(test, self.after)
        else:  # the runner cannot tell, so the test's own code has to
            everything = [item for _, item in self._source]
            reached = set(reached_from((item for item in everything if item.name in calls), everything))
            ran = {f"{path}::{item.name}" for path, item in self._source if item in reached}
        new = patch.new_code()
        # Such as a new kind of error, which an old function now raises.
        uses_new_type = any(item.kind == "type" and item.name in words for _, item in new)
        counting = patch.changed_code() if uses_new_type else new
        return any(
            item.kind == "function" and not item.is_stub and f"{path}::{item.name}" in ran for path, item in counting
        )
