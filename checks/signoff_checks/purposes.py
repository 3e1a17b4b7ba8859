"""Why a check is run: the words that a person reads, and what they mean to a program."""

from dataclasses import dataclass, replace
from typing import Literal

Purpose = Literal[
    "baseline", "baseline targets", "baseline rerun", "gate", "targets", "preview", "command",
    "rerun", "reproduction", "new tests on the base", "bisect",
    "with the base's tests and configuration", "without the patch's suppressions and settings",
]  # fmt: skip
UNDER_BASE: Purpose = "with the base's tests and configuration"
UNSUPPRESSED: Purpose = "without the patch's suppressions and settings"
CACHED = ", cached"


@dataclass(frozen=True)
class Traits:
    is_baseline: bool = False
    is_main: bool = False
    """It speaks for the check. Other runs only back that up."""
    is_whole: bool = False
    is_targets_only: bool = False
    is_cached: bool = False


_TRAITS: dict[Purpose, Traits] = {
    "baseline": Traits(is_baseline=True, is_main=True, is_whole=True),
    "baseline targets": Traits(is_baseline=True, is_targets_only=True),
    "baseline rerun": Traits(is_baseline=True),
    "gate": Traits(is_main=True, is_whole=True),
    "targets": Traits(is_main=True, is_targets_only=True),
    "preview": Traits(is_main=True),
    "command": Traits(is_main=True),
}


def traits_of(words: str) -> Traits:
    """`words` is a purpose as an observer hears it, or as a stored run holds it."""
    plain = words.removesuffix(CACHED)
    traits = next((traits for purpose, traits in _TRAITS.items() if purpose == plain), Traits())
    return traits if plain == words else replace(traits, is_cached=True)
