"""Rewrites the reference pages. Run it at the root of Signoff's repository."""

from pathlib import Path

from signoff_tui.reference.pages import pages

if not Path("docs/keys.md").exists():
    raise SystemExit("Run this at the root of Signoff's repository.")
for name, text in pages().items():
    Path("docs", name).write_text(text, encoding="utf-8")
    print(f"docs/{name}: {len(text.split())} words")
