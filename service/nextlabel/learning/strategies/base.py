"""What a strategy is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from nextlabel.learning.arrays import Floats, Ints, top
from nextlabel.learning.model import Model


@dataclass(frozen=True)
class Options:
    """The options of all strategies. Each reads those that its `Strategy.options` names."""

    mu: float | None = None


# Positions among the candidates, best first, and their scores.
Picks: TypeAlias = tuple[Ints, Floats]
# (model, candidate rows, n, options, random generator), where 1 ≤ n ≤ the number of candidates.
Pick: TypeAlias = Callable[[Model, Ints, int, Options, Generator], Picks]


@dataclass(frozen=True)
class Strategy:
    pick: Pick
    summary: str
    when: str
    source: str
    options: tuple[str, ...] = ()
    needs_labels: bool = True


def highest(measure: Callable[[Model, Ints], Floats]) -> Pick:
    """The strategy that scores each document on its own and takes the best."""

    def pick(model: Model, rows: Ints, n: int, options: Options, rng: Generator) -> Picks:
        scores = model.score(rows, lambda part: measure(model, part))
        best = top(scores, n)
        return best, scores[best]

    return pick


def in_groups(positions: Ints, n: int, size: int, choose: Callable[[Ints, int], Picks]) -> Picks:
    """For a choice whose cost is quadratic: 250 picks at a time, each from `size` others.

    The groups are dealt from the front of `positions` like cards, so that they are alike.
    """
    n_groups = -(-n // 250)
    picks, gains = [], []
    for start in range(n_groups):
        group = positions[start::n_groups][:size]
        found, gained = choose(group, len(range(start, n, n_groups)))
        picks.append(group[found])
        gains.append(gained)
    order = top(scores := np.concatenate(gains), n)
    return np.concatenate(picks)[order], scores[order]
