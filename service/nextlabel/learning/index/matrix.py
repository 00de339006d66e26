"""The rows of a corpus, in shards: X[rows], and a function of each row.

`rows` is always (rows,): positions in the whole corpus, in any order.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy import sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.graph import links_of
from nextlabel.learning.index.shards import Shards, split_rows

T = TypeVar("T")


@dataclass(frozen=True)
class Shard:
    """Its links follow from its terms. They are kept only for a preset that uses them all often."""

    features: Features
    word_weights: Floats  # (words,): the graph's
    kept_links: Sparse | None

    @classmethod
    def of(cls, features: Features, word_weights: Floats, *, keeps_links: bool) -> Self:
        links = links_of(features.terms, word_weights) if keeps_links else None
        return cls(features, word_weights, links)

    @property
    def links(self) -> Sparse:
        """(rows, words)."""
        if self.kept_links is None:
            return links_of(self.features.terms, self.word_weights)
        return self.kept_links

    def links_at(self, rows: Ints) -> Sparse:
        """(rows, words)."""
        if self.kept_links is None:
            return links_of(self.features.terms[rows], self.word_weights)
        return self.kept_links[rows]

    def word_counts(self) -> Ints:
        """(words,): how many of its rows have each."""
        return arrays.column_counts(self.features.terms)[: len(self.word_weights)]

    def __len__(self) -> int:
        return len(self.features)

    def __sizeof__(self) -> int:
        """This tells Dask to bring work to a shard, and not the shard to the work."""
        links = [] if self.kept_links is None else [self.kept_links]
        return arrays.nbytes(*vars(self.features).values(), *links)


@dataclass(frozen=True)
class Matrix:
    shards: Shards[Shard]
    sizes: list[int]  # of the shards, in rows

    @classmethod
    def empty(cls) -> Self:
        return cls(Shards([]), [])

    def features(self, rows: Ints) -> Features:
        return self._take(rows, lambda shard, local: shard.features[local], Features.stack)

    def links(self, rows: Ints) -> Sparse:
        """(rows, words)."""
        return self._take(rows, Shard.links_at, sparse.vstack)

    def dense(self, rows: Ints) -> Floats:
        """(rows, dense dimensions)."""
        return self._take(rows, lambda shard, local: shard.features.dense[local], np.vstack)

    def map_rows(self, rows: Ints, function: Callable[[Shard, Ints | None, int], Floats]) -> Floats:
        """(rows, …): a result for each row.

        `function` gets a shard, its own numbers for some rows or None for all, and the position in
        the corpus of its first row.
        Where most of a shard is wanted, working out the rest costs less than picking rows out.
        """
        split = split_rows(self.shards, self.sizes, rows)
        asked = [
            None if 3 * len(local) > 2 * size else local
            for local, size in zip(split.local_rows, split.sizes, strict=True)
        ]
        results = split.shards.collect(function, asked, split.starts)
        for position, local in enumerate(split.local_rows):
            if asked[position] is None:
                results[position] = results[position].take(local, axis=0)
        return split.in_order(results, np.concatenate)

    def map_shards(self, rows: Ints, function: Callable[[Shard, Ints, int], T]) -> Shards[T]:
        """What `function` makes of these rows of each shard, left where the shard is."""
        split = split_rows(self.shards, self.sizes, rows)
        return split.shards.map(function, split.local_rows, split.starts)

    def masks(self, rows: Ints) -> list[Mask]:
        """For each shard, (its rows,): which of them are among these."""
        return np.split(arrays.mask(rows, sum(self.sizes)), np.cumsum(self.sizes))[:-1]

    def extended(self, more: Self) -> Self:
        parts = [*self.shards.parts, *more.shards.parts]
        return type(self)(replace(more.shards, parts=parts), self.sizes + more.sizes)

    def _take(self, rows: Ints, pick: Callable[[Shard, Ints], T], stack: Callable[..., T]) -> T:
        split = split_rows(self.shards, self.sizes, rows)
        return split.in_order(split.shards.collect(pick, split.local_rows), stack)
