"""The one rule for a change, shared by the model's tools and the gate: allow, ask or deny."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from signoff_checks.contract.schema import Contract
from signoff_checks.findings import Finding, Waiver
from signoff_checks.paths import matches
from signoff_checks.policy import repo_rules, secrets
from signoff_checks.policy.dependencies import new_dependencies
from signoff_checks.policy.existing_tests import alters_existing_test
from signoff_checks.policy.scope import outside_allowed_paths
from signoff_checks.trees.change import EXECUTABLE, SYMLINK, FileChange

WAIVABLE = ("protected", "existing-test", "destructive", "mode", "secret")


@dataclass(frozen=True)
class Allow:
    pass


@dataclass(frozen=True)
class Ask:
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Deny:
    findings: tuple[Finding, ...]


def rule(files: Sequence[FileChange], contract: Contract, waivers: Sequence[Waiver]) -> Allow | Ask | Deny:
    """`files` compare with the base, so that many small writes add up to what they really do."""
    if denied := [finding for file in files for finding in refusals(file, contract)]:
        return Deny(tuple(denied))
    held = [finding for file in files if not waived(file, waivers) for finding in holds(file, contract)]
    return Ask(tuple(held)) if held else Allow()


def waived(file: FileChange, waivers: Sequence[Waiver]) -> bool:
    return any(waiver.covers(file.path, file.new) for waiver in waivers)


def refusals(file: FileChange, contract: Contract) -> list[Finding]:
    """What no approval makes right."""
    if matches(file.path, contract.forbidden_paths):
        return [Finding("policy", "forbidden", "forbidden by the contract", path=file.path)]
    return repo_rules.forbidden_lines(file, contract.rules)


def holds(file: FileChange, contract: Contract) -> list[Finding]:
    """What needs a person's approval."""
    reasons = {}
    if kind := contract.protection(file.path):
        added = new_dependencies(file)
        reasons["protected"] = f"protected ({kind}{', new dependency: ' + ', '.join(added) if added else ''})"
    elif contract.is_test(file.path) and alters_existing_test(file):
        reasons["existing-test"] = "protected (changes an existing test)"
    if loss := _loss(file):
        reasons["destructive"] = f"destructive ({loss})"
    if file.new and file.new.mode == SYMLINK:
        reasons["mode"] = "makes a symbolic link"
    elif file.old and file.new and file.old.mode != file.new.mode and not _was_needlessly_executable(file):
        reasons["mode"] = f"changes the file mode from {file.old.mode[3:]} to {file.new.mode[3:]}"
    found = [Finding("policy", code, reason, path=file.path) for code, reason in reasons.items()]
    return [*found, *outside_allowed_paths(file, contract), *secrets.added_secrets(file)]


def _was_needlessly_executable(file: FileChange) -> bool:
    """Archives and some editors set and drop that bit. On a module that cannot be run, losing it does nothing."""
    was_executable = file.old is not None and file.old.mode == EXECUTABLE
    return was_executable and file.path.endswith(".py") and not file.before.startswith(b"#!")


def _loss(file: FileChange) -> str | None:
    if not file.old:
        return None
    if not file.new:
        return "deletes the file"
    if file.before.strip() and not file.after.strip():
        return "empties the file"
    old, new = (Counter(filter(None, map(bytes.strip, side.splitlines()))) for side in (file.before, file.after))
    lost = (old - new).total()
    # A short file is often rewritten whole by an ordinary fix, so it also has to shrink.
    most_gone = lost > old.total() / 2 and (lost >= 20 or (lost >= 5 and new.total() < old.total() / 2))
    return "removes most of the file" if most_gone else None
