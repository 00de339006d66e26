"""The two kinds of task. Each turns logits into probabilities, decisions and confidence.

Logits, probabilities, scores, targets and choices are all (rows, classes).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Mask, Sparse
from nextlabel.learning.calibration import Calibration, platt_scaling, temperature_scaling

_MOST_PREDICTED = 1.5  # classes that a multi-label model may predict, for each that it expects


class TaskKind(ABC):
    allows_rules: bool

    @abstractmethod
    def probabilities(self, logits: Floats) -> Floats: ...

    @abstractmethod
    def in_double_precision(self, probabilities: Floats) -> Floats: ...

    @abstractmethod
    def questions(self, probabilities: Floats) -> Floats:
        """(rows, questions, answers). A measure of doubt for this shape serves both kinds."""

    @abstractmethod
    def choose(self, probabilities: Floats, threshold: float, *, allows_none: bool) -> Mask:
        """The classes to predict."""

    @abstractmethod
    def confidence(self, probabilities: Floats, chosen: Mask) -> Floats:
        """(rows,): the probability that exactly the `chosen` classes are right."""

    @abstractmethod
    def decision_gaps(self, logits: Floats, threshold: float) -> Floats:
        """(rows,): how far the logits are from giving another decision."""

    @abstractmethod
    def fit_threshold(self, sample_logits: Callable[[], Floats]) -> float:
        """The `threshold` for a classifier that gives these logits on a sample of the corpus."""

    @abstractmethod
    def base_rate(self, n_classes: int) -> float:
        """The probability of each class before any label."""

    @abstractmethod
    def calibrate(self, scores: Floats, targets: Floats, pool_scores: Floats) -> Calibration:
        """From the labels' held-out `scores`, and those of a sample of the unlabelled documents.

        It best explains the targets, but stays near usual values while there are few.
        """

    @abstractmethod
    def solve_for_classes(self, solve: Callable[[Floats], Floats], centred: Floats) -> Floats:
        """`solve(centred)`, for a linear `solve` and targets less their base rate."""

    @abstractmethod
    def logit_levels(self, mean_logits: Floats) -> Floats:
        """(classes,): the part of the mean logits that must stay when logits are rescaled."""

    @abstractmethod
    def answer_scores(self, given: Sparse) -> Floats:
        """A teacher's answers on the scale of a label less its base rate.

        `given` has only the probabilities that the teacher gave.
        """

    @abstractmethod
    def answer_decisions(self, scores: Floats) -> Mask:
        """The classes that such scores speak for."""

    def log_likelihood(self, logits: Floats, truth: Mask) -> float:
        """Of all the rows' true classes."""
        confidence = self.confidence(self.probabilities(logits.astype(float)), truth)
        return float(np.log(confidence.clip(min=1e-300)).sum())


class SingleLabel(TaskKind):
    """A document has exactly one class."""

    allows_rules = False

    def probabilities(self, logits: Floats) -> Floats:
        return arrays.softmax(logits)

    def in_double_precision(self, probabilities: Floats) -> Floats:
        return arrays.row_shares(probabilities.astype(float))  # or their sum could be 1e-7 off

    def questions(self, probabilities: Floats) -> Floats:
        return probabilities[..., None, :]

    def choose(self, probabilities: Floats, threshold: float, *, allows_none: bool) -> Mask:
        return _likeliest(probabilities)

    def confidence(self, probabilities: Floats, chosen: Mask) -> Floats:
        confidence: Floats = np.where(chosen, probabilities, 1).prod(axis=1)
        return confidence

    def decision_gaps(self, logits: Floats, threshold: float) -> Floats:
        return arrays.leads(logits)

    def fit_threshold(self, sample_logits: Callable[[], Floats]) -> float:
        return 0.5  # never used

    def base_rate(self, n_classes: int) -> float:
        return 1 / max(1, n_classes)

    def calibrate(self, scores: Floats, targets: Floats, pool_scores: Floats) -> Calibration:
        return temperature_scaling(scores, targets, pool_scores)

    def solve_for_classes(self, solve: Callable[[Floats], Floats], centred: Floats) -> Floats:
        """Each row of the solution sums to 0, so the first class is minus the others' sum."""
        others = solve(centred[:, 1:])
        return np.column_stack([-others.sum(axis=1), others])

    def logit_levels(self, mean_logits: Floats) -> Floats:
        """Zeros, since the softmax ignores a shift that is common to all classes."""
        return np.zeros_like(mean_logits)

    def answer_scores(self, given: Sparse) -> Floats:
        """What is left goes evenly to the other classes.

        Language models are overconfident, and the square root brings out their second thoughts.
        """
        counts = np.diff(given.indptr)
        left = (1 - given.sum(axis=1)).clip(min=0)
        others = np.sqrt(left / (given.shape[1] - counts).clip(min=1), dtype=np.float32)
        excess = arrays.with_data(given, np.sqrt(given.data) - others.repeat(counts)).toarray()
        scores: Floats = excess - excess.sum(axis=1, keepdims=True) / max(1, given.shape[1])
        return scores

    def answer_decisions(self, scores: Floats) -> Mask:
        return _likeliest(scores)


class MultiLabel(TaskKind):
    """A document has any number of the classes: each is a question of yes or no."""

    allows_rules = True

    def probabilities(self, logits: Floats) -> Floats:
        probabilities: Floats = special.expit(logits)
        return probabilities

    def in_double_precision(self, probabilities: Floats) -> Floats:
        return probabilities.astype(float)

    def questions(self, probabilities: Floats) -> Floats:
        return np.stack([probabilities, 1 - probabilities], axis=-1)

    def choose(self, probabilities: Floats, threshold: float, *, allows_none: bool) -> Mask:
        chosen = probabilities > threshold
        return chosen if allows_none else chosen | _likeliest(probabilities)

    def confidence(self, probabilities: Floats, chosen: Mask) -> Floats:
        confidence: Floats = np.where(chosen, probabilities, 1 - probabilities).prod(axis=1)
        return confidence

    def decision_gaps(self, logits: Floats, threshold: float) -> Floats:
        """A soft minimum over the classes, so that several close decisions count for more."""
        closeness = np.exp(-abs(logits - special.logit(threshold))).sum(axis=1)
        gaps: Floats = np.log1p(1 / closeness.clip(min=1e-30))
        return gaps

    def fit_threshold(self, sample_logits: Callable[[], Floats]) -> float:
        """The threshold with the best expected F1 is half of that F1 (Lipton et al. 2014).

        For a model that knows little, that would admit every class. So it is raised until the
        model predicts not many more classes than it expects there to be.
        """
        ranked = np.sort(self.probabilities(sample_logits()), axis=None)[::-1]
        expected_hits = np.cumsum(ranked, dtype=float)
        n_predicted = np.arange(1, len(ranked) + 1)
        expected_f1 = 2 * expected_hits / (n_predicted + expected_hits[-1:])
        surplus = ranked[int(_MOST_PREDICTED * ranked.sum()) :]
        return float(max(expected_f1.max(initial=1e-6) / 2, surplus.max(initial=0)))

    def base_rate(self, n_classes: int) -> float:
        return 1 / max(2, n_classes)

    def calibrate(self, scores: Floats, targets: Floats, pool_scores: Floats) -> Calibration:
        return platt_scaling(scores, targets, self.base_rate(scores.shape[1]))

    def solve_for_classes(self, solve: Callable[[Floats], Floats], centred: Floats) -> Floats:
        return solve(centred)

    def logit_levels(self, mean_logits: Floats) -> Floats:
        return mean_logits

    def answer_scores(self, given: Sparse) -> Floats:
        scores: Floats = given.toarray() - self.base_rate(given.shape[1])
        return scores

    def answer_decisions(self, scores: Floats) -> Mask:
        return scores + self.base_rate(scores.shape[1]) > 0.5


SINGLE_LABEL = SingleLabel()
MULTI_LABEL = MultiLabel()
ALL_KINDS = SINGLE_LABEL, MULTI_LABEL


def kind_of(*, multi_label: bool) -> TaskKind:
    return MULTI_LABEL if multi_label else SINGLE_LABEL


def _likeliest(probabilities: Floats) -> Mask:
    chosen = np.zeros_like(probabilities, bool)
    if probabilities.size:
        chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
    return chosen
