"""The three ways in which a value of `meta` can be read: as a number, a date or a text.

Spreadsheets bring every value as text, so the way is told from the spelling, and not from the type.
Each reader gives a key to sort by, or None if the value is not of its kind.
"""

import re
from calendar import monthrange
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from nextlabel.learning.text.words import canonical

NUMBER, DATE, TEXT = "number", "date", "text"

_NUMBER = re.compile(r"[+-]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})([eE][+-]?\d{1,3})?", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.{0,30})?)?", re.ASCII)
_YEAR = re.compile(r"[12]\d{3}", re.ASCII)
_MONTH_LENGTH, _DAY_LENGTH = len("2026-11"), len("2026-11-30")
_TICK = timedelta(microseconds=1)


def number(value: str) -> Decimal | None:
    """A float would take two ids of 19 digits for one."""
    return Decimal(value) if _NUMBER.fullmatch(value) else None


def instant(value: str) -> datetime | None:
    """Where an ISO month, day or time starts. One with no offset is in UTC."""
    if not _DATE.fullmatch(value):
        return None
    if len(value) == _MONTH_LENGTH:
        value += "-01"
    try:
        moment = datetime.fromisoformat(value.removesuffix(" UTC"))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


READERS: dict[str, Callable[[str], Any]] = {NUMBER: number, DATE: instant, TEXT: canonical}


def scale_of(value: str) -> str:
    return next(scale for scale, read in READERS.items() if read(value) is not None)


def spans(scale: str, value: str) -> dict[str, tuple[Any, Any]]:
    """By scale, the first and the last key that a value stands for. 2026 is also a year."""
    found = {scale: _span(scale, value)}
    if scale == NUMBER and _YEAR.fullmatch(value):
        found[DATE] = _span(DATE, f"{value}-01")[0], _span(DATE, f"{value}-12")[1]
    return found


def _span(scale: str, value: str) -> tuple[Any, Any]:
    """A month or a day stands for all of it."""
    first = READERS[scale](value)
    if scale != DATE or len(value) > _DAY_LENGTH:
        return first, first
    days = monthrange(first.year, first.month)[1] if len(value) == _MONTH_LENGTH else 1
    return first, first + (timedelta(days) - _TICK)
