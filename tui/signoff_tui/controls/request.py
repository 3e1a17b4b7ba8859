"""The request bar: what a person is needed for and which keys answer, or how the run ended."""

from collections.abc import Iterator, Mapping, Sequence

from textual.content import Content

from signoff_agent.journal.request import STEPS, Request
from signoff_agent.journal.state import DELIVERED, SOLVED, RunState
from signoff_agent.status_words import status_in_words
from signoff_agent.storage.folder import ELSEWHERE
from signoff_checks.words import counted
from signoff_tui.controls.evidence import CHANGES, CLAIM, WARNING, Fact, beside_the_verdict, facts, verdict_warnings
from signoff_tui.text import one_line, without_file
from signoff_tui.widgets.key_hints import Key, KeyLabel, key_rows
from signoff_tui.widgets.layout import is_roomy
from signoff_tui.widgets.line import breaks

_SUBJECTS = {
    "command": "run a command",
    "grant": "give checks access",
    "plan": "the plan",
    "targets": "are these failures part of the task?",
}
_LABEL = 14
_NEXT, _OTHER_KEYS, _ALL_KEYS = "Next  ", 4, Key("?", "more", "screen.help")
_CUT = Content("…")
_READ_ON = Content.styled("… E shows all", "not italic $text-muted")


class RequestBar(KeyLabel):
    """It never takes the focus, so a request cannot swallow what someone is typing."""

    keys_only = False
    """Set by the brief, which shows the reason and the evidence in its own panes."""
    advice = ""
    """Set by the brief: why the first key is the one to press."""
    _shown: object = None

    def show(self, state: RunState, status: str, keys: Sequence[Key]) -> None:
        request, width, height = state.requests.pending, self.app.size.width - 4, self.app.size.height
        self.display = status != "running"
        if not self.display or self._shown == (shown := (state.seq, status, keys, self.advice, width, height)):
            return
        self._shown = shown
        if status in ELSEWHERE:
            self.border_title = status_in_words(status).capitalize()
            self.update("Another machine has this run. It shows here again when it ends or needs you.")
            return
        self.border_title = Content(one_line(_title(state, status), 200))
        is_final = bool(request and request.kind == "accept")
        self.set_class(status in SOLVED or (is_final and state.work.is_verified_here), "good")
        self.set_class(status in ("error", "interrupted", "rejected", "declined"), "bad")
        self.set_class(status == "cancelled" or bool(request and request.kind == "step"), "calm")
        rows = [] if self.keys_only else list(_body(state, status, width, height, roomy=is_roomy(self.app)))
        rows += _advised(keys, self.advice, width) if self.advice and keys else key_rows(keys, width)
        self.update(Content("\n").join(rows))


def _advised(keys: Sequence[Key], why: str, width: int) -> list[Content]:
    """One step with its reason, and one row of others. The help has the rest."""
    first, *others = keys[: 1 + _OTHER_KEYS]
    while len(rest := key_rows([*others, _ALL_KEYS], width - len(_NEXT))) > 1:
        others.pop()
    step = Content.assemble((_NEXT, "bold"), key_rows([first], width)[0].stylize_before("bold"), f" ─ {why}")
    return [step.truncate(width, ellipsis=True), Content.styled(f"{'or':<{len(_NEXT)}}", "$text-muted") + rest[0]]


def _title(state: RunState, status: str) -> str:
    request, words = state.requests.pending, status_in_words(status, undone=state.delivery.undone).capitalize()
    if request and request.kind == "step":
        return f"Paused before: {request.words[0]}" if state.settings.stepping else "Paused"
    return ": ".join(filter(None, [words, _subject(state, request) if request else ""]))


def _subject(state: RunState, request: Request) -> str:
    match request.kind:
        case "escalation" if state.steering.last_word:
            news = "has answered" if state.steering.last_word.is_answer else "has a question"
            return f"the {state.settings.model.noun} {news}"
        case "escalation" if state.is_unassigned and state.work.judgement and state.work.judgement.blocking:
            return f"the patch does not pass ─ {state.work.judgement.verdict}"
        case "write":
            what = request.paths[0] if len(request.paths) == 1 else counted(len(request.paths), "file")
            if state.asks_to_keep_a_change:
                return f"keep the change to {what}?"
            return f"write {what}" if request.call else "try a revert"
        case "accept":
            verdict = state.work.judgement.standing if state.work.judgement else "not judged"
            what = f"candidate {state.candidates.current.number}" if state.candidates.several else "the result"
            if state.work.is_verified and not state.work.is_verified_here:
                return f"accept {what} ─ verified elsewhere, not verified here"
            verified = verdict if verdict == "verified" else verdict.capitalize()
            standing = verified if state.work.is_verified else f"NOT verified ({verdict})"
            warnings = len(verdict_warnings(state))
            doubts = f", with {counted(warnings, 'warning')}" * bool(warnings)
            return f"{'sign off' if state.work.on_disk else f'accept {what}'} ─ {standing}{doubts}"
    return _SUBJECTS.get(request.kind, "")


def _body(state: RunState, status: str, width: int, height: int, *, roomy: bool) -> Iterator[Content]:
    most = {WARNING: height // 8, CLAIM: 1 if state.steering.has_answered else height // 4}  # an answer needs the room
    if not (request := state.requests.pending):
        reason = state.reason or "The run's process ended early. Nothing is lost."
        yield from _wrapped(Content(one_line(reason)), width, 6 if roomy else 3)
        yield from _in_words(list(beside_the_verdict(state)) * (status in DELIVERED), width, most, roomy)
    elif request.kind == "step":
        yield from _wrapped(Content.styled(one_line(request.reason), "bold"), width, 2)
        yield from [_loop(request)] * state.settings.stepping
    elif state.steering.last_word:
        words = Content.styled(f"“{one_line(state.steering.last_word.question, 4000)}”", "italic $accent")
        if not state.steering.last_word.is_answer:  # an answer is shown above the bar
            yield from _wrapped(words, width, 6 if roomy else 3)
    elif request.is_final:
        found = list(facts(state, request))
        yield from _in_words([fact for fact in found if not fact.brief], width, most, roomy)
        yield from _in_columns([fact for fact in found if fact.brief], width, roomy)
    else:
        for fact in facts(state, request):
            yield from _labelled(fact, width, 6, 2 + roomy if fact.label == "why" else 1)


def _in_words(found: Sequence[Fact], width: int, most: Mapping[str, int], roomy: bool) -> Iterator[Content]:
    """`most` has the rows of the facts that may take more than the others."""
    indent = _LABEL if roomy else max([6, *(len(fact.label) + 1 for fact in found)])
    for fact in found:
        yield from _labelled(fact, width, indent, max(1, most.get(fact.label, 4 if roomy else 2)), _READ_ON)


def _in_columns(listed: Sequence[Fact], width: int, roomy: bool) -> Iterator[Content]:
    if not roomy:
        yield from _wrapped(_briefly([*listed[:1], *(fact for fact in listed[1:] if not fact.is_nil)]), width, 2)
        return
    half, left = (len(listed) + 1) // 2, width * 11 // 20
    for row in range(half):
        (first,) = _labelled(listed[row], left - 2, _LABEL, 1)
        rest = [cell for fact in listed[half + row :][:1] for cell in _labelled(fact, width - left, 10, 1)]
        yield Content.assemble(first.pad_right(left - first.cell_length), *rest)


def _briefly(found: Sequence[Fact]) -> Content:
    return Content.styled(" · ", "$text-muted").join(Content.styled(fact.brief, fact.style) for fact in found)


def _labelled(fact: Fact, width: int, indent: int, most: int, if_cut: Content = _CUT) -> Iterator[Content]:
    count = f"{len(fact.items)}: " * (len(fact.items) > 1 and fact.label != CHANGES)
    items = (without_file(item) if fact.brief else item for item in fact.items[:20])
    text = Content.styled(count + one_line("; ".join(items), 8000), fact.style)
    for number, row in enumerate(_wrapped(text, width - indent, most, if_cut)):
        yield Content.styled(f"{fact.label * (not number):<{indent}}", "$text-muted") + row


def _wrapped(text: Content, width: int, most: int, if_cut: Content = _CUT) -> list[Content]:
    rows = breaks(text.plain, width)
    last = text[rows[:most][-1][0] :]
    if len(rows) > most:
        last = last.truncate(max(3, width - if_cut.cell_length)) + if_cut
    return [*(text[start:end] for start, end in rows[:most][:-1]), last]


def _loop(request: Request) -> Content:
    node = request.words[0]
    names = (
        Content.styled(f"[{n}]", "bold $primary") if n == node else Content.styled(n, "$text-muted")
        for n in (*STEPS, "accept")
    )
    return Content.styled(" › ", "$secondary").join(names)
