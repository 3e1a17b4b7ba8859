"""The marks that stand for a check's status, on the screen and in text."""

MARKS = {"passed": "✓", "failed": "✗", "error": "!", "skipped": "–"}
EXCUSED = "~"
"""The mark of a failed check that does not block."""
