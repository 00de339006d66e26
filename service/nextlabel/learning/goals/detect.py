"""`detect`: a classifier for one class, with the best F1, or the most recall at some precision."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.goals.base import Assessment, Goal, Project, Stopping
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.predictor import Cut, Predictor
from nextlabel.learning.quality.detection import Calibration, Outlook, Rates
from nextlabel.learning.quality.evaluation import Interval

_CANDIDATES = 40  # thresholds at which a precision is tested
_CURVE_POINTS = 12


@dataclass(frozen=True)
class Point:
    threshold: float
    precision: Interval | None
    recall: Interval | None


@dataclass(frozen=True)
class Figures:
    threshold: float | None = None
    precision: Interval | None = None
    recall: Interval | None = None
    f1: Interval | None = None
    certified: bool | None = None
    more_labels: int | None = None
    curve: tuple[Point, ...] = ()
    reason: str | None = None


class Detect(Goal):
    kind = "detect"
    has_target = True
    level_name = "precision"
    audit_share = 0.25
    favours_target = True

    def audit_rates(self, model: Model, rows: Ints) -> Floats:
        if not (model.has_opinion and len(rows)):
            return np.ones(len(rows))
        score = partial(_probability, model.predictor(), self.target)
        scores = model.index.map_features(rows, score, width=model.task.n_classes)
        above = np.searchsorted(np.sort(-scores), -scores) / len(rows)
        rates: Floats = 1 / (above + max(scores.mean() / 2, 1 / len(rows)))
        return rates

    def cut(self, project: Project) -> Cut | None:
        if not project.model.has_opinion:
            return None
        outlook = self._outlook(project)
        if self.level is None:
            return Cut(self.target, float(outlook.thresholds[outlook.f1.argmax()]))
        for threshold in outlook.thresholds[outlook.at_recalls(_CANDIDATES)][::-1].tolist():
            precision = self._rates(project, threshold).precision
            if project.survey.is_enough and precision and precision.low >= self.level:
                return Cut(self.target, threshold)
        hopeful = outlook.thresholds[outlook.precision >= self.level]
        return Cut(self.target, float(hopeful[-1] if len(hopeful) else outlook.thresholds[0]))

    def assess(self, project: Project, min_gain: float) -> Assessment:
        cut = project.model.cut
        if not (cut and project.survey.is_enough):
            return Assessment(Stopping("too_early", ""), Figures())
        rates = self._rates(project, cut.threshold)
        return Assessment(Stopping("continue", ""), Figures(cut.threshold, **vars(rates)))

    def _rates(self, project: Project, threshold: float) -> Rates:
        survey = project.survey
        is_flagged = survey.as_new[:, self.target] >= threshold
        return Rates.of(is_flagged, survey.truth[:, self.target], survey.weights)

    def _outlook(self, project: Project) -> Outlook:
        scores = project.survey.pool[:, self.target]
        return Outlook.of(scores, Calibration.fit(project.survey, self.target)(scores))


def _probability(predictor: Predictor, column: int, features: Features) -> Floats:
    return predictor.predict_new(features)[:, column]
