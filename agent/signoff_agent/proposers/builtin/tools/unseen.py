"""Keeps the model from overwriting what it was not shown.

The conversation is the record of that. A line that was cut, skipped, masked or compacted away is not in it.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from signoff_agent.journal.messages import Call, Message
from signoff_agent.proposers.builtin.tools.read import LINE_CUT, LINE_NUMBER
from signoff_agent.proposers.builtin.tools.workspace import Refused
from signoff_checks.execution.process import MASK

_CUT = re.compile(rf"{re.escape(LINE_CUT)}|\[\.\.\. \d+ characters cut \.\.\.\]")


def refuse_stand_ins(before: str, after: str) -> None:
    """Signoff's own marks for hidden text must not take that text's place."""
    if after.count(MASK) > before.count(MASK):
        raise Refused(f"{MASK} stands for a secret that you were not shown. Use edit_file, and leave its line alone.")
    for mark in Counter(_CUT.findall(after)) - Counter(_CUT.findall(before)):
        raise Refused(f"{mark} stands for text that you were not shown. Use edit_file, and quote only what you saw.")


def refuse_unseen_loss(path: str, before: str, after: str, messages: Sequence[Message]) -> None:
    """Every line that a whole-file write drops or changes has to be one that the model has seen whole."""
    seen = Counter(row for text in _shown(path, messages) for row in _rows(text))
    lost = Counter(_rows(before)) - Counter(_rows(after)) - seen
    numbers = [n for n, row in enumerate(before.splitlines(), 1) if row.strip() in lost]
    if numbers:
        where = f"line {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} lines, from line {numbers[0]}"
        raise Refused(
            f"not written: that would overwrite part of {path} that you have not been shown whole ({where}). "
            "Use edit_file, which changes only what you quote."
        )


def _rows(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.splitlines()))


def _shown(path: str, messages: Sequence[Message]) -> list[str]:
    """What the model had read when it wrote its last reply, with its own writes and edits of `path` made in it."""
    last_reply = max(n for n, message in enumerate(messages) if message.role == "assistant")
    answered = {message.answers for message in messages}
    texts = [message.text for message in messages[:last_reply] if message.role != "assistant"]
    texts += [LINE_NUMBER.sub("", text) for text in texts if re.search(r'">\n\d+\t', text)]
    for arguments in (
        each for message in messages for call in message.calls if call.id in answered for each in _arguments(call)
    ):
        match arguments:
            case {"path": str(given), "content": str(content)} if given.endswith(path):
                texts.append(content)
            case {"path": str(given), "old": str(old), "new": str(new)} if given.endswith(path) and old:
                texts = [*(text.replace(old, new) for text in texts), old, new]
    return texts


def _arguments(call: Call) -> list[object]:
    """Its own, or those of each of its edits."""
    try:
        given = json.loads(call.arguments, strict=False)
    except (ValueError, RecursionError):
        return []
    match given:
        case {"edits": list(edits)}:
            return edits
    return [given]
