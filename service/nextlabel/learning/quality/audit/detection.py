"""Choosing the threshold for one class: for the best F1, or to certify a precision."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.quality.audit.log_odds import shift_at, shifted
from nextlabel.learning.quality.audit.rates import Rates, labels_to_show
from nextlabel.learning.quality.audit.survey import Survey
from nextlabel.learning.quality.evaluation import Z, effective_size

_CANDIDATES = 40  # thresholds at which a precision is tested
_F1_TOLERANCE = 0.004  # as a share of what the best F1 lacks of 1
_OUTLOOK_WEIGHT = 10  # how many labels the model's own forecast of a precision is worth


@dataclass(frozen=True)
class Outlook:
    """What to expect at each threshold, highest first. All its arrays are (thresholds,).

    It comes from many texts' probabilities, and so is far smoother than the labels.
    """

    thresholds: Floats
    flagged: Floats  # the share of texts
    precision: Floats
    recall: Floats

    @classmethod
    def of(cls, scores: Floats, chances: Floats) -> Self:
        """From each text's score, and the chance that it has the class."""
        if not len(scores):
            return cls(*np.full((4, 1), 0.5))
        negated, groups, counts = np.unique(-scores, return_inverse=True, return_counts=True)
        distinct = -negated.astype(float)
        hits, flagged = np.bincount(groups, chances).cumsum(), counts.cumsum()
        thresholds = (distinct + np.append(distinct[1:], 0)) / 2  # where rounding cannot matter
        return cls(thresholds, flagged / len(scores), hits / flagged, hits / hits[-1])

    @property
    def f1(self) -> Floats:
        f1: Floats = 2 / (1 / self.precision + 1 / self.recall)
        return f1

    def last_with(self, precision: float) -> int:
        """The position of the lowest threshold that should give it, or else of the highest."""
        return int(np.flatnonzero(self.precision >= precision).max(initial=0))

    def at_recalls(self, n: int) -> list[int]:
        """The positions of up to `n` thresholds, at even steps of recall."""
        wanted = self.recall[-1] * np.arange(1, n + 1) / (n + 1)
        distinct: list[int] = np.unique(np.searchsorted(self.recall, wanted)).tolist()
        return distinct


@dataclass(frozen=True)
class Detector:
    """What a survey says of flagging one class in new texts."""

    survey: Survey
    column: int

    @cached_property
    def outlook(self) -> Outlook:
        scores = self.survey.pool[:, self.column]
        return Outlook.of(scores, self.chances(scores))

    def chances(self, scores: Floats) -> Floats:
        """(texts,): the model's probabilities, corrected as far as the held-out labels demand.

        They can be far off, as when the first labels were half of each class. A correction by
        less than the labels' own noise would do more harm than good.
        """
        is_held_out = self.survey.is_held_out
        if not is_held_out.any():
            return shifted(scores, np.zeros(1))
        truth = self.survey.truth[is_held_out, self.column, None]
        predicted = self.survey.as_new[is_held_out, self.column, None]
        # Drawing by score does not change what a score means, so the labels need no weights.
        low, high = (shift_at(z, truth, predicted, np.ones(len(truth))) for z in (Z, -Z))
        return shifted(scores, np.clip(0, low, high))

    def rates(self, threshold: float) -> Rates:
        if not self.survey.is_enough:
            return Rates(None, None, None)
        has_class = self.survey.truth[:, self.column]
        return Rates.of(self._flags(threshold), has_class, self.survey.weights)

    def certifies(self, threshold: float, level: float) -> bool:
        precision = self.rates(threshold).precision
        return bool(precision and precision.low >= level)

    def threshold_for_f1(self) -> float:
        """For a weak model a wide range is about as good, and its top gives fewest false alarms."""
        f1 = self.outlook.f1
        is_as_good = f1 >= f1.max() - _F1_TOLERANCE * (1 - f1.max())
        return float(self.outlook.thresholds[is_as_good.argmax()])

    def threshold_for_precision(self, level: float) -> float:
        """The lowest that is certified, or else the lowest that should give that precision."""
        thresholds = self.outlook.thresholds
        candidates: list[float] = thresholds[self.outlook.at_recalls(_CANDIDATES)].tolist()
        certified = [each for each in candidates if self.certifies(each, level)]
        return min(certified, default=float(thresholds[self.outlook.last_with(level)]))

    def recall_forgone(self, threshold: float, level: float) -> float:
        """By stopping at this threshold, short of the lowest that should give that precision."""
        recall = self.outlook.recall
        reached = recall[self.outlook.thresholds >= threshold].max(initial=0)
        return float(recall[self.outlook.last_with(level)] - reached)

    def growth_to_certify(self, level: float, n_documents: int) -> float | None:
        """By what factor the held-out labels must grow. None if no corpus of this size would do."""
        growths = []
        for at in self.outlook.at_recalls(_CANDIDATES):
            is_flagged = self._flags(self.outlook.thresholds[at])
            weights = self.survey.weights[is_flagged]
            if not (n := effective_size(weights)):
                continue
            seen = np.average(self.survey.truth[is_flagged, self.column], weights=weights)
            likely = np.average([seen, self.outlook.precision[at]], weights=[n, _OUTLOOK_WEIGHT])
            needed = labels_to_show(level, float(likely))
            if needed <= self.outlook.flagged[at] * n_documents:
                growths.append(needed / n)
        return min(growths, default=None)

    def _flags(self, threshold: float) -> Mask:
        return self.survey.as_new[:, self.column].astype(float) >= threshold
