"""95% intervals and a paired test, for samples as small as a bench's."""

import math
import random
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import TypeVar

T = TypeVar("T")
Interval = tuple[float | None, float | None]
"""None is an end without a bound."""

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 2000
_FEWEST_TO_RESAMPLE = 5  # fewer would give a narrow interval only because they hardly differ


def wilson(count: int, total: int) -> tuple[float, float]:
    centre, weight = count + _Z**2 / 2, total + _Z**2
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    return max(0, (centre - spread) / weight), min(1, (centre + spread) / weight)


def newcombe(both: int, gained: int, lost: int, neither: int) -> tuple[float, float]:
    """For the difference of two rates on the same tasks: Newcombe (1998), method 10."""
    total = both + gained + lost + neither
    new, old = (both + gained) / total, (both + lost) / total
    (new_low, new_high), (old_low, old_high) = wilson(both + gained, total), wilson(both + lost, total)
    margins = (both + gained) * (lost + neither) * (both + lost) * (gained + neither)
    cross: float = both * neither - gained * lost
    cross = max(cross - total / 2, 0) if cross > 0 else cross
    correlation = cross / math.sqrt(margins) if margins else 0

    def reach(one: float, other: float) -> float:
        return math.sqrt(max(0, one**2 - 2 * correlation * one * other + other**2))

    return new - old - reach(new - new_low, old_high - old), new - old + reach(new_high - new, old - old_low)


def mcnemar(gained: int, lost: int) -> float:
    """The exact two-sided p-value, from the tasks on which the arms differ."""
    tail = sum(math.comb(gained + lost, count) for count in range(min(gained, lost) + 1))
    return min(1.0, 2 * tail / (1 << (gained + lost)))


def bootstrap(items: Sequence[T], statistic: Callable[[Sequence[T]], float]) -> Interval:
    """The seed is fixed, so that the same results give the same table."""
    if len(items) < _FEWEST_TO_RESAMPLE:
        return None, None
    chance = random.Random(0)
    values = [statistic(chance.choices(items, k=len(items))) for _ in range(_RESAMPLES)]
    # An undefined value, as of infinity less infinity, could lie at either end.
    lows, highs = (sorted(end if math.isnan(value) else value for value in values) for end in (-math.inf, math.inf))
    return finite(lows[_RESAMPLES // 40]), finite(highs[-1 - _RESAMPLES // 40])


def finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
