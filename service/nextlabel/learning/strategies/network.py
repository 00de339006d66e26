"""Batch network gain (section III-B): an uncertain, representative and varied batch.

Equation 8 is over A = W̃W̃ᵀ, which is documents × documents and never formed. With w_k the row
of document k, H_k its entropy and U the candidates, adding k to the batch B gains

    H_k · w_k·(Σ_{j∈U} w_j − w_k)  −  (1 + μ) · Σ_{i∈B} (H_k + H_i) · w_k·w_i
"""

from functools import partial

import numpy as np
from numpy.random import Generator

from nextlabel.learning.arrays import Floats, Ints, Sparse, top
from nextlabel.learning.model import Model
from nextlabel.learning.strategies.base import Options, Picks
from nextlabel.learning.strategies.uncertainty import entropy


def bng(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
    return _maximise(model, rows, model.score(rows, partial(entropy, model)), n, options)


def graph_cut(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
    """The same with H = 1 (section IV-C)."""
    return _maximise(model, rows, np.ones(len(rows)), n, options)


def _maximise(model: Model, rows: Ints, worth: Floats, n: int, options: Options) -> Picks:
    mu = model.recipe.mu if options.mu is None else options.mu
    edges = model.index.graph.edges[rows].astype(float)
    gains = worth * (edges @ edges.sum(axis=0) - edges.power(2).sum(axis=1))
    # Gains only fall as the batch grows. So a search among those that start highest is exact if
    # its last pick still gains more than anything outside them began with.
    size = 8 * n
    while True:
        shortlist = top(gains, size)
        picks, scores = _greedy(edges[shortlist], worth[shortlist], gains[shortlist], n, mu)
        if size >= len(rows) or scores[-1] >= gains[shortlist[-1]]:
            return shortlist[picks], scores
        size *= 4


def _greedy(edges: Sparse, worth: Floats, gains: Floats, n: int, mu: float) -> Picks:
    """Algorithm 4. A pick lowers the gain of just the documents that share a word with it."""
    by_word = edges.tocsc()
    picks, scores = np.empty(n, int), np.empty(n)
    for step in range(n):
        pick = picks[step] = gains.argmax()
        scores[step], gains[pick] = gains[pick], -np.inf
        own = slice(*edges.indptr[pick : pick + 2])
        affinity = by_word[:, edges.indices[own]] @ edges.data[own]
        gains -= (1 + mu) * (worth + worth[pick]) * affinity
    return picks, scores
