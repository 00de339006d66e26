"""Batch network gain (section III-B): an uncertain, representative and varied batch.

Equation 8 is over A = W̃W̃ᵀ, which is documents × documents and never formed. With w_k the row
of document k, H_k its entropy and U the candidates, adding k to the batch B gains

    H_k · w_k·(Σ_{j∈U} w_j − w_k)  −  (1 + μ) · Σ_{i∈B} (H_k + H_i) · w_k·w_i
"""

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Sparse, dot_product_rows, matmul, top, with_data
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.selection.strategies.base import Picks, Request
from nextlabel.learning.selection.strategies.uncertainty import entropy


def bng(request: Request) -> Picks:
    model = request.model
    pending_entropy = entropy(model.predictor(), model.index.features(request.pending))
    return _maximise(request, request.classifier_scores(entropy), pending_entropy)


def graph_cut(request: Request) -> Picks:
    """The same with H = 1 (section IV-C)."""
    return _maximise(request, np.ones(len(request.rows)), np.ones(len(request.pending)))


def _maximise(request: Request, entropies: Floats, pending_entropies: Floats) -> Picks:
    index, costs = request.model.index, request.costs
    mu = request.model.recipe.mu if request.options.mu is None else request.options.mu
    squared_scales = index.graph.scales.astype(float)[:, None] ** 2
    masks = index.matrix.masks(request.rows)
    pool_sum = index.matrix.shards.total(lambda shard, mask: shard.links.T @ mask, masks)
    # What is pending counts as the start of this batch.
    pending = index.matrix.links(request.pending).T
    sums = np.c_[pool_sum - mu * pending.sum(axis=1), (1 + mu) * (pending @ pending_entropies)]
    sums = squared_scales * sums

    def affinities(shard: Shard, rows: Ints | None) -> Floats:
        """(rows, 2): with the rest of the pool, and with what is pending."""
        links = shard.links if rows is None else shard.links[rows]
        products = matmul(links, sums)
        products[:, :1] -= with_data(links, links.data**2) @ squared_scales  # with itself
        return products

    with_pool, with_pending = index.matrix.map_rows(request.rows, affinities).T
    gains = (entropies * with_pool - with_pending) / costs

    # Gains only fall as the batch grows. So a search among those that start highest is exact if
    # its last pick still gains more than anything outside them began with.
    size = 8 * request.n
    while True:
        best = top(gains, size)
        edges = index.edges(request.rows[best]).astype(float)
        penalties = (1 + mu) / costs[best]
        picks, scores = _greedy(edges, entropies[best], gains[best], penalties, request.n)
        if size >= len(gains) or scores[-1] >= gains[best[-1]]:
            return best[picks], scores
        size *= 4


def _greedy(edges: Sparse, entropies: Floats, gains: Floats, penalties: Floats, n: int) -> Picks:
    """Algorithm 4. A pick lowers the gain of just the documents that share a word with it."""
    affinities_with = dot_product_rows(edges)
    picks = np.empty(n, int)
    scores = np.empty(n)
    for step in range(n):
        pick = int(gains.argmax())
        picks[step] = pick
        scores[step] = gains[pick]
        gains[pick] = -np.inf
        gains -= penalties * (entropies + entropies[pick]) * affinities_with(pick)
    return picks, scores
