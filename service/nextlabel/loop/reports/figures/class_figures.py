"""How common each class is, and how well the model knows it."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Ints
from nextlabel.learning.goals import Project
from nextlabel.learning.quality import explanation
from nextlabel.learning.quality.audit.rates import Rates
from nextlabel.learning.quality.evaluation import Interval, Predicted

_SAMPLE_CELLS = 1_000_000  # of documents × classes


@dataclass(frozen=True)
class ClassFigures:
    name: str
    labels: int
    held_out: int
    share: Interval | None
    predicted_share: float
    precision: Interval | None
    recall: Interval | None
    words: list[str]


@dataclass(frozen=True)
class _FromSample:
    """What the model's predictions for a sample of the documents show of each class."""

    predicted_shares: list[float]
    words: list[list[str]]


def report(current: Project, measured: Project) -> list[ClassFigures]:
    """The counts are of the `current` project, and all else is of the `measured` one."""
    model, survey, shares = measured.model, measured.survey, measured.shares
    sampled = measured.cached("class_sample", _FromSample, lambda: _from_sample(measured))
    predicted = model.decide(survey.as_new)
    n_labels, n_held_out = _count_labels(current), _count_held_out(current, measured)

    def figures(column: int, name: str) -> ClassFigures:
        rates = Rates(None, None, None)
        if model.has_opinion and survey.is_enough:
            rates = Rates.of(predicted[:, column], survey.truth[:, column], survey.weights)
        return ClassFigures(
            name=name,
            labels=int(n_labels[column]),
            held_out=int(n_held_out[column]),
            share=shares[column] if shares else None,
            predicted_share=sampled.predicted_shares[column] if model.has_opinion else 0.0,
            precision=rates.precision,
            recall=rates.recall,
            words=sampled.words[column],
        )

    return [figures(column, name) for column, name in enumerate(current.class_names)]


def _from_sample(project: Project) -> _FromSample:
    model = project.model
    most = _SAMPLE_CELLS // max(100, model.task.n_classes)
    rows = np.flatnonzero(project.design.scope)
    some = rows[arrays.evenly_spaced(len(rows), most)]
    chosen = Predicted.of(model, some, propagate=project.propagate).chosen
    shares = chosen.sum(axis=0) / max(1, len(chosen))
    words = explanation.class_words(model, arrays.evenly_spaced(len(model.index), most))
    return _FromSample(shares.tolist(), words)


def _count_labels(project: Project) -> Ints:
    if not project.whole:
        return project.model.classifier.counts  # with any of documents that came after the build
    counts: Ints = project.model.labels[np.flatnonzero(project.is_own_label)].meant().sum(axis=0)
    return counts


def _count_held_out(current: Project, measured: Project) -> Ints:
    survey, labels = measured.survey, current.model.labels
    is_new = np.isin(labels.rows, np.setdiff1d(current.design.audit, survey.rows[survey.is_audit]))
    held_out = np.vstack([survey.truth[survey.is_held_out], labels[np.flatnonzero(is_new)].meant()])
    counts: Ints = held_out.sum(axis=0)
    return counts
