"""The parts that a corpus is cut into. All work on a whole corpus goes through here.

These are in this process. `nextlabel.cluster` has the same methods for parts that stay on Dask's
workers. So a function that is given to one may be sent elsewhere, with all that it closes over.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Shards(Generic[T]):
    parts: list[T]

    def map(self, function: Callable[..., U], *each: Iterable[Any]) -> "Shards[U]":
        """As the built-in `map`, with the results left where their parts are."""
        return Shards(self.collect(function, *each))

    def convert(self, function: Callable[[T], U]) -> "Shards[U]":
        """The same, but it uses these shards up: each part is let go once its result is made."""
        results = []
        while self.parts:
            results.append(function(self.parts.pop(0)))
        return Shards(results)

    def collect(self, function: Callable[..., U], *each: Iterable[Any]) -> list[U]:
        """The same, with the results brought here."""
        return list(map(function, self.parts, *each))

    def total(self, function: Callable[..., U], *each: Iterable[Any]) -> U:
        """The same, with only their sum brought here."""
        total: U = reduce(operator.add, map(function, self.parts, *each))
        return total
