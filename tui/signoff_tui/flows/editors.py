"""Lets the person edit some content: in their own editor, or else in the built-in one."""

import asyncio
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from signoff_checks.errors import UsageError
from signoff_tui.dialogs.editor import EditorDialog
from signoff_tui.text import safe

_ACCEPT_LINE_NUMBER = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx", "joe")


def own_editor() -> str:
    return (os.environ.get("VISUAL") or os.environ.get("EDITOR") or "").strip()


def at_line(editor: str, line: int) -> str:
    """Adds `+LINE` for the editors that understand it. Others would take it for a file name."""
    return f"{editor} +{line}" if line > 1 and Path(editor.split()[0]).name in _ACCEPT_LINE_NUMBER else editor


async def in_terminal(app: App[Any], script: str, *paths: Path) -> int:
    """Gives the terminal to a shell script, as git does for an editor, and returns its exit code."""

    def call() -> int:
        try:
            return subprocess.call(["/bin/sh", "-c", script, "sh", *paths])
        except OSError:  # nothing may raise while the screen is suspended: it would never come back
            return 127

    # Ctrl+C is meant for the script, but reaches this process too.
    ours = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with app.suspend(), app.batch_update():
            return await asyncio.to_thread(call)
    except SuspendNotSupported:
        raise UsageError("This terminal cannot be handed to another program. Unset EDITOR to edit here.") from None
    finally:
        signal.signal(signal.SIGINT, ours)
        app.refresh(layout=True)


async def edit_content(
    app: App[Any], name: str, content: bytes, line: int, saving: str = "approve this version"
) -> bytes | None:
    """None if the edit was cancelled."""
    if editor := own_editor():
        return await _in_own_editor(app, at_line(editor, line), Path(name).name, content)
    mark = "\ufeff" * content.startswith(b"\xef\xbb\xbf")
    text = content.decode("utf-8-sig", errors="surrogateescape")
    plain = text.replace("\r\n", "\n")
    if safe(plain) != plain or 0 < text.count("\r\n") < text.count("\n"):
        raise UsageError("The built-in editor would alter this text's special bytes. Set EDITOR to edit it.")
    result = await app.push_screen_wait(EditorDialog(name, text, line, saving))
    return None if result is None else (mark + result).encode()


async def _in_own_editor(app: App[Any], editor: str, name: str, content: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory(prefix="signoff-") as folder:
        file = Path(folder, name)
        file.write_bytes(content)
        if code := await in_terminal(app, f'{editor} "$1"', file):
            raise UsageError(f"`{editor}` exited with code {code}, so the edit was cancelled.")
        return file.read_bytes() if file.exists() else None
