"""Answers that point into the diff: dropping hunks or files, and commenting on a line."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from io import BytesIO

from signoff_agent import runs
from signoff_agent.approval.decide import answer
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.trees.change import Change, Entry
from signoff_checks.trees.store import Store
from signoff_tui.flows.decide import resume
from signoff_tui.flows.desk import Desk
from signoff_tui.panes.diff.pane import DiffPane
from signoff_tui.panes.diff.patch import FileDiff
from signoff_tui.panes.diff.rows import Part


async def drop_hunk(desk: Desk) -> None:
    assert desk.now.spot
    desk.screen.query_one(DiffPane).switch_dropped(desk.now.spot, whole_file=False)


async def drop_file(desk: Desk) -> None:
    assert desk.now.spot
    desk.screen.query_one(DiffPane).switch_dropped(desk.now.spot, whole_file=True)


async def verify_the_rest(desk: Desk) -> None:
    pane, request = desk.screen.query_one(DiffPane), desk.request
    files, dropped = pane.files, set(pane.dropped)

    def revise(run: Run) -> None:
        tree = without(run.store, request.change, files, dropped)
        if tree == request.change.before:
            raise UsageError("That drops the whole patch. Keep some of it, send it back, or reject it.")
        runs.answer_request(run, replace(answer(request, "revise"), tree=tree))

    await desk.do(revise)


def without(store: Store, change: Change, files: Sequence[FileDiff], dropped: Collection[Part]) -> str:
    """The change's result, with the dropped parts byte for byte as they were before it."""
    before, after = store.entries(change.before), store.entries(change.after)
    edits: dict[str, Entry | None] = {}
    for file in files:
        if (file.path, None) in dropped:
            edits |= {path: before.get(path) for path in (file.path, file.old_path)}
        elif hunks := [hunk for index, hunk in enumerate(file.hunks) if (file.path, index) in dropped]:
            old, new = (BytesIO(side).readlines() for side in store.contents([before[file.old_path], after[file.path]]))
            for hunk in reversed(hunks):
                new[hunk.new.start : hunk.new.stop] = old[hunk.old.start : hunk.old.stop]
            edits[file.path] = Entry(file.new_mode, store.put(b"".join(new)))
    return store.edit(change.after, edits)


async def comment(desk: Desk) -> None:
    spot, request = desk.now.spot, desk.shown if desk.now.shows_request else None
    assert spot
    place = f"{spot.file.path}:{spot.number}" if spot.number else spot.file.path
    kind = request.kind if request else ""
    effect = {"write": "This rejects the write.", "accept": "This sends the work back."}
    effect["escalation"] = effect["accept"]
    if not (words := await desk.ask_for_words(f"Comment on {place}. {effect.get(kind, '')}")):
        return
    side = "removed line" if spot.row.startswith("-") else "line"
    quoted = f", the {side} `{spot.row[1:].strip()[:200]}`" * bool(spot.row[1:].strip())
    note = f"About {place}{quoted}: {words}"
    if request and request.is_final:
        await resume(desk, hint=note)
    elif request and kind == "write":
        await desk.do(runs.answer_request, answer(request, "reject", note))
    else:
        await desk.do(runs.steer, note)
