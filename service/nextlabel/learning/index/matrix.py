"""The rows of a corpus, in shards: X[rows], and a function of each row or of all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy import sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.shards import Shards

T = TypeVar("T")


@dataclass(frozen=True)
class Shard:
    features: Features
    links: Sparse  # from `Graph.links`

    def __len__(self) -> int:
        return len(self.features)

    def __sizeof__(self) -> int:
        """By which Dask knows to bring work to a shard, and not the shard to the work."""
        return arrays.nbytes(*vars(self.features).values(), self.links)


@dataclass(frozen=True)
class Matrix:
    shards: Shards[Shard]
    sizes: list[int]

    @classmethod
    def none(cls) -> Self:
        return cls(Shards([]), [])

    def features(self, rows: Ints) -> Features:
        return self._take(rows, lambda shard, own: shard.features[own], Features.stack)

    def links(self, rows: Ints) -> Sparse:
        return self._take(rows, lambda shard, own: shard.links[own], sparse.vstack)

    def dense(self, rows: Ints) -> Floats:
        return self._take(rows, lambda shard, own: shard.features.dense[own], np.vstack)

    def apply(self, rows: Ints, function: Callable[[Shard, Ints | None], Floats]) -> Floats:
        """One result for each row. `function` is given rows of a shard, or None for all of them.

        Where most are wanted, working out the others too costs less than picking them out.
        """
        shards, places, own = cut(self.shards, self.sizes, rows)
        sizes = np.array(self.sizes)[[*places]]
        asked = [None if 3 * len(r) > 2 * size else r for r, size in zip(own, sizes, strict=True)]
        found = zip(shards.collect(function, asked), asked, own, strict=True)
        results = [each.take(r, axis=0) if given is None else each for each, given, r in found]
        return np.concatenate(results)[_order(places)] if results[1:] else results[0]

    def selected(self, rows: Ints, function: Callable[[Shard, Ints], T]) -> Shards[T]:
        """What `function` makes of these rows of each shard, left where it is."""
        shards, _, own = cut(self.shards, self.sizes, rows)
        return shards.map(function, own)

    def masks(self, rows: Ints) -> list[Mask]:
        """For each shard, which of its rows are among these."""
        return np.split(arrays.mask(rows, sum(self.sizes)), np.cumsum(self.sizes))[:-1]

    def extended(self, more: Self) -> Self:
        parts = [*self.shards.parts, *more.shards.parts]
        return type(self)(replace(more.shards, parts=parts), self.sizes + more.sizes)

    def _take(self, rows: Ints, pick: Callable[[Shard, Ints], T], stack: Callable[..., T]) -> T:
        shards, places, own = cut(self.shards, self.sizes, rows)
        parts = shards.collect(pick, own)
        return stack(parts)[_order(places)] if parts[1:] else parts[0]  # type: ignore[index]


def cut(
    shards: Shards[T], sizes: list[int], rows: Ints
) -> tuple[Shards[T], dict[int, Ints], list[Ints]]:
    """The shards that have any of these rows, and for each: their places in `rows`, and in it."""
    if len(sizes) == 1:
        return shards, {0: np.arange(len(rows))}, [rows]
    starts = np.cumsum([0, *sizes])
    owners = np.searchsorted(starts[1:], rows, side="right").astype(np.uint16)  # quick to sort
    every = np.split(np.argsort(owners, kind="stable"), np.cumsum(np.bincount(owners))[:-1])
    places: dict[int, Ints] = {shard: own for shard, own in enumerate(every) if len(own)}
    places = places or {0: rows[:0]}  # from which an empty result gets its shape
    own = [rows[positions] - starts[shard] for shard, positions in places.items()]
    return replace(shards, parts=[shards.parts[shard] for shard in places]), places, own


def _order(places: dict[int, Ints]) -> Ints:
    """Puts results that come shard by shard back in the order in which they were asked for."""
    positions = np.concatenate([*places.values()])
    order = np.empty_like(positions)
    order[positions] = np.arange(len(positions))
    return order
