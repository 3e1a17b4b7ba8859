"""Whether a patch leaves the tests as they were, but for its renames and moves. It may add tests."""

from collections import Counter
from collections.abc import Iterator

from signoff_checks.kinds.protocol import Passed
from signoff_checks.kinds.renames import Renames, Tokens
from signoff_checks.patch.test_support import changes_pass_condition, inline_tests, is_inside
from signoff_checks.paths import is_manifest
from signoff_checks.syntax.definitions import defined_by, is_import
from signoff_checks.syntax.nodes import Node, parse
from signoff_checks.trees.change import FileChange, text_of


def changes_to_tests(passed: Passed, renames: Renames) -> Iterator[str]:
    """Only the files whose change needs approval are read: any other change can only strengthen the tests."""
    files = passed.patch.tests_and_config
    now = Counter(words for file in files for _, words in _parts(passed, file, renames, is_old=False))
    for file in (file for file in files if file.path in passed.measured.approvals):
        if parse(file.path, file.before):
            gone = (node for node, words in _parts(passed, file, renames, is_old=True) if not now[words])
            yield from (f"{file.path}:{node.line}: this test code changed by more than a rename" for node in gone)
        elif not _is_the_same_data(file, renames):
            yield f"{file.path}: what the tests use changed by more than a rename"
    before = sum(case.green for check in passed.suites for case in (passed.baseline[check.name].tests or {}).values())
    if (after := sum(1 for _ in passed.passing())) < before:
        yield f"{before} tests passed before, and only {after} do now"


def _is_the_same_data(file: FileChange, renames: Renames) -> bool:
    if file.moved_to or (is_manifest(file.path) and not changes_pass_condition(file)):
        return True
    return renames.applied_to(text_of(file.before)) == text_of(file.after)


def _parts(passed: Passed, file: FileChange, renames: Renames, *, is_old: bool) -> Iterator[tuple[Node, Tokens]]:
    """Each test, helper and other statement, spelt without its own name."""
    content = file.before if is_old else file.after
    root, is_mixed = parse(file.path, content), file.path in passed.patch.mixed_files
    inline = inline_tests(file.path, content) if is_mixed else []
    for statement in root.children if root else ():
        found = list(defined_by(statement))
        for item in found:
            is_a_test = item.kind == "test" or item.name.lower().startswith("test") or "test" in item.words
            title = [token for token in item.node.tokens if token.text == item.name][:1] if is_a_test else []
            inner = [item.body] if item.kind in ("type", "group") and item.body else []
            if not is_mixed or is_inside(item.node.start, inline):
                imports = filter(is_import, item.node.walk())
                yield item.node, renames.spelling(item.node, is_old=is_old, without={*title, *inner, *imports})
        if not (found or is_import(statement) or is_mixed):
            yield statement, renames.spelling(statement, is_old=is_old)
