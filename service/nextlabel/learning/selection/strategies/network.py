"""Batch network gain (section III-B): an uncertain, representative and varied batch.

With a_kj the affinity of two documents, H_k the doubt about one and U the candidates, adding k to
the batch B raises equation 8 by

    H_k · Σ_{j∈U, j≠k} a_kj  −  (1 + μ) · Σ_{i∈B} (H_k + H_i) · a_ki

A preset that compares documents by its graph has the paper's terms: H is the entropy, and A = W̃W̃ᵀ,
which is documents × documents and never formed. Any other has the doubt and the covariance that
`auto` uses, and U is a shortlist.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Sparse, reciprocal, top, with_data
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.products import dot_product_rows, matmul
from nextlabel.learning.selection.strategies import variance
from nextlabel.learning.selection.strategies.base import (
    GROUP_PICKS,
    LARGE_BATCH,
    Picks,
    Request,
    in_groups,
)
from nextlabel.learning.selection.strategies.uncertainty import doubts, entropy

_SHORTLIST = 8  # candidates for each pick
_MOST_PENDING = 500
_SHARPNESS = 4  # the power of a correlation, which leaves each document a few close neighbours


@dataclass(frozen=True)
class _Candidates:
    edges: Sparse  # (candidates, words)
    entropies: Floats  # (candidates,), as are the next two
    gains: Floats  # from being the next pick
    penalties: Floats  # (1 + μ) / cost

    def __getitem__(self, positions: Ints) -> Self:
        return type(self)(*(values[positions] for values in vars(self).values()))


def bng(request: Request) -> Picks:
    model = request.model
    if not model.recipe.method.compares_by_graph:
        return _maximise_on_shortlist(request, doubts(request))
    scorer = partial(entropy, model.predictor())
    pending_entropy = model.index.map_features(request.pending, scorer, model.task.n_classes)
    return _maximise_on_graph(request, request.classifier_scores(entropy), pending_entropy)


def graph_cut(request: Request) -> Picks:
    """The same with H = 1 (section IV-C)."""
    ones = np.ones(len(request.rows))
    if not request.model.recipe.method.compares_by_graph:
        return _maximise_on_shortlist(request, ones)
    return _maximise_on_graph(request, ones, np.ones(len(request.pending)))


def _affinities(covariance: Floats) -> Floats:
    """(documents, documents): sharpened correlations, normalised by degree as the paper's A is.

    With plain cosines, every document is somewhat like every other. The first term of equation 8
    then swamps the second, and a batch is all from the middle of the pool.
    """
    scales = (covariance.diagonal() + variance.NOISE) ** -0.5
    affinities: Floats = (covariance * scales * scales[:, None]).clip(min=0) ** _SHARPNESS
    np.fill_diagonal(affinities, 0)
    scales = reciprocal(np.sqrt(affinities.sum(axis=1)))
    affinities *= scales
    affinities *= scales[:, None]
    return affinities


def _mu(request: Request) -> float:
    return request.model.recipe.mu if request.options.mu is None else request.options.mu


def _maximise_on_shortlist(request: Request, doubt: Floats) -> Picks:
    """Documents are alike by what the labelled ones leave unknown about them."""
    rows, costs = request.rows, request.costs
    shortlist = top(doubt / costs, max(variance.SHORTLIST, 4 * request.n))
    # What is pending counts as the start of this batch, with a doubt of 1. Any more are as labels.
    pending, more_pending = np.split(request.pending, [_MOST_PENDING])
    known = replace(request, pending=more_pending).some_labelled(variance.MOST_LABELS)
    covariance_of = variance.conditioned(request.model, known)

    def choose(group: Ints, wanted: int) -> Picks:
        affinities = _affinities(covariance_of(np.append(rows[group], pending)))[: len(group)]
        with_group, with_pending = np.hsplit(affinities, [len(group)])
        penalties = (1 + _mu(request)) / costs[group]
        gains = doubt[group] * affinities.sum(axis=1) / costs[group]
        gains -= penalties * (doubt[group] + 1) * with_pending.sum(axis=1)
        return _search(with_group.__getitem__, doubt[group], gains, penalties, wanted)

    return in_groups(shortlist, request.n, variance.SHORTLIST, choose)


def _maximise_on_graph(request: Request, entropies: Floats, pending_entropies: Floats) -> Picks:
    index, costs = request.model.index, request.costs
    mu = _mu(request)
    squared_scales = index.graph.scales**2
    masks = index.matrix.masks(request.rows)
    pool_sum = index.matrix.shards.total(lambda shard, mask: shard.links.T @ mask, masks)

    def affinities(word_sums: Floats, *, has_itself: bool) -> Floats:
        """(candidates,): with some documents together, from the sum of their links."""
        scaled = (squared_scales * word_sums).astype(np.float32)

        def of_shard(shard: Shard, rows: Ints | None, start: int) -> Floats:
            links = shard.links if rows is None else shard.links[rows]
            products: Floats = links @ scaled
            if has_itself:
                products -= with_data(links, links.data**2) @ squared_scales
            return products

        return index.matrix.map_rows(request.rows, of_shard)

    # What is pending counts as the start of this batch.
    pending = index.matrix.links(request.pending).T
    gains = entropies * affinities(pool_sum - mu * pending.sum(axis=1), has_itself=True)
    if len(request.pending):
        gains -= (1 + mu) * affinities(pending @ pending_entropies, has_itself=False)
    gains /= costs

    def shortlist(size: int) -> tuple[Ints, _Candidates]:
        best = top(gains, size)
        edges = index.edges(request.rows[best]).astype(float)
        return best, _Candidates(edges, entropies[best], gains[best], (1 + mu) / costs[best])

    size = _SHORTLIST * request.n
    if request.n > LARGE_BATCH:
        best, candidates = shortlist(size)
        picks, scores = _greedy_in_groups(candidates, request.n)
        return best[picks], scores

    # Gains only fall as the batch grows. So a search among those that start highest is exact if
    # its last pick still gains more than anything outside them began with.
    while True:
        best, candidates = shortlist(size)
        picks, scores = _greedy(candidates, request.n)
        if size >= len(gains) or scores[-1] >= gains[best[-1]]:
            return best[picks], scores
        size *= 4


def _greedy(candidates: _Candidates, n: int) -> Picks:
    """A pick lowers the gain of just the documents that share a word with it."""
    affinities_with = dot_product_rows(candidates.edges)
    return _search(affinities_with, candidates.entropies, candidates.gains, candidates.penalties, n)


def _search(
    affinities_with: Callable[[int], Floats],
    doubt: Floats,
    gains: Floats,
    penalties: Floats,
    n: int,
) -> Picks:
    """Algorithm 4. Each array is (candidates,), as in `_Candidates`."""
    gains = gains.astype(float)
    picks = np.empty(n, int)
    scores = np.empty(n)
    for step in range(n):
        pick = int(gains.argmax())
        picks[step] = pick
        scores[step] = gains[pick]
        gains[pick] = -np.inf
        gains -= penalties * (doubt + doubt[pick]) * affinities_with(pick)
    return picks, scores


def _greedy_in_groups(candidates: _Candidates, n: int) -> Picks:
    """Nearly the same, with one pass over the candidates for each group of picks, not each pick.

    A group is chosen among the candidates that would gain most, given all the earlier groups.
    """
    edges, entropies, gains = candidates.edges, candidates.entropies, candidates.gains.copy()
    picks = np.empty(n, int)
    scores = np.empty(n)
    for start in range(0, n, GROUP_PICKS):
        group = slice(start, min(n, start + GROUP_PICKS))
        leaders = top(gains, _SHORTLIST * GROUP_PICKS)
        shortlist = replace(candidates, gains=gains)[leaders]
        chosen, scores[group] = _greedy(shortlist, group.stop - start)
        picks[group] = picked = leaders[chosen]

        sums = edges[picked].T @ np.c_[np.ones(len(picked)), entropies[picked]]
        affinities, weighted_affinities = matmul(edges, sums).T
        gains -= candidates.penalties * (entropies * affinities + weighted_affinities)
        gains[picked] = -np.inf
    # A group may begin with a better pick than the one before ended with.
    return picks, np.minimum.accumulate(scores)
