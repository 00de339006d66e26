"""What a strategy is."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from nextlabel.learning.arrays import Floats, Ints, top
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model
from nextlabel.learning.task_kinds import ALL_KINDS, TaskKind


@dataclass(frozen=True)
class Options:
    """The options of all strategies. Each reads those that its `Strategy.options` names."""

    mu: float | None = None
    committee: Literal["bagging", "posterior"] = "bagging"
    disagreement: Literal["vote_entropy", "soft_vote_entropy", "kl"] = "vote_entropy"
    loss: Literal["zero_one", "log"] = "log"
    beta: float = 1
    target: int | None = None


# Positions among the candidates, best first, and what each gains for its cost.
Picks: TypeAlias = tuple[Ints, Floats]
# The gain from a label for each of some texts, taken on its own. It is never negative.
Measure: TypeAlias = Callable[[Model, Features, Options], Floats]


@dataclass(frozen=True)
class Request:
    model: Model
    rows: Ints  # the candidates, shuffled
    costs: Floats  # of each candidate
    n: int  # from 1 to the number of candidates
    options: Options
    rng: Generator
    pending: Ints  # rows that others are labelling now

    def measured(self, measure: Measure, first: int | None = None) -> Floats:
        """Of every candidate, or of the `first` so many."""
        options = self.options
        return self.model.score(self.rows[:first], lambda model, x: measure(model, x, options))

    def best(self, gains: Floats) -> Picks:
        """Given the gains of the first so many candidates."""
        scores = gains / self.costs[: len(gains)]
        picks = top(scores, self.n)
        return picks, scores[picks]

    def some_labelled(self, most: int) -> Ints:
        """The pending count as labelled, and come first: a batch should not repeat them."""
        rows = self.model.labels.rows
        return np.concatenate([self.pending, rows[self.rng.permutation(len(rows))]])[:most]


Pick: TypeAlias = Callable[[Request], Picks]


@dataclass(frozen=True)
class Strategy:
    pick: Pick
    summary: str
    when: str
    source: str
    options: tuple[str, ...] = ()
    needs: Callable[[Model], bool] | None = attrgetter("is_informed")  # or another stands in
    task_kinds: tuple[TaskKind, ...] = ALL_KINDS  # that it can serve
    stream: Measure | None = None  # by which it can judge texts as they arrive


def highest(measure: Measure, sample: int | None = None) -> Pick:
    """The strategy that takes the best by a measure: of all, or of a sample if it is costly."""

    def pick(request: Request) -> Picks:
        return request.best(request.measured(measure, sample and max(sample, 4 * request.n)))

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
