"""Which documents pass a filter.

Serial numbers are cut into segments. A segment's wording, and its column for a field, are made
when a filter first needs them, and cached. An upload then outdates only the last segment, and a
page of results reads no more segments than it takes to fill it. None of this needs a build.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, TypeVar

import numpy as np

from nextlabel.errors import Invalid, UnknownField, listed, quoted
from nextlabel.learning.arrays import Ints, Mask, mask
from nextlabel.loop.finding import scales
from nextlabel.loop.finding.column import Column, Meta, field_names
from nextlabel.loop.finding.query import Condition, Filter
from nextlabel.loop.finding.wording import Wording
from nextlabel.loop.service import Service
from nextlabel.store.cache.derived import Kind, Slot
from nextlabel.store.records import Corpus, Document

T = TypeVar("T")

SEGMENT_SIZE = 16_384
_MOST_LISTED = 50  # fields, in a message
_GONE = Document("", "")


@dataclass(frozen=True)
class _Fields:
    names: frozenset[str]


@dataclass(frozen=True)
class Segment:
    service: Service
    corpus: Corpus
    serials: range

    @cached_property
    def fields(self) -> Collection[str]:
        def find() -> _Fields:
            return _Fields(frozenset(name for meta in self._metas for name in field_names(meta)))

        return self._cached("fields", _Fields, self._meta_basis, find).names

    def column(self, field: str) -> Column:
        if field not in self.fields:  # and so a caller cannot fill the cache with names
            return Column.of([{}] * len(self.serials), field)
        name = f"column:{hashlib.sha256(field.encode()).hexdigest()[:16]}"
        return self._cached(name, Column, self._meta_basis, lambda: Column.of(self._metas, field))

    def share_of(self, marks: Mask) -> Mask:
        """(its serials,): from a mask over the corpus's serial numbers, which may end early."""
        own = marks[self.serials.start : self.serials.stop]
        return np.append(own, np.zeros(len(self.serials) - len(own), bool))

    def passing(self, wanted: Filter, among: Mask) -> Mask:
        """(its serials,), as is `among`."""
        passes = among.copy()
        for term in wanted.terms:
            passes &= self._wording.having(term)
        unclear = []
        for condition in wanted.conditions:
            column = self.column(condition.field)
            meets = column.meeting(condition)
            may_meet = column.having(column.unclear(condition)) & ~meets
            passes &= meets | may_meet
            unclear.append((condition, column, may_meet))
        # A value that cannot be compared matters only if nothing else rules its document out.
        for condition, column, may_meet in unclear:
            if (passes & may_meet).any():
                _refuse_unclear(condition, column, int((passes & may_meet).argmax()))
        return passes

    @cached_property
    def _wording(self) -> Wording:
        def read() -> Wording:
            return Wording.of(each.text for each in self._documents())

        return self._cached("wording", Wording, "", read)  # a text never changes

    @cached_property
    def _metas(self) -> list[Meta]:
        return [each.meta or {} for each in self._documents()]

    @property
    def _meta_basis(self) -> str:
        return self.corpus.meta_token or str(self.corpus.version)

    def _documents(self) -> Iterator[Document]:
        """One for each serial number."""
        serial = self.serials.start
        for found, document in self.service.truth.scan(self.corpus, self.serials):
            yield from [_GONE] * (found - serial)
            yield document
            serial = found + 1
        yield from [_GONE] * (self.serials.stop - serial)

    def _cached(self, name: str, value_type: type[T], basis: str, make: Callable[[], T]) -> T:
        slot = Slot(self.corpus, Kind(f"{name}:{self.serials.start}", value_type))
        return self.service.derived.get(
            slot, f"{self.serials.stop}.{basis}", 0, lambda: (0, make())
        )


def segments(service: Service, corpus: Corpus) -> Iterator[Segment]:
    for first in range(0, corpus.next_serial, SEGMENT_SIZE):
        yield Segment(service, corpus, range(first, min(first + SEGMENT_SIZE, corpus.next_serial)))


def fields(service: Service, corpus: Corpus) -> list[str]:
    """Those that any document has, sorted."""
    return sorted({name for each in segments(service, corpus) for name in each.fields})


def check_field(service: Service, corpus: Corpus, field: str, parameter: str = "where") -> None:
    if not any(field in each.fields for each in segments(service, corpus)):
        known = listed(fields(service, corpus), _MOST_LISTED)
        message = (
            f"No document has the field {quoted(field)} in its `meta`. The fields are: {known}."
        )
        raise UnknownField(f"{parameter}: {message}", [(parameter, message)])


def scan(service: Service, corpus: Corpus, wanted: Filter, among: Mask) -> Iterator[Ints]:
    """The serial numbers that pass, a segment at a time. `among` is (serials,)."""
    for condition in wanted.conditions:
        check_field(service, corpus, condition.field)
    for segment in segments(service, corpus):
        if (some := segment.share_of(among)).any():
            yield segment.serials.start + np.flatnonzero(segment.passing(wanted, some))


def passing(service: Service, corpus: Corpus, wanted: Filter, serials: Ints) -> Mask:
    """(serials,): which of these documents pass."""
    if not wanted:
        return np.ones(len(serials), bool)
    length = 1 + serials.max(initial=0)
    passes = np.zeros(length, bool)
    for some in scan(service, corpus, wanted, mask(serials, length)):
        passes[some] = True
    return passes[serials]


def _refuse_unclear(condition: Condition, column: Column, row: int) -> NoReturn:
    codes = column.codes[column.rows == row]
    value = column.values[codes[column.unclear(condition)[codes]][0]]
    kind = "an ISO date" if condition.scale == scales.DATE else "a number"
    message = (
        f"A document has {quoted(value)} in {quoted(condition.field)}, which cannot be compared "
        f"with {kind} such as {condition.value}. "
    )
    if scales.scale_of(value) == scales.DATE:
        message += "Write the condition's date as 2026-11 or 2026-11-30."
    else:
        leaving_out = Condition(condition.field, "!=", value, scales.TEXT)
        message += (
            "Correct such values with a PATCH of the documents, or leave this one out by adding "
            f"the condition {quoted(str(leaving_out))}."
        )
    raise Invalid(f"where: {message}", [("where", message)])
