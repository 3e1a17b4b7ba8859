"""What a proposer needs to start: the task, the repository's rules, the failures, its history and its memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from signoff_agent.journal.events import Lesson
from signoff_agent.journal.parts.conversation import GUIDES
from signoff_agent.journal.state import RunState
from signoff_agent.prompt.feedback import failure_text
from signoff_agent.prompt.fence import conventions, fenced, fenced_diff
from signoff_agent.prompt.kinds import INSTRUCTIONS
from signoff_agent.prompt.output_budget import output_budget
from signoff_agent.prompt.relevant_files import Places, named_files, relevant_files
from signoff_agent.run_context import RunContext
from signoff_checks.goal import Results
from signoff_checks.trees.change import SYMLINK, text_of
from signoff_checks.trees.store import Store
from signoff_checks.words import shortened


def task_and_rules(state: RunState, store: Store) -> tuple[str, tuple[str, ...]]:
    """The task and the repository's rules, with the guide files that it holds."""
    contract = state.started.contract
    parts = [f"Task: {state.started.task}"]
    is_worth_saying = state.goal.kind != "fix" or (state.goal.is_kind_given and not state.settings.model.is_terse)
    parts += [INSTRUCTIONS[state.goal.kind]] * is_worth_saying
    if background := state.started.background:
        parts.append(f"It follows up this, which is done:\n{fenced('the earlier run', background)}")
    for key, words in (("allowed_paths", "Write only in"), ("forbidden_paths", "Never write in")):
        parts += [f"{words}: {', '.join(contract[key])}"] if contract.get(key) else []
    for rule in contract.get("rules", ()):
        what = (
            f"add no line matching {rule['forbid']}"
            if rule.get("forbid")
            else f"also change {' or '.join(rule['requires'])}"
        )
        parts.append(
            f"Rule for {', '.join(rule.get('paths', ['all files']))}: {what}. {rule.get('message', '')}".strip()
        )
    seen = [path for path in sorted(state.conversation.known_files) if PurePosixPath(path).name in GUIDES]
    guides, files = guides_for(state, store, [f"{state.started.folder}/.guide", *seen], known=())
    return "\n".join(parts) + guides, files


@dataclass(frozen=True)
class Briefing:
    context: RunContext

    @cached_property
    def _results(self) -> Results:
        is_question = self.context.state.started.kind == "question"
        return {} if is_question else self.context.gate.quick_baseline(self.context.goal).results

    @cached_property
    def _targets(self) -> dict[str, list[str]]:
        return {check.name: tests for check, tests in self.context.goal.failing(self._results)}

    @cached_property
    def places(self) -> Places:
        """The source that the failures and the task point at."""
        state, store, goal = self.context.state, self.context.store, self.context.goal
        traced = relevant_files(
            store, state.work.tree, goal.project, self._results, self._targets, self._named(guesses=False)
        )
        return traced or self.named_places

    @property
    def named_places(self) -> Places:
        """The source that the task alone points at."""
        return self._named(guesses=True)

    def _named(self, *, guesses: bool) -> Places:
        context, state = self.context, self.context.state
        return named_files(
            context.store, state.work.tree, state.started.task, context.contract.is_test_or_config, guesses=guesses
        )

    def failures(self, size: int, *, can_read_logs: bool) -> list[str]:
        """How each check's targets fail on the base."""
        return [
            failure_text(self._results[name], tests, size // len(self._targets), can_read_logs=can_read_logs)
            for name, tests in self._targets.items()
        ]

    def history(self, size: int) -> Iterator[str]:
        if found := self.context.state.goal.history:
            commits = shortened("\n".join(map(str, found.commits)), size // 2)
            yield fenced("the commits since the last good one", f"{commits}\n{found.finding}")
            if found.change:
                yield fenced_diff(self.context.store, found.change, "the commit that broke the targets", size)


def guides_for(
    state: RunState, store: Store, paths: Iterable[str], known: Iterable[str]
) -> tuple[str, tuple[str, ...]]:
    """From the base, so that the model cannot write its own rules."""
    entries = store.entries(state.work.base)
    folders = sorted({folder for path in paths for folder in PurePosixPath(path).parents})
    names = [str(folder / name) for folder in folders for name in GUIDES]
    wanted = [name for name in names if name in entries and entries[name].mode != SYMLINK and name not in known]
    size = output_budget(state.settings.model) // 2
    texts = store.read_many(state.work.base, wanted)
    told = "".join(f"\nFollow these:\n{conventions(name, shortened(text_of(texts[name]), size))}" for name in texts)
    return told, tuple(wanted)


def reminder(lessons: Sequence[Lesson], size: int) -> str:
    if not lessons:
        return ""
    entries = (fenced(f"memory {lesson.id}", _lesson_text(lesson, size // len(lessons))) for lesson in lessons)
    return "\n".join(["Earlier accepted work in this repository. The code may have changed since:", *entries])


def _lesson_text(lesson: Lesson, size: int) -> str:
    lines = [f"Task: {lesson.task}", *(f"Failed: {failure}" for failure in lesson.failures[:2])]
    lines += [f"The person {correction}" for correction in lesson.corrections]
    words = "\n".join([*lines, f"{lesson.kind.capitalize()}: {lesson.fix}"])[:size]
    changed = "\n".join(row for row in lesson.diff.split("\n") if not row.startswith(("diff ", "index ", "--- ")))
    return f"{words}\n{shortened(changed, size - len(words))}" if size - len(words) > 200 else words
