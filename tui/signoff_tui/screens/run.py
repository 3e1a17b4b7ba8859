"""The run screen: four panes over the controls, all drawn from the journal."""

import shlex
from dataclasses import replace
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from signoff_agent.journal.state import RunState
from signoff_tui.actions.availability import Situation
from signoff_tui.controls.claim import ClaimAndFact, latest_attempt
from signoff_tui.controls.story import Caption, ClosingSummary
from signoff_tui.dialogs.picker import PickerDialog
from signoff_tui.feed import Feed, LiveFeed
from signoff_tui.panes.attempts import AttemptsPane
from signoff_tui.panes.checks.pane import ChecksPane
from signoff_tui.panes.plan import PlanPane
from signoff_tui.panes.view import Since, view_of
from signoff_tui.screens.base_run import BaseRunScreen
from signoff_tui.widgets.backdrop import Backdrop
from signoff_tui.widgets.key_hints import Key
from signoff_tui.widgets.lines import Lines

_COMMON = [Key("z", "zoom", "screen.zoom"), Key("c", "conversation", "screen.conversation")]
_SEARCH = Key("/", "search", "screen.search")
_ROWS_FOR_BOTH = 30
"""A shorter screen has no room for a refuted claim beside a request and its diff."""


class RunScreen(BaseRunScreen):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-medium"), (160, "-wide")]  # noqa: RUF012
    AUTO_FOCUS = "#diff"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "pane('#plan')", "Plan pane (tab: next pane)"),
        Binding("2", "pane('#check-list')", "Checks pane"),
        Binding("3", "pane('#diff')", "Diff pane"),
        Binding("4", "pane('#attempts')", "Attempts pane"),
        Binding("z", "zoom", "zoom the pane"),
        Binding("B", "brief", "read a stopped run's brief"),
        Binding("l", "next_log", "next check's output"),
        Binding("right_square_bracket", "jump('hunk', 1)", "next hunk"),
        Binding("left_square_bracket", "jump('hunk', -1)", "previous hunk"),
        Binding("right_curly_bracket", "jump('file', 1)", "next file"),
        Binding("left_curly_bracket", "jump('file', -1)", "previous file"),
        Binding("exclamation_mark", "next_gap", "next gap (untested change)"),
        Binding("f", "files", "choose a file"),
        Binding("s", "side_by_side", "toggle side-by-side diff"),
        Binding("v", "span", "toggle this attempt's own diff"),
        Binding("equals_sign", "compare", "compare two attempts"),
    ]

    def __init__(self, feed: Feed, *, may_open_brief: bool = False) -> None:
        """With `may_open_brief`, a run that was escalated or imported opens on its brief."""
        super().__init__(feed)
        self._may_open_brief = may_open_brief
        self.plan, self.attempts = PlanPane(id="plan", classes="pane"), AttemptsPane(id="attempts", classes="pane")
        self.checks = ChecksPane(id="checks", classes="pane")
        self._refuted, self._caption, self._summary = ClaimAndFact(), Caption(), ClosingSummary()
        self._since: Since = None
        self._chosen: int | None = None
        self._candidate: int | None = None
        self._has_painted = False

    def compose_body(self) -> ComposeResult:
        fitting = [name for least, name in self.HORIZONTAL_BREAKPOINTS or () if self.app.size.width >= least]
        self.add_class(fitting[-1], update=False)  # Textual sets it only after the first paint
        left, right = Backdrop(self.plan, self.attempts, id="side"), Backdrop(self.checks, self.diff, id="main")
        yield Backdrop(left, right, id="panes")
        yield from (self._summary, self._refuted, self._caption)

    def on_mount(self) -> None:
        self.call_after_refresh(self._painted)
        state, request = self.feed.state, self.request
        if self._may_open_brief and request and (request.kind == "escalation" or (state.imported and request.is_final)):
            self.action_brief()

    def _painted(self) -> None:
        self._has_painted = True  # the diff needs git and a lexer, so it is drawn after the first paint
        self.draw()

    def draw_body(self) -> None:
        feed, state, request = self.feed, self.feed.state, self.request
        if isinstance(self._since, int) and self._since >= len(state.work.attempts):  # a replay went backwards
            self._since = None
        self.attempts.update(state, self._since)
        self._chosen, self._candidate = self.attempts.chosen, self.attempts.candidate
        if self._candidate:
            self._draw_candidate(state.seen_as(state.candidates.all[self._candidate - 1]))
            return
        view = view_of(state, self._chosen, self._since)
        self.plan.update(state, self._chosen)
        self.checks.update(view, now=feed.now if feed.status == "running" else None)
        kind = request.kind if request and self._chosen is None and self._since is None else ""
        is_answered = feed.status == "answered"
        if request and kind == "command":
            self.diff.show_text("Command ─ proposed", shlex.join(request.words))
        elif request and kind == "targets" and state.goal.baseline:
            told = state.goal.baseline.failures  # the first few, with their messages
            self.diff.show_text("Failing before any change", "\n".join([*told, *request.words[len(told) :]]))
        elif request and (title := {"grant": "Access", "plan": "Plan"}.get(kind)):
            self.diff.show_text(f"{title} ─ proposed", "\n".join(request.words))
        elif is_answered:
            self.diff.show_text("Answer ─ not checked", state.work.closing_words, style="")
        elif self._has_painted:
            self.diff.update(feed.store, view.change, view.caption, view.annotations, view.gaps)
        has_no_diff = view.change.before == view.change.after and kind in ("", "step", "escalation") and not is_answered
        self.set_class(has_no_diff or bool(view.agent_output and state.stream and not state.turns.session), "-no-diff")
        self._draw_story()
        self._refuted.show(state, self._attempt_in_view)

    def _draw_story(self) -> None:
        was_over = self._summary.display
        self._caption.show(self.feed.state, looks_back=self._chosen is not None)
        self._summary.update(self.feed.state)
        if (is_over := self._summary.display) != was_over:
            self.minimize()
            self.query_one("#panes").display = not is_over
            if self.focused is not self.panel.box:
                self.set_focus(self._summary if is_over else self.diff)

    @property
    def _attempt_in_view(self) -> int | None:
        """The one whose claim is shown if it was refuted."""
        request = self.request
        if self._summary.display:
            return None
        if self._chosen is not None:
            return self._chosen
        if request and request.is_final:  # its bar has the claim and the failure
            return None
        if request and request.kind != "step" and self.app.size.height < _ROWS_FOR_BOTH:
            return None
        return latest_attempt(self.feed.state)

    def _draw_candidate(self, state: RunState) -> None:
        view, candidates = view_of(state, since="start"), self.feed.state.candidates
        if view.judgement and not candidates.verdict_of(state.candidates.current):
            view = view._replace(outdated=True)
        self.plan.update(state, None)
        self.checks.update(view, now=None)
        if (ending := state.candidates.current.ending) and view.change.before == view.change.after:
            self.diff.show_text(f"Candidate {self._candidate} ─ no patch", ending.reason, style="")
        else:
            self.diff.update(self.feed.store, view.change, f"candidate {self._candidate}", view.annotations, view.gaps)
        self.set_class(view.change.before == view.change.after, "-no-diff")
        self._refuted.show(state, latest_attempt(state))

    @property
    def situation(self) -> Situation:
        request = self.request
        if self._candidate:
            return replace(super().situation, candidate=self._candidate, shows_request=False)
        is_present = self._chosen is None and self._since is None
        shows_request = is_present or bool(request and (request.kind == "step" or self.diff.change == request.change))
        return replace(
            super().situation,
            chosen=self._chosen,
            shows_request=shows_request and (self._chosen is None or not request or request.kind == "step"),
            spot=self.diff.spot,
            dropped=len(self.diff.dropped),
        )

    @property
    def pane(self) -> Lines | None:
        return self.checks.output if self.focused is self.checks.list else super().pane

    @property
    def hints(self) -> list[Key]:
        request, own = self.request, []
        if self._summary.display:
            return [Key("esc", "back to the panes", "screen.back"), Key("y", "copy", "screen.copy"), _COMMON[1]]
        if self.focused is self.diff and self.diff.files:
            gaps = self.diff.gaps.gaps if self.diff.gaps else ()
            own += [Key("!", "next gap", "screen.next_gap")] * bool(gaps)
            if request and request.is_final and self.feed.run and not self.feed.state.work.needs_no_change:
                own += [Key("D", "drop needless", "screen.act('D')")] * any(gap.kind == "not_needed" for gap in gaps)
                own += [Key("x", "drop hunk", "screen.act('x')"), Key("m", "comment", "screen.act('m')")]
            own += [Key("[ ]", "hunks", "screen.jump('hunk', 1)"), Key("f", "files", "screen.files")]
            own += [Key("s", "side by side", "screen.side_by_side"), Key("v", "this attempt", "screen.span")]
        elif self.focused in (self.checks.list, self.checks.output):
            own = [Key("enter", "source"), Key("l", "next output", "screen.next_log"), _SEARCH]
        elif self.focused is self.attempts:
            own = [
                Key("↑↓", "choose"),
                Key("=", "compare from here", "screen.compare"),
                Key("v", "alone", "screen.span"),
            ]
        if self.pane and self.pane.search_text:
            own.insert(0, Key("n N", "matches"))
        if request and request.kind == "escalation" and self.feed.run:
            own.insert(0, Key("B", "brief", "screen.brief"))
        return [*own[:3], *_COMMON, *own[3:], Key("E", "evidence", "screen.details")]

    @on(AttemptsPane.Chosen)
    def _choose(self) -> None:
        if (self.attempts.chosen, self.attempts.candidate) != (self._chosen, self._candidate):
            self.draw()

    def look_at_present(self) -> None:
        self._since = None
        self.attempts.action_last()
        if self.maximized not in (None, self.diff):
            self.minimize()

    def go_back(self) -> bool:
        if self.maximized:
            self.minimize()
        elif self._summary.display:
            self._summary.dismiss(self.feed.state)
        elif self._chosen is not None or self._since is not None or self._candidate:
            self.look_at_present()
        elif self.diff.dropped:
            self.diff.keep_all()
        else:
            return False
        return True

    def action_pane(self, selector: str) -> None:
        if self._summary.display:
            self._summary.dismiss(self.feed.state)
            self.draw()
        super().action_pane(selector)

    def action_brief(self) -> None:
        from signoff_tui.screens.brief import BriefScreen  # would add 12 ms to the first paint

        if not self.feed.run or self.feed.status == "running":
            self.notify("The brief is for a run that has stopped. `signoff report` writes it for any run.")
        elif self.request and not self.request.is_final:
            self.notify("Decide the request first, on this screen, which shows it.")
        else:
            self.app.push_screen(BriefScreen(self, self.feed.run))

    def action_next_log(self) -> None:
        self.checks.next_log()

    def action_jump(self, kind: str, step: int) -> None:
        self._to_diff()
        self.diff.jump(kind, step)

    def action_next_gap(self) -> None:
        self._to_diff()
        if not self.diff.next_gap():
            self.notify("No gap has been found in this diff.")

    @work
    async def action_files(self) -> None:
        files = self.diff.files
        names = [f"{file.letter} {file.path}  +{file.added} -{file.removed}" for file in files]
        if not files:
            self.notify("No file has changed.")
        elif (picked := await self.app.push_screen_wait(PickerDialog("Files", names))) and files is self.diff.files:
            self._to_diff()
            self.diff.go_to_file(picked[0])

    def action_side_by_side(self) -> None:
        self.diff.switch_layout()
        self.set_class(self.diff.side_by_side, "-split")

    def action_span(self) -> None:
        has_proposal = self._chosen is None and bool(self.request and not self.request.is_final)
        spans: list[Since] = [None, "start", "previous"] if has_proposal else [None, "previous"]
        self._since = spans[(spans.index(self._since) + 1) % len(spans)] if self._since in spans else None
        self.draw()

    def action_compare(self) -> None:
        if self._chosen is None:
            self.notify("Choose an attempt in pane 4 first.")
        self._since = None if self._since == self._chosen else self._chosen
        self.draw()

    def _to_diff(self) -> None:
        if self.focused is not self.diff:
            self.action_pane("#diff")


def run_screen(run: str) -> RunScreen:
    return RunScreen(LiveFeed(run), may_open_brief=True)
