"""The two kinds of task. Each turns logits into probabilities, decisions and confidence.

Logits, probabilities, scores, targets and choices are all (rows, classes).
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Mask, Sparse
from nextlabel.learning.convergence import warn_unless
from nextlabel.learning.link import Link

_LOG_SCALE_BOUNDS = -2, 4
_MOST_PREDICTED = 1.5  # classes that a multi-label model may predict, for each that it expects
_USUAL_SCORE = 0.4  # of the likeliest class. The link leaves a score of this size as it is
_SELECTION_BIAS, _MOST_SELECTION_GAIN = 0.22, 2


class Calibration(NamedTuple):
    """Probabilities come from link(scale · scores + offset)."""

    scale: float
    offset: float
    link: Link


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
        """Temperature scaling of bent scores, corrected for how the labels were chosen."""
        n_classes = max(2, scores.shape[1])
        bend = n_classes / (n_classes - 1) ** 0.5  # 1 over the deviation of a class's indicator
        gain = bend * _USUAL_SCORE / float(np.arcsinh(bend * _USUAL_SCORE))
        scale = _inverse_temperature(Link(gain, bend)(scores), targets)
        link = Link(gain * _selection_gain(scores, pool_scores), bend / scale)
        return Calibration(scale, 0, link)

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
        """Platt's (1999) scaling, with one scale and one offset for all classes."""
        usual = np.array([np.log(5), special.logit(self.base_rate(scores.shape[1]))])

        def loss(parameters: Floats) -> float:
            logits = np.exp(parameters[0]) * scores + parameters[1]
            log_loss = (np.logaddexp(0, logits) - targets * logits).sum()
            return float(2 * ((parameters - usual) ** 2).sum() + log_loss)

        best = optimize.minimize(loss, usual, bounds=[_LOG_SCALE_BOUNDS, (-20, 20)])
        warn_unless(best.success, "the calibration")
        log_scale, offset = best.x
        return Calibration(float(np.exp(log_scale)), float(offset), Link())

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


def _inverse_temperature(scores: Floats, targets: Floats) -> float:
    usual = np.log(1 + 3 * np.log(max(2, scores.shape[1])))
    _, classes = targets.nonzero()
    counts = np.bincount(classes, minlength=scores.shape[1])
    # Once it is held out, the only label of a class cannot be predicted, whatever the scale. It
    # is then like a document of a class that has no label, so it counts only if there are such.
    n_alone = int(np.count_nonzero(counts == 1))
    n_unseen = int(np.count_nonzero(counts == 0))
    weights = np.where(counts[classes] > 1, 1, min(1, n_unseen / max(1, n_alone)))
    if not (counts > 1).any():
        return float(np.exp(usual))

    # (classes, labels), which makes the sum over classes quick. The highest of each is 0.
    shifted = np.ascontiguousarray(scores.T, float) - scores.max(axis=1)
    of_true_class = shifted[classes, np.arange(len(classes))]

    def loss(log_scale: float) -> float:
        scale = np.exp(log_scale)
        likelihood = weights @ (scale * of_true_class - np.log(np.exp(scale * shifted).sum(axis=0)))
        return float(2 * (log_scale - usual) ** 2 - likelihood)

    best = optimize.minimize_scalar(loss, bounds=_LOG_SCALE_BOUNDS, method="bounded")
    warn_unless(best.success, "the calibration")
    return float(np.exp(best.x))


def _selection_gain(scores: Floats, pool_scores: Floats) -> float:
    """How much surer the model should be of the pool than its held-out scores suggest.

    Each label was chosen on the border that the earlier ones had drawn. So leaving one out moves
    the border against it, and held-out scores understate what a score means. The effect grows with
    how much wider the pool's scores are spread than the labels'. For random labels there is none.
    """
    if len(scores) < 2 or len(pool_scores) < 2:
        return 1

    def spread(values: Floats) -> float:
        return float(np.linalg.norm(values - values.mean(axis=0), axis=1).mean())

    ratio = spread(pool_scores) / max(spread(scores), 1e-6)
    return min(_MOST_SELECTION_GAIN, 1 + _SELECTION_BIAS * max(0, ratio - 1))


def _likeliest(probabilities: Floats) -> Mask:
    chosen = np.zeros_like(probabilities, bool)
    if probabilities.size:
        chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
    return chosen
