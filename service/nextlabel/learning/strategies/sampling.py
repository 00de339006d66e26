"""Strategies that need no label: a random sample, and one that represents the corpus."""

import numpy as np
from numpy.random import Generator

from nextlabel.learning.arrays import Floats, Ints, reciprocal, scaled, top
from nextlabel.learning.graph import idf
from nextlabel.learning.model import Model
from nextlabel.learning.strategies.base import Options, Picks

SAMPLE = 2000
PICKS_PER_SAMPLE = 250


def random(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
    scores = rng.random(len(rows))
    best = top(scores, n)
    return best, scores[best]


def representative(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
    """Greedy facility location: each pick is the nearest one to as many texts as it can be.

    Similarities are quadratic, so they are taken within samples, one for every 250 picks.
    """
    n_samples = -(-n // PICKS_PER_SAMPLE)
    labelled = model.labels.rows[rng.permutation(len(model.labels.rows))[:SAMPLE]]
    picks, gains = [], []
    for start in range(n_samples):
        sample = np.arange(start, len(rows), n_samples)[:SAMPLE]
        similarity = _cosines(model, rows[sample], labelled)
        found, gained = _cover(similarity, len(sample), len(range(start, n, n_samples)))
        picks.append(sample[found])
        gains.append(gained)
    scores = np.concatenate(gains)
    order = top(scores, n)
    return np.concatenate(picks)[order], scores[order]


def _cosines(model: Model, sample: Ints, others: Ints) -> Floats:
    """(sample, then others) × sample, by TF-IDF."""
    features = model.index.features[np.concatenate([sample, others])]
    weights = idf(features)
    unit = scaled(features, reciprocal(np.sqrt(features @ weights**2)), weights)
    cosines: Floats = (unit @ unit[: len(sample)].T).toarray()
    return cosines


def _cover(similarity: Floats, size: int, n: int) -> Picks:
    """Pick `n` of the first `size` rows. The rest are labelled, and cover their share already."""
    covered = similarity[size:].max(axis=0, initial=0)
    gains = (similarity[:size] - covered).clip(min=0).sum(axis=1)
    picks: list[int] = []
    scores = []
    while len(picks) < n:
        # Gains only fall, so a stale one is an upper bound, and only the leader needs an update.
        leader = int(gains.argmax())
        gains[leader] = (similarity[leader] - covered).clip(min=0).sum()
        if gains[leader] == gains.max():
            picks.append(leader)
            scores.append(gains[leader] / size)
            covered = np.maximum(covered, similarity[leader])
            gains[leader] = -np.inf
    return np.array(picks), np.array(scores)
