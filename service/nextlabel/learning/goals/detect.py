"""`detect`: a classifier for one class, with the best F1, or the most recall at some precision."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Criteria, Goal, Stopping
from nextlabel.learning.goals.project import Project
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.predictor import Cut, Predictor
from nextlabel.learning.quality.audit.detection import Detector, Outlook
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.learning.quality.wording import counted, percent, there_are

FEWEST_LABELS = 200
FEWEST_OF_CLASS = 10  # held-out labels
_CURVE_POINTS = 12
_MOST_RECALL_FORGONE = 0.1  # for want of audit labels, at a certified threshold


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
    curve: list[Point] = field(default_factory=list)
    reason: str | None = None


class Detect(Goal):
    kind = "detect"
    has_target = True
    level_name = "precision"
    audit_share = 0.25
    favours_target = True

    def audit_rates(self, model: Model, rows: Ints) -> Floats:
        """In inverse proportion to rank, so that each doubling of the rank gets as many draws."""
        if not model.has_opinion:
            return np.ones(len(rows))
        scores = _scores(model, rows, self.target)
        ranks = np.searchsorted(np.sort(-scores), -scores)
        rates: Floats = 1 / (ranks + max(1, scores.sum() / 2))
        return rates

    def cut(self, project: Project) -> Cut | None:
        if not project.model.has_opinion:
            return None

        def choose() -> Cut:
            detector = Detector(project.survey, self.target)
            if self.level is None:
                return Cut(self.target, detector.threshold_for_f1())
            return Cut(self.target, detector.threshold_for_precision(self.level))

        return project.cached("cut", Cut, choose)

    def assess(self, project: Project, criteria: Criteria) -> Assessment:
        certified = None if self.level is None else False
        cut = project.model.cut
        if not (cut and project.survey.is_enough):
            why = project.why_no_accuracy()
            figures = Figures(cut.threshold if cut else None, certified=certified, reason=why)
            stopping = Stopping("too_early", why)
        else:
            detector = Detector(project.survey, self.target)
            figures = _figures(detector, cut.threshold)
            if self.level is not None:
                more = _more_labels(project, detector, cut.threshold, self.level)
                figures = replace(figures, certified=more == 0, more_labels=more)
            stopping = self._advise(project, detector, figures, criteria.min_gain)
        return Assessment(EXHAUSTED if project.is_exhausted else stopping, figures)

    def _advise(
        self, project: Project, detector: Detector, figures: Figures, min_gain: float
    ) -> Stopping:
        if why := _why_too_early(project, self.target):
            return Stopping("too_early", why)
        if self.level is None:
            objection = _no_better_than_flagging_all(detector, figures)
        else:
            objection = _short_of_precision(project, detector, figures, self.level)
        if objection:
            return Stopping("continue", objection)

        n, gain = len(project.times), _doubling_gain(project, detector)
        why = (
            f"Going from {n // 2:,} labels to {n:,} added about {100 * max(0, gain):.1f} points of "
            f"F1. Stopping is advised when that falls below {100 * min_gain:g}."
        )
        if self.level:
            why = f"A precision of {percent(self.level)} is certified. {why}"
        return Stopping("stop" if gain < min_gain else "continue", why)


def _figures(detector: Detector, threshold: float) -> Figures:
    outlook = detector.outlook
    thresholds = {threshold, *outlook.thresholds[outlook.at_recalls(_CURVE_POINTS)].tolist()}
    rates = {each: detector.rates(each) for each in sorted(thresholds, reverse=True)}
    curve = [Point(each, there.precision, there.recall) for each, there in rates.items()]
    own = rates[threshold]
    reason = None
    if not own.recall:
        reason = "No held-out label has the class yet."
    elif not own.precision:
        reason = "No held-out document reaches the threshold yet."
    return Figures(threshold, own.precision, own.recall, own.f1, curve=curve, reason=reason)


def _more_labels(
    project: Project, detector: Detector, threshold: float, level: float
) -> int | None:
    """How many more it should take to certify the precision: 0 if it is, None if none would do."""
    if detector.certifies(threshold, level):
        return 0
    if (growth := detector.growth_to_certify(level, project.n_documents)) is None:
        return None
    in_tens = 10 * max(1, math.ceil((growth - 1) * len(project.times) / 10))
    n_open = int(project.open_rows.sum()) + project.n_unbuilt
    return min(in_tens, n_open) or None


def _why_too_early(project: Project, column: int) -> str | None:
    n, survey = len(project.times), project.survey
    if n < FEWEST_LABELS:
        return f"It takes {FEWEST_LABELS} labels to tell, and {there_are(n)}."
    if (n_of_class := survey.truth[survey.is_held_out, column].sum()) < FEWEST_OF_CLASS:
        return (
            f"It takes {FEWEST_OF_CLASS} held-out labels of {project.class_names[column]!r} to "
            f"tell, and it has {n_of_class}."
        )
    return None


def _no_better_than_flagging_all(detector: Detector, figures: Figures) -> str | None:
    baseline = detector.rates(0).f1
    if baseline and figures.f1 and figures.f1.low <= baseline.estimate:
        return (
            "The model is not yet shown to be better than flagging every text, which has an F1 "
            f"of {baseline.estimate:.0%}."
        )
    return None


def _short_of_precision(
    project: Project, detector: Detector, figures: Figures, level: float
) -> str | None:
    wanted = f"A precision of {percent(level)}"
    if figures.more_labels is None:
        return (
            f"{wanted} is beyond this model, as far as the labels show. More labels, an encoder "
            "or a teacher may bring it within reach."
        )
    if figures.more_labels:
        why = f"{wanted} cannot be certified yet."
        why += f" That should take about {counted(figures.more_labels, 'more label')}."
    elif (forgone := detector.recall_forgone(figures.threshold or 0, level)) > _MOST_RECALL_FORGONE:
        why = f"{wanted} is certified, and more labels may certify a lower threshold."
        why += f" That would add up to {100 * forgone:.0f} points of recall."
    else:
        return None
    in_pool = np.flatnonzero((project.design.keys() < project.design.share) & project.open_rows)
    if (_scores(project.model, in_pool, detector.column) >= (figures.threshold or 0)).any():
        return why
    return f"{why} The audit has drawn all the flagged documents in its pool: raise `audit_share`."


def _doubling_gain(project: Project, detector: Detector) -> float:
    """How much the expected F1 has risen since the model had half as many labels."""
    model = project.model

    def measure() -> float:
        features = model.index.features_as_new(project.unseen)
        half = project.refit(np.sort(project.order[: len(project.order) // 2]), model.recipe)
        now = model.predict_new(features, propagate=project.propagate)[:, detector.column]
        then = half.predict_new(features, propagate=project.propagate)[:, detector.column]
        chances = detector.chances(now)
        return float(Outlook.of(now, chances).f1.max() - Outlook.of(then, chances).f1.max())

    return project.cached("f1_gain", float, measure)


def _scores(model: Model, rows: Ints, column: int) -> Floats:
    """(rows,): the probability of one class."""
    if not len(rows):
        return np.zeros(0)
    score = partial(_probability, model.predictor(), column)
    return model.index.map_features(rows, score, width=model.task.n_classes)


def _probability(predictor: Predictor, column: int, features: Features) -> Floats:
    return predictor.predict_new(features)[:, column]
