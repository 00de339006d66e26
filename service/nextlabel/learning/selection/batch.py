"""Choosing a batch. What every strategy would otherwise repeat happens here, once.

A strategy sees no blank document, and none that is a copy or a near copy of another candidate or of
a labelled or pending one. It sees them in a shuffled order, which breaks its ties. The other
candidates follow its picks, and only when it runs out.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.index import Index
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies import COLD_START, STRATEGIES, Options, Request
from nextlabel.learning.text.words import BLANK_DIGEST


@dataclass(frozen=True)
class Batch:
    rows: Ints  # (picks,), best first
    scores: Floats  # (picks,)
    strategy: str  # the one that ran


@dataclass(frozen=True)
class Context:
    """What bears on a choice, apart from the model."""

    costs: Floats | None = None  # (documents,): with these, the best gain most for their cost
    pending: Ints = field(default_factory=lambda: np.zeros(0, int))  # rows being labelled now
    spared: Ints = field(default_factory=lambda: np.zeros(0, int))  # rows to take only if need be


def select(
    model: Model,
    pool: Ints,
    n: int,
    strategy: str,
    options: Options | None = None,
    seed: int = 0,
    context: Context | None = None,
) -> Batch:
    """The best `n` of the rows in `pool`, which is (rows,), or all of them if there are fewer."""
    if not STRATEGIES[strategy].can_run(model):
        strategy = COLD_START
    rng = np.random.default_rng(seed)
    context = context or Context()
    taken = np.concatenate([model.labels.rows, context.pending])
    shuffled = rng.permutation(pool[~arrays.mask(taken, len(model.index))[pool]])
    candidates, fallbacks = split_pool(model.index, shuffled, taken, context.spared)

    rows = candidates[:0]
    scores = np.zeros(0)
    if wanted := min(n, len(candidates)):
        costs = np.ones(len(candidates)) if context.costs is None else context.costs[candidates]
        request = Request(
            model, candidates, costs.astype("f"), wanted, options or Options(), rng, context.pending
        )
        picks, gains = STRATEGIES[strategy].pick(request)
        rows = candidates[picks]
        scores = gains.astype(float)
    fallbacks = fallbacks[: n - wanted]
    lowest = np.full(len(fallbacks), scores.min(initial=0))
    return Batch(np.concatenate([rows, fallbacks]), np.concatenate([scores, lowest]), strategy)


def fill_time(
    choose: Callable[[Ints, int], Batch], pool: Ints, seconds: Floats, budget: float, most: int
) -> Batch:
    """Up to `most` rows whose seconds fit the `budget`: the best first, each if it still fits.

    `choose` is `select`, given a pool and `n`. `seconds` is (documents,).
    """
    pool = pool[seconds[pool] <= budget]
    n = min(most, math.ceil(1.25 * budget / np.median(seconds[pool]))) if len(pool) else 1
    batch = choose(pool, n)
    while seconds[batch.rows].sum() < budget and n < min(most, len(pool)):
        n = min(most, 2 * n)
        batch = choose(pool, n)
    kept = []
    for position, needed in enumerate(seconds[batch.rows].tolist()):
        if needed <= budget:
            budget -= needed
            kept.append(position)
    return Batch(batch.rows[kept], batch.scores[kept], batch.strategy)


def split_pool(index: Index, pool: Ints, taken: Ints, spared: Ints) -> tuple[Ints, Ints]:
    """The rows to choose among, and the rest in the order in which to fall back on them."""
    copies = index.rows.copies
    has_twin = copies.near(copies.near_repeats)
    twins = pool[has_twin[pool]]
    rank = np.zeros(len(index), np.int8)
    rank[spared] = 1
    twins = twins[np.argsort(rank[twins], kind="stable")]  # a spared row is not its group's first
    rank[_repeats(twins, copies.near_originals)] = 2
    rank[_repeats(twins, copies.originals)] = 3
    rank[index.digests == BLANK_DIGEST] = 4
    rank[_shared(twins, taken, copies.near_originals)] = 5
    rank[_shared(twins, taken, copies.originals)] = 6
    is_candidate = rank[pool] == 0
    rest = pool[~is_candidate]
    return pool[is_candidate], rest[np.argsort(rank[rest], kind="stable")]


def _repeats(rows: Ints, originals: Ints) -> Ints:
    """Those of `rows` that have the same original as an earlier one."""
    _, firsts = np.unique(originals[rows], return_index=True)
    return np.delete(rows, firsts)


def _shared(rows: Ints, others: Ints, originals: Ints) -> Ints:
    """Those of `rows` that have the same original as any of the `others`."""
    return rows[arrays.mask(originals[others], len(originals))[originals[rows]]]
