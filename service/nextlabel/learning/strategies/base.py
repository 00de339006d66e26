"""What a strategy is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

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
