"""A page of a list. A cursor is where the next page starts, so it outlives any change."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from nextlabel.errors import Invalid
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, State

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None


def by_name(names: list[str], limit: int, cursor: str | None) -> Page[str]:
    # As hexadecimal, a cursor is safe in a URL whatever the name holds.
    try:
        start = bytes.fromhex(cursor or "").decode()
    except ValueError:
        raise _unknown() from None
    rest = sorted(name for name in names if name >= start)
    return Page(rest[:limit], rest[limit].encode().hex() if len(rest) > limit else None)


def by_serial(
    service: Service, corpus: Corpus, having: State, limit: int, cursor: str | None
) -> Page[int]:
    rest = service.truth.states(corpus).serials(having, start=number(cursor))
    return Page(rest[:limit].tolist(), str(rest[limit]) if len(rest) > limit else None)


def number(cursor: str | None) -> int:
    if cursor and not (cursor.isdecimal() and len(cursor) < 16):
        raise _unknown()
    return int(cursor or 0)


def _unknown() -> Invalid:
    return Invalid("cursor: Pass the `next` of the page before, or leave it out to start.")
