"""Copying a pane's content, or saving it. "Copied" is said only when a clipboard program has taken it."""

import asyncio
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from signoff_checks.errors import UsageError
from signoff_tui.file_names import new_file_path
from signoff_tui.text import one_line
from signoff_tui.widgets.lines import Lines
from signoff_tui.widgets.question import Question

_MOST_COPIED, _MOST_THROUGH_TERMINAL = 10_000_000, 70_000


async def copy(pane: Lines) -> None:
    if trouble := await _copy(pane):
        pane.notify(f"{trouble}\nY saves it to a file.", severity="warning", timeout=10)
    else:
        pane.notify("Copied.", timeout=2)


async def _copy(pane: Lines) -> str:
    _, content = pane.copied()
    if isinstance(content, Path):
        if content.stat().st_size > _MOST_COPIED:
            return "That is too large for a clipboard."
        content = content.read_bytes()
    if await asyncio.to_thread(_to_clipboard, content):
        return ""
    if len(content) > _MOST_THROUGH_TERMINAL:
        return "No clipboard was found."
    pane.app.copy_to_clipboard(content.decode(errors="replace"))
    return "The terminal was asked to copy it, but may not have."


async def save(pane: Lines, question: Question) -> None:
    name, content = pane.copied()
    place, why = f"~/signoff-{name}", ""
    while place := await question.ask(f"{why}Save to a file:", place) or "":
        try:
            file = new_file_path(place)
            if isinstance(content, Path):
                await asyncio.to_thread(shutil.copyfile, content, file)
            else:
                file.write_bytes(content)
        except (UsageError, OSError) as error:
            why = f"{error} "
        else:
            pane.notify(one_line(f"Saved to {file}"), markup=False)
            return


def _to_clipboard(content: bytes) -> bool:
    for command in _clipboard_programs():
        try:  # no pipes: these programs keep running to serve the clipboard, and would hold one open
            quiet = subprocess.DEVNULL
            if subprocess.run(command, input=content, stdout=quiet, stderr=quiet, timeout=3).returncode == 0:
                return True
        except (OSError, subprocess.TimeoutExpired):
            continue
    return False


def _clipboard_programs() -> Iterator[list[str]]:
    if os.environ.get("WAYLAND_DISPLAY"):
        yield ["wl-copy"]
    if os.environ.get("DISPLAY"):
        yield from (["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"])
    if not os.environ.get("SSH_CONNECTION"):  # over SSH, these would fill the remote machine's clipboard
        yield from (["pbcopy"], ["clip.exe"])
