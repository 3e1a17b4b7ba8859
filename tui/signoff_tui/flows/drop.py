"""Dropping hunks or files from a patch, and having the rest verified."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from io import BytesIO

from signoff_agent import runs
from signoff_agent.approval.decide import answer
from signoff_agent.storage.run import Run
from signoff_checks.errors import UsageError
from signoff_checks.gaps.report import Gap
from signoff_checks.gaps.trial import without_gap
from signoff_checks.trees.change import Change, Entry
from signoff_checks.trees.store import Store
from signoff_tui.flows.context import FlowContext
from signoff_tui.panes.diff.patch import FileDiff
from signoff_tui.panes.diff.rows import Part


async def switch_dropped(flow: FlowContext, *, whole_file: bool = False) -> None:
    assert flow.now.spot
    flow.screen.diff.switch_dropped(flow.now.spot, whole_file=whole_file)


async def verify_the_rest(flow: FlowContext) -> None:
    change, files, dropped = flow.request.change, flow.screen.diff.files, set(flow.screen.diff.dropped)
    await _verify(flow, lambda store: without(store, change, files, dropped))


async def drop_needless(flow: FlowContext) -> None:
    change, gap = flow.request.change, flow.now.spot and flow.now.spot.mark
    assert isinstance(gap, Gap)
    await _verify(flow, lambda store: without_gap(store, change.before, change.after, gap))


async def _verify(flow: FlowContext, the_rest: Callable[[Store], str]) -> None:
    request = flow.request

    def revise(run: Run) -> None:
        tree = the_rest(run.store)
        if tree == request.change.before:
            raise UsageError("That drops the whole patch. Keep some of it, send it back, or reject it.")
        runs.answer_request(run, replace(answer(request, "revise"), tree=tree))

    await flow.do(revise)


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
