"""The dark and the light theme, and which of them a person gets."""

import os
from contextlib import suppress

from textual.theme import Theme

from signoff_checks.home import home, write_atomically

DARK = Theme(
    name="dark",
    primary="#7aa2f7",
    secondary="#565f89",
    accent="#bb9af7",
    warning="#e0af68",
    error="#f7768e",
    success="#9ece6a",
    foreground="#c8d0f0",
    background="#16161e",
    surface="#16161e",
    panel="#24283b",
    variables={"text-muted": "#858db5"},
)
LIGHT = Theme(
    name="light",
    dark=False,
    primary="#2759c4",
    secondary="#a3aac2",
    accent="#7a3fc0",
    warning="#8f5a00",
    error="#c4233f",
    success="#26712b",
    foreground="#24283b",
    background="#fbfbfd",
    surface="#fbfbfd",
    panel="#e4e7f1",
    variables={"text-muted": "#5d6585"},
)
VERDICT_COLOURS = {
    "verified": "$success",
    "unproven": "$warning",
    "suspect": "$warning",
    "failed": "$error",
    "error": "$error",
}


def preferred_theme() -> str:
    """SIGNOFF_THEME, else the last choice, else whatever suits the background that the terminal reports."""
    choices = [os.environ.get("SIGNOFF_THEME", "")]
    with suppress(OSError):
        choices.append((home() / "theme").read_text(errors="replace"))
    is_light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    names = (choice.strip().lower() for choice in choices)
    return next((name for name in names if name in (DARK.name, LIGHT.name)), LIGHT.name if is_light else DARK.name)


def remember_theme(name: str) -> None:
    with suppress(OSError):  # the choice still applies until the screen closes
        write_atomically(home() / "theme", name.encode())
