"""The model's first request: the briefing, and the source that the failures point at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from signoff_agent.journal.events import Lesson, ModelTold
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.briefing import Briefing, guides_for, reminder, task_and_rules
from signoff_agent.prompt.fence import fenced
from signoff_agent.prompt.output_budget import output_budget, path_list
from signoff_agent.prompt.relevant_files import Places, excerpt, suspect
from signoff_agent.proposers.builtin.tiers import tier_of
from signoff_checks.trees.change import lines_of
from signoff_checks.trees.store import Store
from signoff_checks.words import shortened

_BEGIN = "Now call edit_file to correct the logic in {}, or wherever the cause is. Do not explain."
_SHOWN_AGAIN = 2000
_PLAN = "Read what you need, then call set_plan. The person approves the plan before you change anything."
_STILL_RUNNING = "The checks are still running on the unchanged code, and their results will follow. Start reading."
_NAME_THE_KIND = " If the task is not a bug, call set_plan with its kind instead."


def preview(briefing: Briefing) -> ModelTold:
    """All that can be said before the checks have ended."""
    view = _View.of(briefing, briefing.named_places)
    return ModelTold("\n".join([view.task, *view.other_files, *view.sources, _STILL_RUNNING]), "preview", view.files)


def opening(briefing: Briefing, recalled: Sequence[Lesson]) -> ModelTold:
    size, view = output_budget(briefing.context.state.settings.model), _View.of(briefing, briefing.places)
    failures = briefing.failures(size // 2, can_read_logs=True)
    parts = [view.task, reminder(recalled, size // 4), *briefing.history(size // 3), *view.other_files, *failures]
    closing = _first_move(briefing, view.files, has_failures=bool(failures))
    return ModelTold("\n".join(filter(None, [*parts, *view.sources, closing])), "task", view.files)


@dataclass(frozen=True)
class _View:
    """The task and the repository, less what a preview has shown already."""

    task: str
    other_files: list[str]
    sources: list[str]
    """The likeliest comes last: a small model edits whatever it read last, even a traceback."""
    files: tuple[str, ...]
    """Those that are shown whole."""

    @staticmethod
    def of(briefing: Briefing, places: Places) -> "_View":
        state, store = briefing.context.state, briefing.context.store
        size, known, is_first = (
            output_budget(state.settings.model),
            state.conversation.known_files,
            not state.steering.has_preview,
        )
        task, guides = task_and_rules(state, store) if is_first else ("The checks have ended.", ())
        unread = {path: lines for path, lines in places.items() if path not in known}
        sources, whole = _sources(store, state.work.tree, unread, size)
        deeper, deeper_files = guides_for(state, store, whole, known=(*known, *guides))
        files = (*guides, *deeper_files, *whole)
        rest = [path for path in store.entries(state.work.tree) if path not in files and is_first]
        others = [fenced("the names of the other files", path_list(rest, "", size // 12))] if rest else []
        return _View(task + deeper, others, sources[::-1], files)


def _first_move(briefing: Briefing, shown: Sequence[str], *, has_failures: bool) -> str:
    state, tier = briefing.context.state, tier_of(briefing.context.state.settings.model)
    if state.goal.kind != "fix" or state.started.patch:
        return _PLAN if state.started.asks_plan else "Read what you need first."
    if not has_failures:
        return (
            f"{_PLAN} " * state.started.asks_plan + tier.to_reproduce + _NAME_THE_KIND * (not state.goal.is_kind_given)
        )
    if state.started.asks_plan:
        return _PLAN
    source = suspect(briefing.places, briefing.context.contract.is_test_or_config)
    return (
        _BEGIN.format(source)
        if tier.is_terse and source and (source in shown or briefing.places[source])
        else tier.to_look
    )


def _sources(store: Store, tree: str, places: Places, size: int) -> tuple[list[str], list[str]]:
    parts, whole, too_long = [], [], []
    for path, content in store.read_many(tree, places).items():
        lines = lines_of(content)
        if not content.strip() or b"\0" in content:
            continue
        if len(content) <= min(size, 16_000):
            parts.append(fenced(path, "\n".join(lines)))
            whole.append(path)
        elif places[path] and size > 1500:
            first, last = excerpt(lines, places[path])
            parts.append(
                fenced(
                    f"{path}, lines {first}-{last} of {len(lines)}",
                    shortened("\n".join(lines[first - 1 : last]), size),
                )
            )
        else:
            too_long.append(f"{path} ({len(lines)} lines)")
            continue
        size -= len(parts[-1])
    if too_long:
        parts.append(f"Also used by the failing tests; search or read them: {', '.join(too_long[:12])}")
    return parts, whole


def edited_source(state: RunState, store: Store, is_test: Callable[[str], bool]) -> list[str]:
    """The short source that the model has read and edited, as it is now, and the order to go on there.

    After a failure the traceback would come last, and a small model then sets about the test.
    """
    edited = [
        path for path in store.paths(state.work.change) if path in state.conversation.known_files and not is_test(path)
    ]
    places = {path: list[int]() for path in edited if store.read(state.work.tree, path)}
    sources, whole = _sources(store, state.work.tree, places, _SHOWN_AGAIN)
    return ["With your edits, the source is:", *sources, _BEGIN.format(whole[-1])] if whole and whole == edited else []
