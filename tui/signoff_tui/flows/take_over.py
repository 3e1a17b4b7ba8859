"""The person works in the run's workspace, and hands it back."""

from pathlib import Path

from signoff_agent import runs
from signoff_tui.flows.context import FlowContext
from signoff_tui.flows.editors import at_line, edit_content, in_terminal, own_editor

_SHELL = """cd "$1" || exit 1
printf '\\nThis is the workspace of your run, not your checkout. Exit the shell to hand it back.\\n\\n'
exec "${SHELL:-/bin/sh}"
"""


async def in_shell(flow: FlowContext) -> None:
    await in_terminal(flow.app, _SHELL, await flow.do(runs.take_over))
    await hand_back(flow)


async def in_editor(flow: FlowContext) -> None:
    """Opens the file under the diff's cursor, or else the whole folder."""
    folder, spot = await flow.do(runs.take_over), flow.now.spot
    file = folder / spot.file.path if spot else None
    file = file if file and file.is_file() and not file.is_symlink() else None
    line = spot.number if spot and file else 0
    if editor := own_editor():
        if code := await in_terminal(flow.app, f'cd "$1" && {at_line(editor, line)} "$2"', folder, file or folder):
            flow.say(f"`{editor}` exited with code {code}. Nothing was handed back; H does that.")
            return
    elif not await _in_built_in_editor(flow, folder, file, line):
        flow.say(f"The workspace is {folder}. H hands it back.")
        return
    await hand_back(flow)


async def _in_built_in_editor(flow: FlowContext, folder: Path, file: Path | None, line: int) -> bool:
    if file is None:
        names = sorted(flow.screen.feed.workspace_paths())
        names = [name for name in names if (folder / name).is_file() and not (folder / name).is_symlink()]
        if (index := await flow.pick("Edit which file?", names)) is None:
            return False
        file = folder / names[index]
    content = await edit_content(flow.app, str(file.relative_to(folder)), file.read_bytes(), line, "save")
    if content is not None:
        file.write_bytes(content)
    return content is not None


async def hand_back(flow: FlowContext) -> None:
    note = await flow.ask_for_words("Hand the workspace back. A note for the model, if you like:", may_be_empty=True)
    if note is None:
        flow.say("The workspace is still yours. H hands it back.")
    elif not await flow.do(runs.hand_back, note):
        flow.say("You changed nothing in the workspace.")
