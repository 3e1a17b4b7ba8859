"""The Plan pane: the model's steps with their proof, what must pass, and what the run was told."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from signoff_agent.journal.events import Step
from signoff_agent.journal.parts.attempt import Attempt
from signoff_agent.journal.state import RunState
from signoff_checks.words import counted
from signoff_tui.panes.view import Source
from signoff_tui.text import one_line, without_file
from signoff_tui.widgets.layout import set_title
from signoff_tui.widgets.line import Line
from signoff_tui.widgets.lines import Lines

_TARGETS_SHOWN, _COMMITS_SHOWN = 100, 20
_STEPS = {
    "todo": ("○", "$text-muted", "$text-muted", ""),
    "current": ("▶", "$primary", "bold", ""),
    "claimed": ("●", "$secondary", "", "claimed"),
    "verified": ("✓", "$success", "", ""),
    "reopened": ("↺", "$warning", "bold", "reopened"),
    "failed": ("✗", "$error", "", "not proven"),
}


class PlanPane(Lines):
    BORDER_TITLE = "1 Plan"
    has_cursor = True

    def update(self, state: RunState, chosen: int | None = None) -> None:
        attempt = None if chosen is None else state.work.attempts[chosen]
        tree = attempt.change.after if attempt else state.work.tree
        plan, states = (attempt.plan, attempt.step_states) if attempt else (state.plan.steps, state.plan.states)
        unplanned = f"The {state.settings.model.noun} has set no plan" if state.spending.calls else "No plan yet"
        nothing = Line(unplanned, "$text-muted")
        is_review = bool(state.started.patch) and not plan
        first = _review(state, attempt, tree) if is_review else list(_steps(plan, states, tree)) or [nothing]
        sections = [first, _targets(state, attempt, tree), _history(state)]
        lines = [line for section in (*sections, _recalled(state)) for line in _spaced(list(section))][1:]
        if lines != self.lines:
            self.replace(lines)
        title = "1 Review" if is_review else "1 Plan"
        set_title(self, title if chosen is None else f"{title} ─ {state.work.label_of(chosen)}")


def _short_name(test: str) -> str:
    return one_line(without_file(test), 120)


def _spaced(section: list[Line]) -> list[Line]:
    return [Line(""), *section] if section else []


def _source(test: str, tree: str) -> Source | None:
    return Source(tree, test.partition("::")[0], test=test) if "::" in test else None


def _steps(plan: Sequence[Step], states: Sequence[str], tree: str) -> Iterator[Line]:
    for step, state in zip(plan, states, strict=False):
        mark, mark_style, style, word = _STEPS[state]
        title = Content.assemble((one_line(step.title, 200), style), (f" ({word})" * bool(word), "italic $text-muted"))
        yield Line(title, "", f"{mark} ", mark_style)
        for proof in step.proof:
            yield Line(_short_name(proof), "$text-muted", "  └ ", target=_source(proof, tree))


def _review(state: RunState, attempt: Attempt | None, tree: str) -> Iterator[Line]:
    """What a patch that came with no plan was found to do, and what the person has made of its protected changes."""
    judgement = (attempt.judged and attempt.judged.judgement) if attempt else state.work.judgement
    findings = judgement.findings if judgement else ()
    fixed = [test for test in (judgement.proof if judgement else ()) if test not in state.goal.targets]
    old = [finding.test for finding in findings if finding.code == "pre-existing" and finding.test]
    yield Line(f"Your files, against {state.started.head[:7] or 'the start'}", "$text-muted")
    for heading, tests, mark in (
        ("Now passing", fixed, ("✓ ", "$success")),
        ("Failed before too", old, ("~ ", "$warning")),
    ):
        listed = [Line(_short_name(test), "", *mark, _source(test, tree)) for test in tests[:_TARGETS_SHOWN]]
        yield from _spaced([Line(heading, "$text-muted"), *listed]) if listed else ()
    changes = {finding.path: ("? ", "$warning") for finding in findings if finding.needs_approval and finding.path}
    for request in (request for request in state.requests.asked.values() if request.kind == "write"):
        if decision := state.requests.decisions.get(request.id):
            changes |= dict.fromkeys(
                request.paths, ("✗ ", "$error") if decision.answer == "reject" else ("✓ ", "$success")
            )
    if changes:
        yield from _spaced([Line("Protected changes", "$text-muted")])
        yield from (Line(one_line(path, 120), "", *mark) for path, mark in changes.items())


def _targets(state: RunState, attempt: Attempt | None, tree: str) -> Iterator[Line]:
    if not state.goal.baseline or state.goal.baseline.errors:
        return
    judgement = (attempt.judged and attempt.judged.judgement) if attempt else state.work.judgement
    if judgement and judgement.no_change:
        yield Line("Passes with no change", "$text-muted")
        yield from (Line(_short_name(test), "", "✓ ", "$success", _source(test, tree)) for test in judgement.no_change)
        return
    targets, proof = state.goal.targets, judgement.proof if judgement else ()
    if state.started.patch and not targets:  # its old failures may stay
        return
    green = sum(target in proof for target in targets)
    none = (
        f"{counted(len(state.goal.excused), 'old failure')} left"
        if state.goal.excused
        else "Nothing failed at the start"
    )
    yield Line(f"Must pass  {green}/{len(targets)}" if targets else none, "$text-muted")
    for target in sorted(targets, key=lambda target: target in proof)[:_TARGETS_SHOWN]:
        mark = ("✓ ", "$success") if target in proof else ("○ ", "$error")
        yield Line(_short_name(target), "", *mark, _source(target, tree))
    if len(targets) > _TARGETS_SHOWN:
        yield Line(f"and {len(targets) - _TARGETS_SHOWN} more", "$text-muted", "  ")
    for waived in state.goal.waived_targets:
        yield Line(f"{_short_name(waived.target)} (waived)", "$warning", "- ", "$warning")


def _history(state: RunState) -> Iterator[Line]:
    if history := state.goal.history:
        yield Line(f"Since {one_line(state.started.last_good, 12)}, last good", "$text-muted")
        for number, commit in enumerate(reversed(history.commits)):
            if commit == history.culprit:
                yield Line(f"{one_line(str(commit), 100)} (broke it)", "bold", "✗ ", "$error")
            elif number < _COMMITS_SHOWN:
                yield Line(one_line(str(commit), 100), "", "· ")
        if len(history.commits) > _COMMITS_SHOWN:
            yield Line(f"{len(history.commits)} commits in all", "$text-muted", "  ")
        if not history.culprit:
            yield Line(one_line(history.finding, 300), "$text-muted", "  ")


def _recalled(state: RunState) -> Iterator[Line]:
    if state.goal.recalled:
        yield Line("Remembered from earlier runs", "$text-muted")
    for lesson in state.goal.recalled:
        yield Line(Content.assemble((f"{one_line(lesson.id)} ", "$text-muted"), one_line(lesson.fix, 160)), "", "· ")
