"""The repository's own rules, from the contract."""

import re
from collections.abc import Sequence

from signoff_checks.contract.schema import Rule
from signoff_checks.findings import Finding
from signoff_checks.paths import matches
from signoff_checks.trees.change import FileChange
from signoff_checks.words import either


def forbidden_lines(file: FileChange, rules: Sequence[Rule]) -> list[Finding]:
    return [
        _broken(rule, f"added lines must not match {rule.forbid}", file.path, number)
        for rule in rules
        if rule.forbid and matches(file.path, rule.paths)
        for number, text in file.added.items()
        if re.search(rule.forbid, text)
    ]


def missing_companions(paths: Sequence[str], rules: Sequence[Rule]) -> list[Finding]:
    """Only a finished patch can be held to these: one of two files has to be written first."""
    return [
        _broken(rule, f"a change here requires a change in {either(rule.requires)}", path)
        for rule in rules
        if rule.requires and not any(matches(path, rule.requires) for path in paths)
        for path in paths
        if matches(path, rule.paths)
    ]


def _broken(rule: Rule, default: str, path: str, line: int = 0) -> Finding:
    return Finding("policy", "rule", f"{rule.name}: {rule.message or default}", path=path, line=line)
