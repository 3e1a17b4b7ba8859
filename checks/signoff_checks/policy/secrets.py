"""Finds credentials in added lines. It matches only unmistakable formats, to avoid false alarms."""

import re

from signoff_checks.findings import Finding
from signoff_checks.trees.change import FileChange, text_of

FORMATS = {
    "private key": r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----",
    "AWS access key": r"\b(AKIA|ASIA)[0-9A-Z]{16}\b",
    "GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})",
    "GitLab token": r"\bglpat-[\w-]{20,}",
    "API key": r"\bsk-(?=[\w-]*\d)(?=[\w-]*[A-Za-z0-9]{16})[\w-]{20,}",
    "Google API key": r"\bAIza[\w-]{35}",
    "Slack token": r"\bxox[abprs]-\d[\w-]{10,}",
    "Stripe key": r"\b[sr]k_live_[A-Za-z0-9]{16,}",
    "package registry token": r"\b(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})",
}


def added_secrets(file: FileChange) -> list[Finding]:
    before = text_of(file.before)
    return [
        Finding("policy", "secret", f"adds what looks like a secret ({kind})", path=file.path, line=number)
        for number, text in file.added.items()
        for kind, pattern in FORMATS.items()
        if (found := re.search(pattern, text)) and found[0] not in before
    ]
