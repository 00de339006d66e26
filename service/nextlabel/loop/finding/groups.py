"""Splitting documents by the values of a field."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from nextlabel.learning.arrays import Mask
from nextlabel.loop.finding import catalogue, scales
from nextlabel.loop.finding.query import EQUAL, Condition
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


@dataclass(frozen=True)
class Groups:
    conditions: list[Condition]  # one for each group. No value comes last
    n_left_out: int  # smaller groups


def of(service: Service, corpus: Corpus, field: str, among: Mask, most: int) -> Groups:
    """The largest, in the order of their values. `among` is (serials,). Dates go by month."""
    sizes: Counter[Any] = Counter()
    names: dict[Any, str] = {}
    is_any_missing = False
    for segment in catalogue.segments(service, corpus):
        column = segment.column(field)
        is_counted = segment.share_of(among)
        is_any_missing |= bool((is_counted & ~column.having()).any())
        counts = np.bincount(column.codes[is_counted[column.rows]], minlength=len(column.values))
        for code in np.flatnonzero(counts).tolist():
            key, name = _group(column.values[code])
            sizes[key] += int(counts[code])
            names.setdefault(key, name)

    largest = sorted(key for key, _ in sizes.most_common(most))
    conditions = [Condition(field, EQUAL, names[key], key[0]) for key in largest]
    if is_any_missing:
        conditions.append(Condition(field, EQUAL, "", scales.TEXT))
    return Groups(conditions, len(sizes) - len(largest))


def members(service: Service, corpus: Corpus, group: Condition) -> Mask:
    """(serials,)"""
    segments = catalogue.segments(service, corpus)
    return np.concatenate([each.column(group.field).meeting(group) for each in segments])


def _group(value: str) -> tuple[tuple[str, Any], str]:
    """Its scale and key, and a name for it."""
    scale = scales.scale_of(value)
    key = scales.READERS[scale](value)
    if scale == scales.DATE:
        month = f"{key.year:04}-{key.month:02}"
        return (scale, month), month
    return (scale, key), value
