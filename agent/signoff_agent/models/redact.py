"""Keeps keys and personal data from the model, behind placeholders that are put back in what it writes."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from signoff_agent.journal.messages import Message, Reply
from signoff_agent.models.conversion import Conversion
from signoff_agent.models.protocol import Model, Prompt
from signoff_checks.policy.secrets import FORMATS

PLACEHOLDER = re.compile(r"\b(SECRET|EMAIL|CARD|PHONE)_[0-9a-f]{8}_REDACTED\b")
_LOG_ID = re.compile(r"(?<=\blog:)\w|\d{8}-\d{6}-[0-9a-f]{8}\b")
"""The model has to be able to repeat one, and some pass for a card number."""
_SECRETS = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----[\s\S]*?(-----END [A-Z ]*-----|(?=\n</untrusted>)|\Z)"
    r"|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}|" + "|".join(FORMATS.values())
)
_NAMED_SECRETS = (
    re.compile(r"://[^\s/:@]+:(?P<value>[^\s/@{$%]{4,})@"),
    re.compile(r"\bBearer (?P<value>(?=[\w.~+/-]*\d)[\w.~+/-]{16,})"),
    re.compile(
        r"""(?i)(secret|token|passw(or)?d|api_?key|access_key)\w{0,20}\\?['"]?\s*[:=]\s*\\?['"]?"""
        r"""(?P<value>(?=[\w+/-]*\d)(?=[\w+/-]*[a-z])[\w+/-]{16,}=*)(?![\w(.\[])"""
    ),
)
_PERSONAL = {
    "EMAIL": re.compile(r"(?<![\w.%+\\-])\w[\w.%+-]{0,63}@(?!\dx\.)[A-Za-z0-9][\w-]*(\.[\w-]+)*\.[A-Za-z]{2,}\b(?!\()"),
    "CARD": re.compile(r"(?<![\w.-])[2-6]\d{3}([ -]?\d){9,15}(?![\w]|\.\d)"),
    "PHONE": re.compile(
        r"(?<![\w.)\]])\+[1-9]\d{0,2}[ .-]?(\(\d{1,4}\)[ .-]?)?\d([ -]?\d){6,11}(?![\w]|\.\d)"
        r"|(?<![\w.-])(\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{3}[.-]\d{4}(?![\w-]|\.\d)"
    ),
}


@dataclass
class Redactor:
    """A placeholder depends only on the run and the value, so requests stay append-only across workers."""

    salt: str
    personal: bool = True
    _values: dict[str, str] = field(default_factory=dict)

    def hide(self, text: str) -> str:
        text = _SECRETS.sub(lambda found: self._placeholder("SECRET", found[0]), text)
        for pattern in _NAMED_SECRETS:
            text = pattern.sub(self._hide_value, text)
        for kind, pattern in _PERSONAL.items() if self.personal else ():
            text = pattern.sub(partial(self._hide_personal, kind), text)
        return text

    def _hide_value(self, found: re.Match[str]) -> str:
        value = found["value"]
        return found[0] if PLACEHOLDER.search(value) else found[0].replace(value, self._placeholder("SECRET", value))

    def _hide_personal(self, kind: str, found: re.Match[str]) -> str:
        value = found[0]
        is_own = PLACEHOLDER.search(value) or (kind != "EMAIL" and _LOG_ID.match(found.string, found.start()))
        harmless = is_own or (kind == "CARD" and not _passes_luhn(value))
        return value if harmless else self._placeholder(kind, value)

    def _placeholder(self, kind: str, value: str) -> str:
        name = f"{kind}_{hashlib.sha256(ascii((self.salt, value)).encode()).hexdigest()[:8]}_REDACTED"
        self._values[name] = value
        return name

    @cached_property
    def hide_messages(self) -> Conversion[Message]:
        return Conversion(self._hide_message)

    def _hide_message(self, message: Message) -> Message:
        calls = tuple(replace(call, arguments=_in_strings(call.arguments, self.hide)) for call in message.calls)
        return replace(message, text=self.hide(message.text), calls=calls)

    def restore(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self._values.get(found[0], found[0]), text)

    def restore_message(self, message: Message) -> Message:
        calls = tuple(replace(call, arguments=_in_strings(call.arguments, self.restore)) for call in message.calls)
        return replace(message, text=self.restore(message.text), calls=calls)


def _in_strings(arguments: str, change: Callable[[str], str]) -> str:
    """Change each string of some JSON, and leave the rest of its text as it is."""

    def changed(found: re.Match[str]) -> str:
        try:
            value = json.loads(found[0], strict=False)
        except ValueError:
            return found[0]
        return found[0] if (result := change(value)) == value else json.dumps(result)

    return re.sub(r'"(?:[^"\\]++|\\.)*"', changed, arguments, flags=re.DOTALL)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


@dataclass(frozen=True)
class Redacting:
    inner: Model
    redactor: Redactor

    def reply(self, prompt: Prompt, hear: Callable[[str], None]) -> Reply:
        hidden = self.redactor.hide_messages(prompt.messages)
        reply = self.inner.reply(replace(prompt, messages=hidden), hear)
        return replace(reply, message=self.redactor.restore_message(reply.message))
