"""What a person needs in order to decide a request, as labelled facts. The details screen shows them uncut."""

import shlex
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from signoff_agent.approval.strict import strict_objection
from signoff_agent.handoff.candidates import disagreements, rows
from signoff_agent.journal.request import Request
from signoff_agent.journal.state import RunState
from signoff_checks.findings import Judgement
from signoff_checks.words import counted
from signoff_tui.record.gaps import gap_details, gap_headline
from signoff_tui.text import minutes_and_seconds, money
from signoff_tui.widgets.line import Line, labelled_lines

_RULES = {
    "write": "changes to protected files, and deletions, need your approval",
    "command": "a command needs your approval, unless you have allowed its prefix or all commands",
    "grant": "checks get only the access that you have confirmed for this repository",
    "every edit": "ask-writes is on, so every edit needs your approval",
    "revert": "a revert always needs your approval, and is verified like any patch",
    "plan": "with --approve-plan, work starts only once you approve the plan",
    "targets": "a target must pass; any other failure counts as pre-existing",
}
_LIMITING = (
    *("manifest", "environment", "unchecked", "skipped", "unread", "stale-build", "ignored-file", "dirty-snapshot"),
    *("flaky", "not-a-reproduction"),
)
"""The gate's notes that say what its verdict does not cover."""
CHANGES, CLAIM, WARNING = "changes", "claim", "warning"


class Fact(NamedTuple):
    label: str
    items: tuple[str, ...]
    style: str = ""
    brief: str = ""
    """The fact in a few words, for a small screen."""

    @property
    def is_nil(self) -> bool:
        return self.brief.startswith("0 ") or self.style == "$text-muted"


def facts(state: RunState, request: Request) -> Iterator[Fact]:
    if request.is_final:
        if request.kind == "escalation" or not state.work.is_verified or state.work.needs_no_change:
            yield Fact("why", (request.reason,), "" if state.work.is_verified else "$warning")
        elif state.started.approves and not state.is_verified_as_asked:
            yield Fact(
                "why", (f"The {state.settings.model.noun} chose the kind, so --accept does not apply",), "$warning"
            )
        elif objection := strict_objection(state):
            yield Fact("why", (objection,), "$warning")
        yield from evidence(state)
    elif state.asks_to_keep_a_change:
        yield Fact("why", (request.reason,))
        yield Fact("then", ("the gate judges again. Your files change only if you take it out and sign off",))
    elif request.kind in _RULES:
        by_mode = request.kind == "write" and state.settings.asks_writes
        yield Fact("will", (_effect(request),))
        yield Fact("why", (request.reason,))
        kind = "revert" if request.kind == "write" and not request.call else "every edit" if by_mode else request.kind
        yield Fact("rule", (_RULES[kind],))


def _effect(request: Request) -> str:
    match request.kind:
        case "write":
            what = "this file" if len(request.paths) == 1 else counted(len(request.paths), "file")
            return f"change {what} in the private workspace, not in your checkout"
        case "command":
            return f"run {shlex.join(request.words)}"
        case "targets":
            return "start the work, with the targets that you choose"
        case "grant":
            return f"let this repository's checks have {', '.join(request.words)}"
    return "let the model start on the plan that is shown"


def verdict_warnings(state: RunState) -> tuple[str, ...]:
    """What limits the verdict. The reviewer's findings do not, and are listed apart."""
    findings = state.work.judgement.findings if state.work.judgement else ()
    noted = [str(finding) for finding in findings if finding.severity == "note" and finding.code in _LIMITING]
    return tuple(dict.fromkeys((*noted, *(text for text in state.warnings if not text.startswith("review: ")))))


def beside_the_verdict(state: RunState) -> Iterator[Fact]:
    if warnings := verdict_warnings(state):
        yield Fact(WARNING, warnings, "$warning")
    if claims := state.work.claims:
        yield Fact(CLAIM, ("\nEarlier: ".join(f"“{words}”" for words in reversed(claims)),), "italic $accent")


def evidence(state: RunState) -> Iterator[Fact]:
    judgement, review = state.work.judgement, state.work.review
    findings = judgement.findings if judgement else ()
    yield from beside_the_verdict(state)
    if state.work.on_disk not in ("", state.work.tree) and not state.finished:
        yield Fact(
            "files", ("the patch now differs from your working tree, which signing off will change",), "$warning"
        )
    yield from _gaps(state)
    if found := tuple(disagreements(state.candidates)):
        yield Fact("differ", found, "$warning")
    if judgement and judgement.no_change:
        yield _listed("passes as is", judgement.no_change, "$success", "passes with no change")
    elif judgement and judgement.shown:
        yield from (Fact("proof" * (not n), (words,), "$success") for n, words in enumerate(judgement.shown))
    elif judgement and judgement.kind != "fix" and judgement.missing[1:]:
        yield Fact("missing", judgement.missing, "$warning")
    elif judgement:
        yield _listed("now passing", judgement.proof, "$success", _now_passing(judgement))
    if judgement and judgement.advice:
        yield Fact("to prove", (judgement.advice,))
    if api := tuple(str(finding) for finding in findings if finding.code == "api"):
        yield Fact("API", api, "$warning")
    if judgement and judgement.blocking:
        brief = counted(len(judgement.blocking), "blocking problem")
        yield _listed("blocking", map(str, judgement.blocking), "$error", brief)
    if judgement:
        old = [finding.test or str(finding) for finding in findings if finding.code == "pre-existing"]
        yield _listed("pre-existing", old, "$warning", counted(len(old), "pre-existing failure"))
        scope = [str(finding) for finding in findings if finding.layer == "scope"]
        notes = (review.scope,) if review else tuple(scope) or ("nothing to report",)
        yield Fact(CHANGES, notes, brief=f"{counted(len(scope), 'note')} on the diff")
    if review and review.model:
        remarks = tuple(map(str, review.findings))
        brief = counted(len(remarks), "review finding")
        yield Fact("review", remarks or (f"{review.model} found nothing",), "$warning" * bool(remarks), brief)
    elif judgement:
        yield Fact("review", ("no model reviewed it",), "$text-muted", "unreviewed")
    if approved := dict.fromkeys(waiver.path for waiver in state.requests.waivers):
        yield _listed("approved", approved, "$warning", f"{counted(len(approved), 'protected change')} approved")
    if waived := [f"{waiver.target} ({waiver.why})" for waiver in state.goal.waived_targets]:
        yield _listed("waived", waived, "$warning", f"{counted(len(waived), 'target')} waived")
    if state.is_unassigned:
        return
    cost = money(state.spending.usage.cost_usd)
    spent = (counted(state.spending.model_calls, "model call"), counted(state.attempts_used, "attempt"))
    yield Fact(
        "cost",
        (", ".join([cost.removeprefix("cost "), *spent, minutes_and_seconds(state.spending.seconds)]),),
        "",
        cost,
    )


def _gaps(state: RunState) -> Iterator[Fact]:
    report = state.work.gaps
    if headline := gap_headline(report, is_searching=state.owes_gap_search):
        style = "" if not report else "$warning" if report.gaps else "$success" * report.is_complete
        yield Fact("gaps", (headline,), style)


def _now_passing(judgement: Judgement) -> str:
    count = len(judgement.proof)
    noun = "check" if any(check.name in judgement.proof for check in judgement.checks) else "test"
    return f"{counted(count, noun)} now {'passes' if count == 1 else 'pass'}" if count else "no failing test was fixed"


def _listed(label: str, items: Iterable[str], style: str, brief: str) -> Fact:
    found = tuple(items)
    return Fact(label, found or ("none",), style if found else "$text-muted", brief)


def detail_lines(state: RunState) -> Iterator[Line]:
    for fact in _details(state):
        yield from labelled_lines(fact.label, fact.items, fact.style, indent=14)
        yield from [Line("")] * bool(fact.items)


def _details(state: RunState) -> Iterator[Fact]:
    request = state.requests.pending
    yield Fact("task", (state.started.task,))
    yield from facts(state, request) if request else ()
    if state.stop and not request:
        yield Fact("why", (state.reason,))
    if not (request and request.is_final):
        yield from evidence(state)
    if state.work.gaps:
        yield Fact("gap details", gap_details(state.work.gaps))
    yield Fact("candidates", (*rows(state.candidates), *state.candidates.comparison.notes))
    if review := state.work.review:
        yield from (Fact("effect", (review.behaviour,)), Fact("evidence", (review.evidence,)))
    if history := state.goal.history:
        yield Fact("history", (history.finding, *map(str, history.commits)))
    yield Fact("from memory", tuple(f"{lesson.id}: {lesson.task}\n  {lesson.fix}" for lesson in state.goal.recalled))
    yield Fact("refused", tuple(f"{refusal.what}: {refusal.why}" for refusal in state.requests.refusals))
    yield Fact("decisions", tuple(_decisions(state)))


def _decisions(state: RunState) -> Iterator[str]:
    for decision in state.requests.decisions.values():
        if (kind := state.requests.asked[decision.request].kind) != "step":
            when = f" at {datetime.fromtimestamp(decision.at):%Y-%m-%d %H:%M}" * bool(decision.at)
            who = decision.who + f" ({decision.role})" * bool(decision.role)
            why = f": {decision.why}" * bool(decision.why)
            yield f"{decision.request} ({kind}) {decision.in_words} by {who}{when}{why}"
