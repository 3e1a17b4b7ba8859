"""Why a check is run. Journals store these strings as `purpose`."""

from dataclasses import dataclass, replace
from typing import Literal

RunReason = Literal[
    "baseline", "baseline targets", "baseline rerun", "gate", "targets", "preview", "command",
    "rerun", "reproduction", "new tests on the base", "bisect", "gaps", "comparison", "proof",
    "with the base's tests and configuration", "without the patch's suppressions and settings",
]  # fmt: skip
UNDER_BASE: RunReason = "with the base's tests and configuration"
UNSUPPRESSED: RunReason = "without the patch's suppressions and settings"
CACHED = ", cached"
_WORDS: dict[str, str] = {
    "baseline": "before the patch",
    "baseline targets": "targets only, before the patch",
    "baseline rerun": "again, before the patch",
    "gate": "with the patch",
    "targets": "targets only",
    "preview": "trial run",
    "rerun": "again",
    "new tests on the base": "new tests, on the old code",
    "with the base's tests and configuration": "with the old tests and settings",
    "gaps": "looking for gaps",
}


@dataclass(frozen=True)
class Traits:
    is_baseline: bool = False
    is_main: bool = False
    """This run's result is shown as the check's. Other runs only confirm it."""
    is_whole: bool = False
    is_targets_only: bool = False
    is_cached: bool = False


_TRAITS: dict[RunReason, Traits] = {
    "baseline": Traits(is_baseline=True, is_main=True, is_whole=True),
    "baseline targets": Traits(is_baseline=True, is_targets_only=True),
    "baseline rerun": Traits(is_baseline=True),
    "gate": Traits(is_main=True, is_whole=True),
    "targets": Traits(is_main=True, is_targets_only=True),
    "preview": Traits(is_main=True),
    "command": Traits(is_main=True),
}


def reason_in_words(purpose: str) -> str:
    plain = purpose.removesuffix(CACHED)
    return _WORDS.get(plain, plain) + purpose.removeprefix(plain)


def traits_of(words: str) -> Traits:
    """`words` is a run reason, perhaps with `CACHED` after it, as observers get it and journals store it."""
    plain = words.removesuffix(CACHED)
    traits = next((traits for reason, traits in _TRAITS.items() if reason == plain), Traits())
    return traits if plain == words else replace(traits, is_cached=True)
