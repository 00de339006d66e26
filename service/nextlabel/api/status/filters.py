"""How the templates write numbers."""

import math
from collections.abc import Callable
from typing import Any

from nextlabel.learning.goals.base import percent as as_given
from nextlabel.learning.quality.evaluation import Interval

_NARROW = 0.05  # an interval narrower than this is worth a decimal


def number(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def estimate(interval: Interval) -> str:
    return f"{interval.estimate:.{_decimals(interval)}%}"


def span(interval: Interval) -> str:
    """Rounded outwards, so that a low end of 89.6% does not seem to meet a goal of 90%."""
    decimals = _decimals(interval)
    low = _rounded(interval.low, decimals, math.floor)
    high = _rounded(interval.high, decimals, math.ceil)
    return f"{low:.{decimals}%} to {high:.{decimals}%}"


def at_least(share: float) -> str:
    return as_given(_rounded(share, 1, math.floor))


def _decimals(interval: Interval) -> int:
    return 1 if interval.high - interval.low < _NARROW else 0


def _rounded(share: float, decimals: int, to_whole: Callable[[float], int]) -> float:
    parts: int = 100 * 10**decimals
    return to_whole(round(share * parts, 6)) / parts  # in floats, 0.29 * 100 is under 29


FILTERS: dict[str, Callable[[Any], str]] = {
    "number": number,
    "percent": percent,
    "as_given": as_given,
    "estimate": estimate,
    "span": span,
    "at_least": at_least,
}
