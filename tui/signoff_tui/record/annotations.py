"""Gaps as annotations on a pull request, in the formats of GitHub and GitLab."""

import json
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_checks.gaps.report import Gap, GapReport
from signoff_checks.home import digest
from signoff_tui.text import one_line


def write_annotations(file: Path, report: GapReport) -> None:
    """A `.json` file gets a GitLab code quality report. Any other gets GitHub's workflow commands."""
    if file.suffix == ".json":
        text = json.dumps([_for_gitlab(gap) for gap in report.gaps])
    else:
        text = "".join(f"{_for_github(gap)}\n" for gap in report.gaps)
    try:
        file.write_text(text, errors="replace")
    except OSError as error:
        raise UsageError(f"--annotations: cannot write {file} ({error.strerror}).") from None


def _for_gitlab(gap: Gap) -> dict[str, object]:
    return {
        "description": f"{gap.title}: {gap.message}",
        "check_name": f"signoff/{gap.kind}",
        "fingerprint": digest(gap.path, gap.start, gap.kind),
        "severity": "minor",
        "location": {"path": gap.path, "lines": {"begin": gap.start, "end": gap.end}},
    }


def _for_github(gap: Gap) -> str:
    place = f"file={_escaped(gap.path, '%:,')},line={gap.start},endLine={gap.end}"
    return f"::warning {place},title=Gap ({gap.title})::{_escaped(one_line(gap.message, 1000), '%')}"


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(letter):02X}" if letter in f"{special}\r\n" else letter for letter in text)
