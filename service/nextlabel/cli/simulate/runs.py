"""Replaying a sample several times, each with another fifth of it held out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nextlabel.cli.simulate.figures import Curves
from nextlabel.learning import Index, Labels, Recipe
from nextlabel.learning.arrays import Ints
from nextlabel.learning.quality.simulation import replay


@dataclass(frozen=True)
class Runs:
    """What all the runs of a simulation share. A run's number is its seed."""

    truth: Labels
    recipe: Recipe
    count: int
    batch: int
    budget: int

    @property
    def labels(self) -> Ints:
        """How many there are after each round."""
        n = len(self.truth.rows)
        pool_size = n - n // 5
        rounds = math.ceil(min(self.budget, pool_size) / self.batch)
        return np.minimum(self.batch * np.arange(1, rounds + 1), pool_size)

    def curves(
        self, indexes: Sequence[Index], strategy: str, advance: Callable[[int], None]
    ) -> Curves:
        """There is an index for each run. `advance` is told of each round that is done."""
        rounds = len(self.labels)
        accuracy, macro_f1 = np.zeros((2, self.count, rounds))
        for seed, index in enumerate(indexes):
            run = replay(
                index, self.recipe, self.truth, strategy, seed=seed, batch=self.batch, rounds=rounds
            )
            for step, (_, propagated) in enumerate(run):
                accuracy[seed, step] = 100 * propagated.accuracy
                macro_f1[seed, step] = 100 * propagated.macro_f1
                advance(1)
        return Curves(accuracy, macro_f1)
