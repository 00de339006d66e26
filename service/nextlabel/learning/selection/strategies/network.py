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
    pending = request.model.index.features(request.pending)
    entropies = entropy(request.model, pending, request.options)
    return _maximise(request, request.measured(entropy), entropies)


def graph_cut(request: Request) -> Picks:
    """The same with H = 1 (section IV-C)."""
    return _maximise(request, np.ones(len(request.rows)), np.ones(len(request.pending)))


def _maximise(request: Request, worth: Floats, pending_worth: Floats) -> Picks:
    model, costs, n = request.model, request.costs, request.n
    mu = model.recipe.mu if request.options.mu is None else request.options.mu
    index, squared = model.index, model.index.graph.scales.astype(float)[:, None] ** 2
    pool = index.matrix.shards.total(
        lambda s, own: s.links.T @ own, index.matrix.masks(request.rows)
    )
    # What is pending counts as the start of this batch.
    out = index.matrix.links(request.pending).T
    sums = squared * np.c_[pool - mu * out.sum(axis=1), (1 + mu) * (out @ pending_worth)]

    def affinities(shard: Shard, rows: Ints | None) -> Floats:
        """With the rest of the pool, and with what is pending."""
        links = shard.links if rows is None else shard.links[rows]
        found: Floats = matmul(links, sums)
        found[:, :1] -= with_data(links, links.data**2) @ squared
        return found

    with_pool, with_pending = index.matrix.map_rows(request.rows, affinities).T
    gains = (worth * with_pool - with_pending) / costs
    # Gains only fall as the batch grows. So a search among those that start highest is exact if
    # its last pick still gains more than anything outside them began with.
    size = 8 * n
    while True:
        few = top(gains, size)
        edges = index.edges(request.rows[few]).astype(float)
        picks, scores = _greedy(edges, worth[few], gains[few], (1 + mu) / costs[few], n)
        if size >= len(gains) or scores[-1] >= gains[few[-1]]:
            return few[picks], scores
        size *= 4


def _greedy(edges: Sparse, worth: Floats, gains: Floats, penalties: Floats, n: int) -> Picks:
    """Algorithm 4. A pick lowers the gain of just the documents that share a word with it."""
    affinity = dot_product_rows(edges)
    picks, scores = np.empty(n, int), np.empty(n)
    for step in range(n):
        pick = picks[step] = int(gains.argmax())
        scores[step], gains[pick] = gains[pick], -np.inf
        gains -= penalties * (worth + worth[pick]) * affinity(pick)
    return picks, scores
