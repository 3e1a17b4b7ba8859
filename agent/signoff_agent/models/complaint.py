"""What a failed request says, whichever library raised it and however the server wrapped it."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from signoff_checks.execution.process import MASK

_ECHOES = ("failed_generation", "input")
"""These quote the conversation, in which any words can occur."""
_IN_WORDS = ("", "message", "msg", "error", "detail", "raw", "cause")
_DELAY = re.compile(r"(?:retry_?delay\W{1,8}|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?[a-z]+ ?)+)")
_SECONDS = {"ms": 0.001, "mil": 0.001, "s": 1, "m": 60, "h": 3600}


class ErrorBody(Exception):
    """An error that came with the status 200."""

    def __init__(self, body: object) -> None:
        self.body = body


@dataclass(frozen=True)
class Complaint:
    status: int
    """0 if the server gave none."""
    gist: str
    """For a person."""
    words: str
    """All of it in lower case, for patterns."""
    exceptions: str
    """The names of the exception and of its causes."""
    is_from_server: bool
    retry_after: float | None

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.words))


def complaint_in(error: BaseException, key: str) -> Complaint:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    answer: Any = next((item for item in chain if hasattr(item, "status_code")), None)
    body = next(filter(None, (getattr(item, "body", None) for item in chain)), None)
    fields = list(_fields(body)) if body else [("message", str(error)), ("cause", str(chain[-1]))]
    words = " ".join(" ".join(f"{name}: {value}" for name, value in fields).lower().split())
    told = dict.fromkeys(value for name, value in fields if name in _IN_WORDS)
    gist = " ".join(" ".join(told).split()) or words
    codes = (int(value) for name, value in fields if name == "code" and re.fullmatch(r"[45]\d\d", value))
    return Complaint(
        answer.status_code if answer and answer.status_code != 200 else next(codes, 0),
        (gist.replace(key, MASK) if key else gist)[:300],
        re.sub(r"(?<=\d),(?=\d{3}\b)", "", words),
        " ".join(type(item).__name__ for item in chain),
        bool(answer or body),
        _retry_after(answer.response.headers if answer else {}, words),
    )


def _fields(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from () if key in _ECHOES else _fields(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, name)
    elif value is not None:
        yield name, str(value)


def _retry_after(headers: Mapping[str, str], words: str) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        given = headers["retry-after"]
        return max(0.0, float(given) if given[:1].isdigit() else parsedate_to_datetime(given).timestamp() - time.time())
    spans = (re.findall(r"(\d+(?:\.\d+)?) ?(ms|mil|s|m|h)", span) for span in _DELAY.findall(words))
    return max((sum(float(n) * _SECONDS[unit] for n, unit in parts) for parts in spans if parts), default=None)
