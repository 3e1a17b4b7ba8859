"""A demo's closing summary: what was claimed, what the gate found, what the person decided, and what to try next."""

from collections.abc import Iterator
from typing import NamedTuple

from signoff_agent.demo.stories import STORIES, story_of
from signoff_agent.journal.request import Decision, Request
from signoff_agent.journal.state import RunState
from signoff_checks.findings import Verdict
from signoff_checks.words import counted
from signoff_tui.text import one_line

LABEL_WIDTH = 10


class Row(NamedTuple):
    label: str
    text: str
    verdict: Verdict | None = None


def closing_text(state: RunState) -> str:
    """To follow a run's last lines."""
    rows = [f"  {row.label:<{LABEL_WIDTH}}{row.text}" for row in closing_rows(state)]
    return "\n".join(["", "", f"{closing_title(state)}:", *rows]) if rows else ""


def closing_title(state: RunState) -> str:
    return "What happened" if state.finished else "What has happened so far"


def closing_rows(state: RunState) -> list[Row]:
    """Empty unless the run is one of the stories. All but the suggestions are read from the journal."""
    if not ((story := story_of(state.started)) and (attempts := list(_attempts(state)))):
        return []
    stories = list(STORIES.values())
    after = stories[(stories.index(story) + 1) % len(stories)]
    commands = {
        f"signoff demo {after.name}": after.title.lower(),
        f"signoff replay {state.id}": "this run again",
        "signoff": "in your repository: a task of your own",
    }
    width = max(map(len, commands))
    return [
        *attempts,
        *_labelled("Decided", list(_decisions(state)) or ["Nothing yet."]),
        *_labelled("Try next", [f"{command:<{width}}  # {why}" for command, why in commands.items()]),
    ]


def _labelled(label: str, texts: list[str]) -> Iterator[Row]:
    return (Row(label * (not number), text) for number, text in enumerate(texts))


def _attempts(state: RunState) -> Iterator[Row]:
    for attempt in state.work.attempts:
        if not attempt.judged:
            continue
        judgement, words = attempt.judged.judgement, one_line(attempt.claim, 200)
        yield Row("Claimed", f"“{words}”") if attempt.by_model else Row("Changed", words)
        found = one_line(judgement.headline, 300)
        for test in (*judgement.proof, *judgement.no_change, *(finding.test for finding in judgement.blocking)):
            found = found.replace(f"{test.partition('::')[0]}::", "")
        gaps = f"; {counted(len(attempt.gaps.gaps), 'gap')}" if attempt.gaps and attempt.gaps.gaps else ""
        yield Row("Found", f"{judgement.verdict}: {found}{gaps}", judgement.verdict)


def _decisions(state: RunState) -> Iterator[str]:
    for decision in state.requests.decisions.values():
        if (request := state.requests.asked[decision.request]).kind != "step":
            why = f": “{decision.why}”" * bool(decision.why)
            yield one_line(f"{decision.who} {_what(request, decision)}{why}", 200)
    if state.delivery.undone:
        yield "The patch was taken out again."


def _what(request: Request, decision: Decision) -> str:
    if not request.is_final:
        subject = f"the write to {', '.join(request.paths)}" if request.kind == "write" else f"the {request.kind}"
        return f"{'approved' if decision.answer == 'always' else decision.in_words} {subject}"
    if decision.answer == "approve":
        return "accepted the result" + " unverified" * decision.unverified
    return "sent the work back" if decision.answer == "retry" else f"{decision.in_words} the patch"
