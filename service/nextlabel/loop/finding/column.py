"""One field of many documents' `meta`, sorted on each scale so that a condition is a range."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Self

import numpy as np

from nextlabel.learning.arrays import Ints, Mask, mask
from nextlabel.loop.finding import scales
from nextlabel.loop.finding.query import UNEQUAL, Condition

Meta = Mapping[str, Any]

_DIGIT = re.compile(r"\d")
_LONGEST_PREFIX = 500  # an object's dotted name, which the name of each field within it repeats


def field_names(meta: Meta, prefix: str = "") -> Iterator[str]:
    """The fields within an object have dotted names."""
    for key, value in meta.items():
        objects = [each for each in _items(value) if isinstance(each, dict)]
        if not objects or len(objects) < len(_items(value)):
            yield prefix + key
        for each in objects if len(prefix) + len(key) <= _LONGEST_PREFIX else ():
            yield from field_names(each, f"{prefix}{key}.")


def values_of(meta: Meta, field: str) -> Iterator[str]:
    """As text. A list has several values. Null and blanks are none."""
    for each in _items(meta.get(field)):
        if not isinstance(each, dict | None) and (value := str(each).strip()):
            yield value.lower() if isinstance(each, bool) else value
    for dot in re.finditer(r"\.", field) if "." in field else ():
        for each in _items(meta.get(field[: dot.start()])):
            if isinstance(each, dict):
                yield from values_of(each, field[dot.end() :])


def _items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [item for each in value for item in _items(each)]
    return [value]


@dataclass(frozen=True)
class Column:
    """An entry is one value of one document."""

    size: int  # documents
    values: list[str]  # each distinct spelling
    rows: Ints  # (entries,): the document of each
    codes: Ints  # (entries,): its position in `values`
    orders: dict[str, Ints]  # for each scale, the positions of the values that are on it, sorted
    has_digit: Mask  # (values,)

    @classmethod
    def of(cls, metas: Sequence[Meta], field: str) -> Self:
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        entries = [
            (row, numbers[value])
            for row, meta in enumerate(metas)
            for value in values_of(meta, field)
        ]
        rows, codes = np.array(entries, np.int32).reshape(-1, 2).T
        values = list(numbers)
        orders = {scale: _order(values, scale) for scale in scales.READERS}
        has_digit = np.array([bool(_DIGIT.search(value)) for value in values], bool)
        return cls(len(metas), values, rows, codes, orders, has_digit)

    def meeting(self, condition: Condition) -> Mask:
        """(documents,). Of several values, any may meet it, and none may equal a `!=`."""
        has_value = self.having(self._in_range(condition)) if condition.value else ~self.having()
        return ~has_value if condition.operator == UNEQUAL else has_value

    def unclear(self, condition: Condition) -> Mask:
        """(values,): those that look as if they could be compared, and cannot, such as 12/03/26."""
        is_about_a_date = condition.scale == scales.DATE and condition.operator != UNEQUAL
        is_unclear = self.has_digit & (condition.is_ordering or is_about_a_date)
        for scale in scales.spans(condition.scale, condition.value):
            is_unclear[self.orders[scale]] = False
        if not condition.is_ordering:  # a number is plainly not that date
            is_unclear[self.orders[scales.NUMBER]] = False
        return is_unclear

    def having(self, is_wanted: Mask | None = None) -> Mask:
        """(documents,): which have a wanted value, or any. `is_wanted` is (values,)."""
        rows = self.rows if is_wanted is None else self.rows[is_wanted[self.codes]]
        return mask(rows, self.size)

    def _in_range(self, condition: Condition) -> Mask:
        """(values,)"""
        is_in_range = np.zeros(len(self.values), bool)
        for scale, (first, last) in scales.spans(condition.scale, condition.value).items():
            order, key = self.orders[scale], partial(self._key, scale)
            start, end = bisect_left(order, first, key=key), bisect_right(order, last, key=key)
            ranges = {"<": order[:start], "<=": order[:end], ">=": order[start:], ">": order[end:]}
            is_in_range[ranges.get(condition.operator, order[start:end])] = True
        return is_in_range

    def _key(self, scale: str, code: int) -> Any:
        return scales.READERS[scale](self.values[code])


def _order(values: Sequence[str], scale: str) -> Ints:
    keys = list(map(scales.READERS[scale], values))
    readable = [code for code, key in enumerate(keys) if key is not None]
    return np.array(sorted(readable, key=keys.__getitem__), np.int32)
