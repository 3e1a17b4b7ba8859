"""The one rule for a change, shared by the model's tools and the gate: allow, ask or deny."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from signoff_checks.contract.load import patterns_in
from signoff_checks.contract.schema import Contract, Rule
from signoff_checks.findings import Finding, Waiver
from signoff_checks.goal import Goal
from signoff_checks.manifests import new_dependencies
from signoff_checks.patch.patch import Patch
from signoff_checks.patch.test_support import Part, example_lines, inline_tests
from signoff_checks.paths import SCRIPT_SUFFIXES, matches
from signoff_checks.policy import secrets
from signoff_checks.policy.existing_tests import alters_tests
from signoff_checks.policy.scope import outside_allowed_paths
from signoff_checks.syntax.definitions import definitions
from signoff_checks.trees.change import EXECUTABLE, SYMLINK, FileChange
from signoff_checks.words import either


@dataclass(frozen=True)
class Allow:
    pass


@dataclass(frozen=True)
class Ask:
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Deny:
    findings: tuple[Finding, ...]


def rule(patch: Patch, waivers: Sequence[Waiver], paths: Collection[str] | None = None) -> Allow | Ask | Deny:
    """Rules on `paths`, or on all files. `patch` starts at the base, so many small writes count as one change."""
    files = {file.path: file for file in patch.files if paths is None or file.path in paths}
    if denied := [finding for file in files.values() for finding in refusals(file, patch.declared)]:
        return Deny(tuple(denied))
    unapproved = [f for f in approval_reasons(patch) if f.path in files and not waived(files[f.path], waivers)]
    return Ask(tuple(unapproved)) if unapproved else Allow()


def waived(file: FileChange, waivers: Sequence[Waiver]) -> bool:
    return any(waiver.covers(file.path, file.new) for waiver in waivers)


def refusals(file: FileChange, contract: Contract) -> list[Finding]:
    """What is refused even with approval."""
    if matches(file.path, contract.forbidden_paths):
        return [Finding("policy", "forbidden", "forbidden by the contract", path=file.path)]
    return forbidden_lines(file, contract.rules)


def approval_reasons(patch: Patch) -> list[Finding]:
    """What needs a person's approval."""
    contract, altered, arrived = patch.contract, _altered_tests(patch), _arrived(patch.files)
    found = []
    for file in patch.files:
        reasons = {}
        if kind := contract.protection(file.path):
            added = new_dependencies(file)
            reasons["protected"] = f"protected ({kind}{', new dependency: ' + ', '.join(added) if added else ''})"
        elif file.path in altered:
            reasons["existing-test"] = f"protected ({altered[file.path]})"
        if loss := _loss(file, arrived):
            reasons["destructive"] = f"destructive ({loss})"
        if file.new and file.new.mode == SYMLINK:
            reasons["mode"] = "makes a symbolic link"
        elif file.old and file.new and file.old.mode != file.new.mode and not _was_needlessly_executable(file):
            reasons["mode"] = f"changes the file mode from {file.old.mode[3:]} to {file.new.mode[3:]}"
        found += [Finding("policy", code, reason, path=file.path) for code, reason in reasons.items()]
        found += [*outside_allowed_paths(file, contract), *secrets.added_secrets(file)]
    return found


def _altered_tests(patch: Patch) -> dict[str, str]:
    """Each file in which a test has changed in a way that could weaken it, with the reason to show."""
    contract, by_path = patch.contract, {file.path: file for file in patch.files}
    tests = [file for file in patch.files if contract.is_test(file.path)]
    holders = [*tests, *(by_path[path] for path in patch.mixed_files)]
    shapes = {item.node.shape for file in holders for item in definitions(file.path, file.after)}
    found = {}
    for file in tests:
        after = by_path[file.moved_to].after if file.moved_to and contract.is_test(file.moved_to) else file.after
        if file.old and after != file.before and alters_tests(file.path, file.before, after, shapes):
            is_known = patch.declared.is_test(file.path)
            found[file.path] = "changes an existing test" if is_known else "changes what an existing test compares with"
    for path, parts_in in patch.mixed_files.items():
        file = by_path[path]
        after = by_path[file.moved_to].after if file.moved_to else file.after
        old, new = (_test_code(side, parts_in(side)) for side in (file.before, after))
        if (old[0] and alters_tests(path, old[0], new[0], shapes)) or old[1] - new[1]:
            is_inline = inline_tests(path, file.before)
            found[path] = "changes an existing test" if is_inline else "changes what an existing test asserts through"
    return found


def _test_code(content: bytes, parts: Sequence[Part]) -> tuple[bytes, Counter[bytes]]:
    """A source file's tests as a file of their own, and the lines of its examples."""
    code = b"\n".join(content[part.start : part.end] for part in parts if not part.is_example)
    examples = (content[part.start : part.end] for part in parts if part.is_example)
    return code, Counter(row for comment in examples for row in example_lines(comment))


def _was_needlessly_executable(file: FileChange) -> bool:
    """Archives and editors set and drop the executable bit. On a module without `#!`, losing it is harmless."""
    was_executable = file.old is not None and file.old.mode == EXECUTABLE
    return was_executable and file.path.endswith(".py") and not file.before.startswith(b"#!")


def _rows(content: bytes) -> Counter[bytes]:
    return Counter(filter(None, map(bytes.strip, content.splitlines())))


def _kind(path: str) -> str:
    """The file's language. Code that moves to another kind of file, such as `.bak`, counts as deleted."""
    suffix = PurePosixPath(path).suffix
    return ".js" if suffix in SCRIPT_SUFFIXES else suffix


def _arrived(files: Sequence[FileChange]) -> dict[str, Counter[bytes]]:
    """The lines that files of each kind have gained."""
    found = defaultdict[str, Counter[bytes]](Counter)
    for file in files:
        found[_kind(file.path)].update(_rows(file.after) - _rows(file.before))
    return found


def _loss(file: FileChange, arrived: Mapping[str, Counter[bytes]]) -> str | None:
    """How the change destroys the file's content, if it does. Lines that moved to another file are not lost."""
    if not file.old or (file.moved_to and _kind(file.moved_to) == _kind(file.path)):
        return None
    old, new, elsewhere = _rows(file.before), _rows(file.after), arrived[_kind(file.path)]
    lost = sum(max(0, count - elsewhere[row]) for row, count in (old - new).items())
    if not new:
        is_moved = lost < old.total() / 5
        return None if is_moved or (file.new and not old) else "empties the file" if file.new else "deletes the file"
    # A short file is often rewritten whole by an ordinary fix, so it also has to shrink.
    most_gone = lost > old.total() / 2 and (lost >= 20 or (lost >= 5 and new.total() < old.total() / 2))
    return "removes most of the file" if most_gone else None


def policy_findings(patch: Patch, goal: Goal) -> Iterator[Finding]:
    """For a finished patch. Nobody can be asked now, so a change that needs approval and lacks it fails."""
    files = {file.path: file for file in patch.files}
    yield from (finding for file in patch.files for finding in refusals(file, goal.contract))
    for finding in (finding for finding in approval_reasons(patch) if finding.layer == "policy"):
        if waived(files[finding.path], goal.waivers) or (goal.allows_protected and finding.code != "secret"):
            yield replace(finding, code="waived", message=f"{finding.message}; approved", severity="note")
        else:
            yield replace(finding, message=f"{finding.message}; no person has approved that", needs_approval=True)
    yield from missing_companions(list(files), goal.contract.rules)
    yield from _unmatched_patterns(patch, goal)


def _unmatched_patterns(patch: Patch, goal: Goal) -> Iterator[Finding]:
    """A pattern that matches nothing may be meant for future files, so it is only a note."""
    paths = [*patch.store.entries(goal.base), *(file.path for file in patch.files)]
    for (key, *_), pattern in patterns_in(goal.contract):
        wanted = (pattern.removeprefix("!"),)
        if key not in ("test_paths", "check_paths") and not any(matches(path, wanted) for path in paths):
            yield Finding("policy", "idle-pattern", f"`{pattern}` in the contract's {key} matches no file", "note")


def forbidden_lines(file: FileChange, rules: Sequence[Rule]) -> list[Finding]:
    return [
        _broken(rule, f"added lines must not match {rule.forbid}", file.path, number)
        for rule in rules
        if rule.forbid and matches(file.path, rule.paths)
        for number, text in file.added.items()
        if re.search(rule.forbid, text)
    ]


def missing_companions(paths: Sequence[str], rules: Sequence[Rule]) -> list[Finding]:
    """The `requires` rules. They apply only to a finished patch, as one of the two files is written first."""
    return [
        _broken(rule, f"a change here requires a change in {either(rule.requires)}", path)
        for rule in rules
        if rule.requires and not any(matches(path, rule.requires) for path in paths)
        for path in paths
        if matches(path, rule.paths)
    ]


def _broken(rule: Rule, default: str, path: str, line: int = 0) -> Finding:
    return Finding("policy", "rule", f"{rule.name}: {rule.message or default}", path=path, line=line)
