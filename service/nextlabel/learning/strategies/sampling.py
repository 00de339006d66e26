"""Strategies that need no label: a random sample, and one that represents the corpus."""

import numpy as np
from numpy.random import Generator

from nextlabel.learning.arrays import Floats, Ints, top
from nextlabel.learning.model import Model
from nextlabel.learning.strategies.base import Options, Picks, in_groups

SAMPLE = 2000


def random(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
    scores = rng.random(len(rows))
    best = top(scores, n)
    return best, scores[best]


def representative(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
    """Greedy facility location: each pick is the nearest one to as many texts as it can be."""
    labelled, profiles = some_labelled(model, SAMPLE, rng), model.index.profiles

    def choose(group: Ints, wanted: int) -> Picks:
        everything = profiles(np.concatenate([rows[group], labelled]))
        return _cover(everything.cosines(profiles(rows[group])), len(group), wanted)

    return in_groups(np.arange(len(rows)), n, SAMPLE, choose)


def some_labelled(model: Model, most: int, rng: Generator) -> Ints:
    return model.labels.rows[rng.permutation(len(model.labels.rows))[:most]]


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
