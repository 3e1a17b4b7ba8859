"""Every request repeats the conversation so far, so each message is converted only when it is new."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from signoff_agent.journal.messages import Message

T = TypeVar("T")


class Conversion(Generic[T]):
    def __init__(self, convert: Callable[[Message], T]) -> None:
        self._convert = convert
        self._last: dict[int, tuple[Message, T]] = {}
        """By identity, as a message cannot be hashed. Holding the message keeps its id from being used again."""

    def __call__(self, messages: Sequence[Message]) -> list[T]:
        pairs = [self._last.get(id(message)) or (message, self._convert(message)) for message in messages]
        self._last = {id(pair[0]): pair for pair in pairs}
        return [converted for _, converted in pairs]
