"""What is asked of a document, and the answers so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special
from scipy.sparse import csgraph

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse


@dataclass(frozen=True)
class Rule:
    """A document of class `cause` also has class `effect` or, if not `implies`, never has it."""

    cause: int
    effect: int
    implies: bool


@dataclass(frozen=True)
class Task:
    """Which one of the classes a document has or, if `multi_label`, which of them."""

    n_classes: int
    multi_label: bool = False
    rules: tuple[Rule, ...] = ()

    def probabilities(self, logits: Floats) -> Floats:
        found: Floats = special.expit(logits) if self.multi_label else arrays.softmax(logits)
        return found

    def questions(self, probabilities: Floats) -> Floats:
        """Rows × questions × answers: one question in all, or a yes or no for each class.

        A measure of doubt that is written for this shape serves both kinds of task.
        """
        if self.multi_label:
            return np.stack([probabilities, 1 - probabilities], axis=-1)
        return probabilities[..., None, :]

    def doubt(self, probabilities: Floats) -> Floats:
        """The chance that each row's likeliest label is wrong."""
        doubt: Floats = 1 - self.questions(probabilities).max(axis=2).prod(axis=1)
        return doubt

    def meant(self, targets: Sparse) -> Mask:
        """What is learnt from labels: their classes, and all that those imply."""
        return self.completed(targets.toarray() > 0)

    def completed(self, chosen: Mask) -> Mask:
        """With every class that these imply."""
        return chosen @ self._implied > 0 if self.rules else chosen

    def broken(self, chosen: Mask) -> Mask:
        """Rows × rules."""
        causes = chosen[:, [rule.cause for rule in self.rules]]
        effects = chosen[:, [rule.effect for rule in self.rules]]
        broken: Mask = causes & (effects != [rule.implies for rule in self.rules])
        return broken

    def mended(self, chosen: Mask, probabilities: Floats) -> Mask:
        """Obeying the rules. Of two classes that exclude each other, the less likely goes."""
        chosen = self.completed(chosen)
        for rule in (rule for rule in self.rules if not rule.implies):
            pair = np.array([rule.cause, rule.effect])
            rows = np.flatnonzero(chosen[:, pair].all(axis=1))
            losers = pair[probabilities[rows][:, pair].argmin(axis=1)]
            chosen[rows] &= self._implied.T[losers] == 0
        return chosen

    @cached_property
    def _implied(self) -> Floats:
        """Classes × classes: 1 where a chain of rules, if only empty, leads from row to column."""
        steps = np.zeros((self.n_classes, self.n_classes))
        for rule in self.rules:
            steps[rule.cause, rule.effect] += rule.implies
        return np.asarray(np.isfinite(csgraph.shortest_path(steps)), np.float32)


@dataclass(frozen=True)
class Labels:
    task: Task
    rows: Ints
    targets: Sparse  # rows × classes: 1 where the row has the class

    @classmethod
    def of(cls, rows: Ints, classes: Sequence[int] | Ints, n_classes: int) -> Self:
        """From the one class of each row, counted from 0."""
        return cls(Task(n_classes), rows, arrays.indicators([[c] for c in classes], n_classes))

    def meant(self) -> Mask:
        return self.task.meant(self.targets)

    def __getitem__(self, positions: Ints) -> Self:
        return type(self)(self.task, self.rows[positions], self.targets[positions])
