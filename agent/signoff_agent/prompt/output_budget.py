"""How much of the model's context one piece of outside text may take."""

from collections import Counter
from collections.abc import Iterable

from signoff_agent.journal.profile import Profile


def output_budget(profile: Profile) -> int:
    """Characters for one tool result or failure report: about a sixth of the context, within reason."""
    return min(24_000, profile.context_tokens // 2)


def fitting(rows: Iterable[str], size: int) -> list[str]:
    shown: list[str] = []
    for row in rows:
        size -= len(row) + 1
        if size < 0 and shown:
            break
        shown.append(row)
    return shown


def path_list(paths: list[str], folder: str, size: int) -> str:
    """Every path if they fit; otherwise one level, with a count for each folder."""
    if sum(map(len, paths)) + len(paths) > size:
        depth = len(folder.split("/")) + 1 if folder else 1
        tops = Counter("/".join(path.split("/")[:depth]) + ("/" if path.count("/") >= depth else "") for path in paths)
        paths = [f"{top} ({count} files)" if top.endswith("/") else top for top, count in tops.items()]
    shown = fitting(paths, size)
    return "\n".join(shown) + (f"\n[{len(paths) - len(shown)} more]" if len(shown) < len(paths) else "")
