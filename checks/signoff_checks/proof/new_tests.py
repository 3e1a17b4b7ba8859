"""Finds proof among the tests that a patch adds or edits: those that fail on the base's source because of the bug."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from signoff_checks.goal import Goal
from signoff_checks.patch.test_edits import TestEdits
from signoff_checks.proof.check_state import CheckOnSnapshot, CheckState, differing
from signoff_checks.runners.identity import with_ids_from
from signoff_checks.runners.protocol import RunOptions
from signoff_checks.runners.result import Case, CheckResult, Selection
from signoff_checks.syntax.definitions import Definition, calls_in, defined_by, definitions, reached_from
from signoff_checks.syntax.nodes import CODE_SUFFIXES, Node

_MOST_NOTES = 5
_OF_A_FEATURE = "it fails on the old code only because it uses a new name, so it shows a feature and not a bug"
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


@dataclass(frozen=True)
class _Tried:
    """Some of the patch's tests, run twice on the base's source and once more on the patch's."""

    first: CheckResult
    second: CheckResult
    fixed: CheckResult | None


@dataclass
class NewTests:
    state: CheckState
    _early: _Tried | None = None

    @cached_property
    def _tree(self) -> str:
        return self.state.patch.on_old_source()

    @property
    def _is_needed(self) -> bool:
        change = self.state.patch.change
        return bool(self.state.patch.tests_and_config) and self._tree not in (change.before, change.after)

    def begin(self) -> None:
        """Starts early, with the tests that can be chosen before the patch's results are in."""
        state = self.state
        can_begin = self._is_needed and state.before.selectable
        if can_begin and (only := state.edits.likely_ids(state.check, state.before)):
            self._early = self._try(only, replace(state.before, tests=None))

    def finish(self) -> None:
        state, after = self.state, self.state.after
        if not self._is_needed:
            return
        left = self._candidates()
        if (early := self._early) and early.fixed:
            fixed = with_ids_from(after, early.fixed)
            ran = {test for test in left if fixed.case(test).outcome != "not_run"}
            left -= ran
            self._judge(ran, early)
        elif early:
            first = with_ids_from(after, early.first)
            left -= {test for test in left if first.case(test).green}
        if left and not state.evidence.reproductions:
            everything = left >= {test for test, case in (after.tests or {}).items() if case.green}
            self._judge(left, self._try(None if everything else after.selection(left), after))

    def _candidates(self) -> set[str]:
        """A change to what tests share, such as a helper or an expected file, may have changed any of them."""
        state, before, after = self.state, self.state.before, self.state.after
        green = {test for test, case in (after.tests or {}).items() if case.green}
        if self._shared:
            return green
        return {t for t in green if after.case(t).path in state.approvals or state.edits.is_edited(t, before, after)}

    @cached_property
    def _shared(self) -> list[str]:
        state = self.state
        with_tests = {case.path for result in (state.before, state.after) for case in result.cases.values()}
        changed = (file.path for file in state.patch.tests_and_config if file.old and file.path not in with_tests)
        return [path for path in changed if state.patch.has_test_code(path) or path.endswith("conftest.py")]

    def _try(self, only: Selection | None, like: CheckResult) -> _Tried:
        state = self.state
        unfixed = state.with_old_source(self._tree)
        first, second = run_twice_on_old_source(unfixed, like, only, can_rehearse=state.before.can_rehearse)
        if not any(case.red for case in (first.tests or {}).values()):
            return _Tried(first, second, None)
        runs = state.with_new_source(state.patch.change.after)
        return _Tried(first, second, runs.run("rerun", like, RunOptions(only, watch_calls=True)))

    def _judge(self, tests: set[str], tried: _Tried) -> None:
        state, after = self.state, self.state.after
        if not tried.fixed:
            return
        first, second, fixed = (with_ids_from(after, run) for run in (tried.first, tried.second, tried.fixed))
        tests = {test for test in tests if first.case(test).red}
        if (odd := differing(after, fixed, tests)) and fixed.only is not None:
            self._judge(odd, self._try(None, after))  # they fail alone on any source, so run the whole suite
        elif odd:
            state.evidence.flaky |= odd
        reasons = FailureReasons(state.goal, state.edits, state.before, replace(after, called=fixed.called))
        found = reasons.classify(tests - odd, first, second)
        found.refused |= {test: why for test in found.confirmed if (why := self._only_weaker(test))}
        state.evidence.flaky |= found.flaky
        state.evidence.of_a_feature |= found.of_a_feature
        state.evidence.reproductions |= found.confirmed - found.refused.keys()
        for test, why in sorted(found.refused.items())[:_MOST_NOTES]:
            state.note("not-a-reproduction", f"no proof: {why}", test)

    def _only_weaker(self, test: str) -> str:
        """Why the test is not proof, if its old version still fails and the patch only made it easier to pass."""
        state, old = self.state, self.state.evidence.old_tests
        if not state.before.case(test).red or (old and old.case(test).green):
            return ""
        helpers = [path for path in self._shared if path.endswith(CODE_SUFFIXES) and path in state.approvals]
        if helpers or state.edits.is_weakened(test, state.before, state.after):
            how = f"{helpers[0]} has changed" if helpers else "the new one asserts less"
            return f"its old version still fails, and {how}"
        return ""


@dataclass
class Reproductions:
    confirmed: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)
    """Tests that fail on the base's source but are not proof, each with the reason."""
    of_a_feature: set[str] = field(default_factory=set)
    """Tests that fail there only because they call something new."""


def fails_for_a_name(case: Case) -> bool:
    return case.phase == "collect" or bool(_MISSING_NAME.search(case.message.partition("\n")[0]))


def _uses(item: Definition) -> frozenset[str]:
    """The names that the definition calls, including its decorators."""
    return item.calls.union(*(child.words for child in item.node.children if child.kind == "decorator"))


def run_twice_on_old_source(
    runs: CheckOnSnapshot, like: CheckResult, only: Selection | None, *, can_rehearse: bool
) -> tuple[CheckResult, CheckResult]:
    """The second run is only made to confirm a failure."""
    first = runs.run("new tests on the base", like, RunOptions(only, True, rehearse=only if can_rehearse else None))
    if (rehearsed := first.as_rehearsed) and differing(first, rehearsed, first.rehearsal or ()):
        return run_twice_on_old_source(
            runs, like, only, can_rehearse=False
        )  # the rehearsal may have left a file behind
    failed = any(case.red and case.phase != "collect" for case in (first.tests or {}).values())
    if rehearsed or first.problem or not failed:
        return first, first
    return first, runs.run("rerun", first, RunOptions(only))


@dataclass(frozen=True)
class FailureReasons:
    """Decides whether each new test fails on the base's source because of the bug, or for another reason."""

    goal: Goal
    edits: TestEdits
    before: CheckResult
    after: CheckResult
    """A run of the patch."""

    def classify(self, tests: Collection[str], first: CheckResult, second: CheckResult) -> Reproductions:
        """`first` and `second` are runs of the base's source with the patch's tests."""
        red = {test for test in tests if first.case(test).red}
        found = Reproductions(flaky=differing(first, second, red))
        for test in red - found.flaky:
            why = self._objection(test, first)
            found.of_a_feature |= {test} if why == _OF_A_FEATURE else set()
            if why and (why != _OF_A_FEATURE or self.goal.kind == "fix"):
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
            if self.edits.is_new(test, self.before, self.after) and self._exercises_new_code(test, code):
                return _OF_A_FEATURE
            return f"on the old code it fails in the test itself, or because a name is missing ({how})"
        if called or not code or self._names_the_source(code) or self._uses_changed_data(code):
            return ""
        return f"it fails on the old code without using the project's code ({how})"

    def _called(self, test: str, result: CheckResult) -> set[str]:
        is_test = self.edits.patch.contract.is_test_or_config
        return {name for name in result.called.get(test, ()) if not is_test(name.partition("::")[0])}

    def _fails_in_the_source(self, case: Case) -> bool:
        patch = self.edits.patch
        entries = patch.store.entries(patch.change.before)
        # A compiler names the source in its message without having run it.
        frames = [path for path in _FRAME.findall(case.detail) if case.phase != "collect" or path.endswith(".py")]
        paths = {path for given in frames for path in (given, f"{self.goal.project}/{given}")} - {case.path}
        known = (path for path in paths if path in entries)
        return any(not (patch.has_test_code(path) or patch.contract.is_configuration(path)) for path in known)

    def _only_looks_at_code(self, case: Case, code: Sequence[Definition]) -> bool:
        """Whether the test checks the code's names or text instead of its behaviour."""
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
        """Whether the assertion only checks that a name exists. Inspecting a return value tests behaviour."""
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
        """Whether the test uses the source without a visible call, as a test of a constant or a subprocess does."""
        words, own = {word for item in code for word in item.words}, {item.name for item in code}
        if any(item.name in words - own for _, item in self._source) or any(map(_STARTS_A_PROGRAM.fullmatch, words)):
            return True
        return any(map(self.edits.patch.is_source_name, sorted(words - own)))

    def _uses_changed_data(self, code: Sequence[Definition]) -> bool:
        """Whether changed data, such as a template, may affect the test. Reading the file directly does not count."""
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
        else:  # the runner does not report calls, so read the test's code
            everything = [item for _, item in self._source]
            reached = set(reached_from((item for item in everything if item.name in calls), everything))
            ran = {f"{path}::{item.name}" for path, item in self._source if item in reached}
        new = patch.new_code()
        # With a new type, such as an error that an old function now raises, changed functions count too.
        uses_new_type = any(item.kind == "type" and item.name in words for _, item in new)
        counting = patch.changed_code() if uses_new_type else new
        return any(
            item.kind == "function" and not item.is_stub and f"{path}::{item.name}" in ran for path, item in counting
        )
