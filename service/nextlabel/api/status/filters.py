"""How the pages write numbers, and users' text."""

import math
import re
from collections.abc import Callable, Sequence

from markupsafe import Markup

from nextlabel.learning.quality.evaluation import Interval
from nextlabel.learning.quality.wording import counted
from nextlabel.learning.quality.wording import percent as as_given

_NARROW = 0.05  # an interval narrower than this is worth a decimal
_AFTER_SEPARATOR = re.compile(r"(?<=[_/?&=-])(?=[^\W_])|(?<=[.:])(?=[^\W\d_])")  # not within 3.14
# In a message, a user's text is in quotes. Backticks outside of those mark code.
_MARKED = re.compile(r"""((?<!\w)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]+`)""")
_ESCAPED = re.compile(r"""\\([\\'"])""")


def number(value: float) -> str:
    return f"{value:,.0f}"


def in_words(parts: Sequence[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def chance(share: float) -> str:
    """No estimate is a certainty."""
    return percent(min(0.99, max(0.01, share)))


def estimate(interval: Interval) -> str:
    return f"{interval.estimate:.{_decimals(interval)}%}"


def span(interval: Interval) -> str:
    """Rounded outwards, so that a low end of 89.6% does not seem to meet a goal of 90%."""
    decimals = _decimals(interval)
    low = _rounded(interval.low, decimals, math.floor)
    high = _rounded(interval.high, decimals, math.ceil)
    return f"{low:.{decimals}%} to {high:.{decimals}%}"


def short_span(interval: Interval) -> str:
    return span(interval).replace("% to ", "–")


def at_least(share: float) -> str:
    return as_given(_rounded(share, 1, math.floor))


def _decimals(interval: Interval) -> int:
    return 1 if interval.high - interval.low < _NARROW else 0


def _rounded(share: float, decimals: int, to_whole: Callable[[float], int]) -> float:
    parts: int = 100 * 10**decimals
    return to_whole(round(share * parts, 6)) / parts  # in floats, 0.29 * 100 is under 29


def breakable(text: str) -> Markup:
    """It can wrap after `_`, `/` and the like, and is still copied as it is."""
    return Markup("<wbr>").join(_AFTER_SEPARATOR.split(text))


def name(text: object, most: int = 100) -> Markup:
    """A class, an id or any other name of a user's, in its own direction of writing."""
    whole = str(text)
    shown = whole if len(whole) <= most else whole[:most] + "…"
    return Markup("<bdi>{}</bdi>").format(breakable(shown))


def prose(message: str) -> Markup:
    """A message in the style of the API's, with its code set as code."""
    parts = []
    for position, part in enumerate(_MARKED.split(message)):
        if position % 2 == 0:
            parts.append(breakable(part))
        elif part.startswith("`"):
            parts.append(Markup("<code>{}</code>").format(breakable(part[1:-1])))
        else:
            text = _ESCAPED.sub(r"\1", part[1:-1])
            parts.append(Markup("‘{}’").format(name(text, len(text))))
    return Markup().join(parts)


FILTERS: dict[str, Callable[..., str]] = {
    "number": number,
    "counted": counted,
    "percent": percent,
    "as_given": as_given,
    "chance": chance,
    "estimate": estimate,
    "span": span,
    "short_span": short_span,
    "at_least": at_least,
    "breakable": breakable,
    "name": name,
    "prose": prose,
}
