"""The parts that a corpus is cut into. All work on a whole corpus goes through here.

These are in this process. `nextlabel.cluster` has the same methods for parts that stay on Dask's
workers. So a function that is given to one may be sent elsewhere, with all that it closes over.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from nextlabel.learning.arrays import Ints, evenly_spaced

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


@dataclass(frozen=True)
class SplitRows(Generic[T]):
    """Some rows of a corpus, sorted into the shards that have any of them."""

    shards: Shards[T]
    sizes: list[int]
    starts: list[int]  # for each shard, the position in the corpus of its first row
    local_rows: list[Ints]  # for each shard, its own numbers for the rows
    positions: list[Ints]  # for each shard, where its rows were among those asked for

    def in_order(self, results: list[U], stack: Callable[..., Any]) -> U:
        """Join the shards' results, with the rows in the order in which they were asked for."""
        if len(results) == 1:
            return results[0]
        positions = np.concatenate(self.positions)
        order = np.empty_like(positions)
        order[positions] = np.arange(len(positions))
        ordered: U = stack(results)[order]
        return ordered


def split_rows(shards: Shards[T], sizes: list[int], rows: Ints) -> SplitRows[T]:
    if len(sizes) == 1:
        return SplitRows(shards, sizes, [0], [rows], [np.arange(len(rows))])
    starts = np.cumsum([0, *sizes])
    owners = np.searchsorted(starts[1:], rows, side="right").astype(np.uint16)  # quick to sort
    by_shard = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1])
    # With no rows at all, the first shard gives the empty result its shape.
    used = [shard for shard, positions in enumerate(by_shard) if len(positions)] or [0]
    return SplitRows(
        shards=replace(shards, parts=[shards.parts[shard] for shard in used]),
        sizes=[sizes[shard] for shard in used],
        starts=[int(starts[shard]) for shard in used],
        local_rows=[rows[by_shard[shard]] - starts[shard] for shard in used],
        positions=[by_shard[shard] for shard in used],
    )


def sample(shards: Shards[T], sizes: list[int], most: int, pick: Callable[[T, Ints], U]) -> list[U]:
    """Call `pick` with each shard and its rows of an evenly spaced sample."""
    split = split_rows(shards, sizes, evenly_spaced(sum(sizes), most))
    return split.shards.collect(pick, split.local_rows)
