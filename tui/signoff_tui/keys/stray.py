"""Tells a key from the first letter of a sentence, so that typing outside the box never decides anything."""

from dataclasses import dataclass

FIRM = 0.8
"""Seconds of silence that a key needs on both sides, if it acts with no further question."""
LIGHT = 0.35
"""After a key that only opens something."""
_MOVES = "jknN"


@dataclass
class Burst:
    """The characters that were typed in one go."""

    text: str = ""
    last: float = -FIRM

    def recent(self, now: float) -> str:
        return self.text if now - self.last < FIRM else ""

    def add(self, character: str, now: float) -> None:
        self.text, self.last = self.recent(now) + character, now

    def clear(self) -> None:
        self.text = ""

    def follows_a_letter(self, now: float) -> bool:
        return any(character.isalpha() for character in self.words(now))

    def words(self, now: float) -> str:
        """What to keep for the draft: a run of moves, such as `jjj`, was no part of the sentence."""
        text = self.recent(now)
        rest = text.lstrip(_MOVES)
        return rest if len(text) - len(rest) > 1 else text
