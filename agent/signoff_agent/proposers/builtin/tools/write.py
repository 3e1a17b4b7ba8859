"""The tools that propose a change, and the slips that they refuse before policy sees it."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from signoff_agent.prompt.fence import fenced
from signoff_agent.proposers.builtin.tools.edit import replaced, with_real_quotes
from signoff_agent.proposers.builtin.tools.libraries import installed
from signoff_agent.proposers.builtin.tools.read import LINE_NUMBER
from signoff_agent.proposers.builtin.tools.schemas import DeleteFile, EditFile, MoveFile, WriteFile
from signoff_agent.proposers.builtin.tools.splice import spliced, view, with_lf
from signoff_agent.proposers.builtin.tools.unseen import refuse_stand_ins, refuse_unseen_loss
from signoff_agent.proposers.builtin.tools.workspace import Refused, Result, Workspace
from signoff_checks.paths import is_secret, matches, protection
from signoff_checks.policy.rule import waived
from signoff_checks.trees.change import FILE, Change, Entry

_ELISION = re.compile(
    r"(?im)^\s*(#|//|/\*|<!--|\.\.\.).*(\b(rest|remainder|remaining|existing|other|previous)\b.*"
    r"(\b(unchanged|same|as before|omitted|here)\b|\.\.\.)"
    r"|\.\.\..*\b(rest of|unchanged|existing code)\b|\brest of (the )?(file|code)\b)"
)


def edit_files(workspace: Workspace, edits: Sequence[EditFile]) -> Result:
    """Only the end result has to parse."""
    texts: dict[str, str] = {}
    for number, edit in enumerate(edits, 1):
        try:
            path = _editable(workspace, edit.path)
            texts[path] = _edited(
                workspace, path, texts[path] if path in texts else view(workspace.content(path)), edit
            )
        except Refused as refusal:
            raise Refused(f"no edit was made, because of edit {number}: " * (len(edits) > 1) + str(refusal)) from None
    return _propose(workspace, texts, "Edited")


def _editable(workspace: Workspace, given: str) -> str:
    try:
        return workspace.existing(given)
    except Refused:
        if installed(workspace, given):
            raise Refused(f"{given} belongs to an installed library. Change the project's own code instead.") from None
        raise


def _edited(workspace: Workspace, path: str, text: str, edit: EditFile) -> str:
    old, new = with_lf(edit.old), with_lf(edit.new)
    if not text.strip() and not old.strip():
        return new
    if old not in text and all(map(LINE_NUMBER.match, old.strip("\n").split("\n"))):  # copied from a read
        old, new = LINE_NUMBER.sub("", old), LINE_NUMBER.sub("", new)
    old = with_real_quotes(text, old) if path.endswith(".py") else old
    if edit.replace_all and old.strip() and old in text:
        return text.replace(old, new)
    try:
        return replaced(text, old, new)
    except Refused as refusal:
        hint = _elsewhere(workspace, path, old)
        raise Refused(hint if hint and old not in text else str(refusal)) from None


def _elsewhere(workspace: Workspace, path: str, old: str) -> str:
    """Small models take the failing assertion for the bug, and look for it in the source."""
    known = workspace.store.read_many(workspace.state.work.tree, sorted(workspace.state.conversation.known_files))
    holders = [name for name, content in known.items() if len(old.strip()) > 20 and old.strip() in view(content)]
    if not holders or path in holders:
        return ""
    is_test = workspace.context.contract.is_test(holders[0])
    advice = f"That is the test, which says what is wanted. Correct the logic in {path}." if is_test else "Edit that."
    return f"`old` is in {holders[0]}, not in {path}. {advice}"


def write_file(workspace: Workspace, arguments: WriteFile) -> Result:
    path = workspace.resolve(arguments.path)
    if path not in workspace.entries:
        _refuse_bad_place(workspace, path, arguments.path)
        return _propose(workspace, {path: arguments.content}, "Created")
    before = workspace.stored(path)
    text = with_lf(arguments.content)
    proposed = _propose(workspace, {path: text}, "Wrote")
    is_read = path in workspace.state.conversation.known_files
    if before.strip() and text.strip() and (is_read or not _needs_a_person(workspace, proposed.tree, path)):
        if not is_read:
            raise Refused(f"{path} exists and you have not read it. Read it first, then prefer edit_file.")
        refuse_unseen_loss(path, view(before), text, workspace.state.conversation.messages)
    return proposed


def _needs_a_person(workspace: Workspace, tree: str, path: str) -> bool:
    """Then they see all that the write replaces, before it happens. A forbidden write never does happen."""
    contract, state = workspace.context.contract, workspace.state
    files = [file for file in workspace.store.files(Change(state.work.base, tree)) if file.path == path]
    held = contract.protection(path) or contract.is_test(path) or matches(path, contract.forbidden_paths)
    return bool(held) and not any(waived(file, state.requests.waivers) for file in files)


def delete_file(workspace: Workspace, arguments: DeleteFile) -> Result:
    path = workspace.existing(arguments.path, follow_last=False)
    return Result(f"Deleted {path}.", tree=workspace.store.edit(workspace.state.work.tree, {path: None}))


def move_file(workspace: Workspace, arguments: MoveFile) -> Result:
    source, target = (workspace.resolve(given, follow_last=False) for given in (arguments.path, arguments.to))
    paths = workspace.under(source) if source else []
    moves = {path: target + path.removeprefix(source) for path in paths or [workspace.existing(arguments.path)]}
    for path, place in moves.items():
        if is_secret(path):
            raise Refused(f"{path} is a secrets file, which cannot be moved.")
        if place in workspace.entries:
            raise Refused(f"{place} exists already. Delete it first, or choose another path.")
        _refuse_bad_place(workspace, place, arguments.to if path == source else place)
    entries = dict.fromkeys(moves) | {place: workspace.entries[path] for path, place in moves.items()}
    known = tuple(place for path, place in moves.items() if path in workspace.state.conversation.known_files)
    return Result(
        f"Moved {source} to {target}.", tree=workspace.store.edit(workspace.state.work.tree, entries), files=known
    )


def _refuse_bad_place(workspace: Workspace, path: str, given: str) -> None:
    if not path or given.endswith("/") or workspace.under(path):
        raise Refused(f"{given or '.'} is a folder. Give a file's path.")
    if blocker := next((str(p) for p in PurePosixPath(path).parents if str(p) in workspace.entries), None):
        raise Refused(f"{blocker} is a file, so it cannot hold {path}.")
    if not path.isprintable() or any(len(part.encode()) > 255 for part in path.split("/")):
        raise Refused("that is not a usable file name.")
    if path in workspace.state.started.left_out or (
        workspace.context.project.checkout.ignores([path]) and not protection(path)
    ):
        raise Refused(
            f"git ignores {path}, so it cannot be part of a patch. Change what generates it, or use another path."
        )


def _propose(workspace: Workspace, texts: Mapping[str, str], verb: str) -> Result:
    entries, names = {path: _entry(workspace, path, text) for path, text in texts.items()}, ", ".join(texts)
    if all(workspace.entries.get(path) == entry for path, entry in entries.items()):
        raise Refused(f"{names} already has exactly that content, so nothing changed. The fix must be something else.")
    tree = workspace.store.edit(workspace.state.work.tree, entries)
    return Result(f"{verb} {names}.{workspace.tier.after_edit}", tree=tree, files=tuple(texts))


def _entry(workspace: Workspace, path: str, text: str) -> Entry:
    old = workspace.entries.get(path)
    before = workspace.stored(path) if old else b""
    elided = [found[0].strip() for found in _ELISION.finditer(text) if found[0].strip() not in view(before)]
    if elided and text.count("\n") < view(before).count("\n"):
        raise Refused(f"`{elided[0]}` would replace real code. Write every line, or edit only the lines that change.")
    refuse_stand_ins(view(before), text)
    after = spliced(before, text) if before else text.encode()
    # A new data file may be a broken sample on purpose.
    has_to_parse = not _syntax_fault(path, before) if before.strip() else path.endswith(".py")
    if has_to_parse and after.strip() and (fault := _syntax_fault(path, after)):
        raise Refused(f"not written, because {path} would no longer parse: {fault}")
    return Entry(old.mode if old else FILE, workspace.store.put(after))


def _syntax_fault(path: str, content: bytes) -> str:
    try:
        if path.endswith((".py", ".pyi")):
            with warnings.catch_warnings(action="ignore"):
                compile(view(content), path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        elif path.endswith(".json"):
            json.loads(view(content))
        elif path.endswith(".toml"):
            tomllib.loads(view(content))
    except SyntaxError as error:
        number = error.lineno or 1
        around = "\n".join(view(content).split("\n")[max(0, number - 4) : number + 2])
        return f"{error.msg}, line {number}. It would read:\n{fenced(path, around)}"
    except (ValueError, RecursionError) as error:
        return f"{error}."
    return ""
