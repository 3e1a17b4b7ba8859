"""The person works in the run's workspace, and hands it back."""

from pathlib import Path

from signoff_agent import runs
from signoff_tui.flows.desk import Desk
from signoff_tui.flows.editors import at_line, edit_content, in_terminal, own_editor

_SHELL = """cd "$1" || exit 1
printf '\\nThis is the workspace of your run, not your checkout. Exit the shell to hand it back.\\n\\n'
exec "${SHELL:-/bin/sh}"
"""


async def in_shell(desk: Desk) -> None:
    await in_terminal(desk.screen.app, _SHELL, await desk.do(runs.take_over))
    await hand_back(desk)


async def in_editor(desk: Desk) -> None:
    """On the file under the diff's cursor, or else on the whole folder."""
    folder, spot = await desk.do(runs.take_over), desk.now.spot
    file = folder / spot.file.path if spot else None
    file = file if file and file.is_file() and not file.is_symlink() else None
    line = spot.number if spot and file else 0
    if editor := own_editor():
        if code := await in_terminal(
            desk.screen.app, f'cd "$1" && {at_line(editor, line)} "$2"', folder, file or folder
        ):
            desk.say(f"`{editor}` exited with code {code}. Nothing was handed back; H does that.")
            return
    elif not await _in_built_in_editor(desk, folder, file, line):
        desk.say(f"The workspace is {folder}. H hands it back.")
        return
    await hand_back(desk)


async def _in_built_in_editor(desk: Desk, folder: Path, file: Path | None, line: int) -> bool:
    if file is None:
        names = sorted(desk.screen.workspace_paths())
        names = [name for name in names if (folder / name).is_file() and not (folder / name).is_symlink()]
        if (index := await desk.pick("Edit which file?", names)) is None:
            return False
        file = folder / names[index]
    content = await edit_content(desk.screen.app, str(file.relative_to(folder)), file.read_bytes(), line, "save")
    if content is not None:
        file.write_bytes(content)
    return content is not None


async def hand_back(desk: Desk) -> None:
    note = await desk.ask_for_words("Hand the workspace back. A note for the model, if you like:", may_be_empty=True)
    if note is None:
        desk.say("The workspace is still yours. H hands it back.")
    elif not await desk.do(runs.hand_back, note):
        desk.say("You changed nothing in the workspace.")
