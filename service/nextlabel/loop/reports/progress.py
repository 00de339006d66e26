"""How good the model is, how it got there, and whether to stop."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.goals import Project, Stopping
from nextlabel.learning.goals.base import MIN_GAIN, MIN_RECALL
from nextlabel.learning.quality import evaluation, explanation
from nextlabel.learning.quality.audit.curve import Point
from nextlabel.learning.quality.audit.rates import Rates
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.learning.quality.evaluation import Interval, Predicted
from nextlabel.loop.classes import goal
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.models import projects
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.reports import breakdown, confusions, label_noise, relies_on
from nextlabel.loop.reports.breakdown import Breakdown
from nextlabel.loop.reports.confusions import Confusions
from nextlabel.loop.reports.label_noise import LabelNoise
from nextlabel.loop.reports.relies_on import Reliance
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, State

_SHARE_CELLS = 1_000_000
_NOTHING_PASSES = Stopping("too_early", "No document passes the filter.")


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
class WithAnswers:
    """How the model does on documents that a teacher has answered."""

    documents: int
    held_out: int
    accuracy: Interval | None
    reason: str | None


@dataclass(frozen=True)
class Progress:
    corpus: str
    version: int
    documents: int
    labels: int
    audit: int
    filtered_audit: int
    test: int
    accuracy: Interval | None
    reason: str | None
    label_noise: LabelNoise
    baseline: float | None
    goal: dict[str, Any]
    classes: list[ClassFigures]
    share_reason: str | None
    curve: list[Point]
    stopping: Stopping
    relies_on: Reliance
    with_answers: WithAnswers | None
    confusions: Confusions | None
    breakdown: Breakdown | None


def report(
    service: Service,
    corpus: Corpus,
    *,
    propagate: bool = False,
    min_gain: float = MIN_GAIN,
    min_recall: float = MIN_RECALL,
    where: Filter = EVERYTHING,
    by: str | None = None,
) -> Progress:
    snapshot, project = projects.current(service, corpus, propagate=propagate)
    corpus = snapshot.fit.corpus
    if by is not None:
        catalogue.check_field(service, corpus, by, "by")
    project = _narrowed(service, snapshot, replace(project, min_recall=min_recall), where)
    assessment = goal.of(corpus).assess(project, min_gain)
    if where and not (project.n_documents or project.n_unbuilt):
        assessment = replace(assessment, stopping=_NOTHING_PASSES)
    shares = project.shares
    baseline = project.baseline
    return Progress(
        corpus=corpus.name,
        version=corpus.version,
        documents=project.n_documents,
        labels=int(project.is_own_label.sum()),
        audit=len(project.design.audit),
        filtered_audit=len(project.design.ahead),
        test=len(project.design.test.rows),
        accuracy=project.accuracy,
        reason=None if project.accuracy else project.why_no_accuracy(),
        label_noise=label_noise.report(service, snapshot, project),
        baseline=baseline.estimate if baseline else None,
        goal=_goal(corpus, assessment.figures),
        classes=_classes(project, shares),
        share_reason=project.design.why_too_small() if not shares else None,
        curve=project.curve,
        stopping=assessment.stopping,
        relies_on=relies_on.report(snapshot, propagate=propagate),
        with_answers=_with_answers(project),
        confusions=confusions.of(project),
        breakdown=None if by is None else breakdown.report(service, snapshot, project, by),
    )


def _narrowed(service: Service, snapshot: Snapshot, whole: Project, where: Filter) -> Project:
    if not where:
        return whole
    corpus = snapshot.fit.corpus
    is_open = service.truth.states(corpus).mask(State.SELECTABLE, lacking=State.LABELLED)
    unbuilt = np.setdiff1d(np.flatnonzero(is_open), snapshot.build.serials, assume_unique=True)
    n_unbuilt = int(catalogue.passing(service, corpus, where, unbuilt).sum())
    return projects.part(service, snapshot, whole, snapshot.passing(service, where), n_unbuilt)


def _goal(corpus: Corpus, figures: object) -> dict[str, Any]:
    stated: dict[str, Any] = {"kind": corpus.goal.kind, "wanted": corpus.goal.level}
    if corpus.goal.target is not None:
        stated["class"] = corpus.classes[corpus.goal.target]
    return stated | (vars(figures) if figures else {})


def _with_answers(project: Project) -> WithAnswers | None:
    model, survey = project.model, project.survey
    if not (teachers := model.index.teachers.each):
        return None
    answered = np.unique(np.concatenate([teacher.answered for teacher in teachers]))
    answered = answered[project.design.scope[answered]]
    is_answered = np.isin(survey.rows, answered)
    n = int(np.count_nonzero(is_answered & survey.is_held_out))
    if n < FEWEST_HELD_OUT:
        reason = (
            f"Too little to tell: it takes {FEWEST_HELD_OUT} held-out labels of documents that "
            f"have answers, and there are {n}."
        )
        return WithAnswers(len(answered), n, None, reason)
    is_right = (model.decide(survey.as_is) == survey.truth).all(axis=1)
    accuracy = evaluation.weighted_wilson(is_right[is_answered], survey.weights[is_answered])
    return WithAnswers(len(answered), n, accuracy, None)


def _classes(project: Project, shares: list[Interval]) -> list[ClassFigures]:
    model, survey = project.model, project.survey
    rows = np.flatnonzero(project.design.scope)
    most = _SHARE_CELLS // max(100, model.task.n_classes)
    some = rows[arrays.evenly_spaced(len(rows), most)]
    n_labels = model.classifier.counts
    if project.whole:
        n_labels = model.labels[np.flatnonzero(project.is_own_label)].meant().sum(axis=0)
    usual = Predicted.of(model, some, propagate=project.propagate).chosen
    predicted_shares = usual.sum(axis=0) / max(1, len(usual))
    predicted = model.decide(survey.as_new)
    n_held_out = survey.truth[survey.is_held_out].sum(axis=0)
    words = explanation.class_words(model, arrays.evenly_spaced(len(model.index), most))

    def figures(column: int, name: str) -> ClassFigures:
        rates = Rates(None, None, None)
        if model.has_opinion and survey.is_enough:
            rates = Rates.of(predicted[:, column], survey.truth[:, column], survey.weights)
        return ClassFigures(
            name=name,
            labels=int(n_labels[column]),
            held_out=int(n_held_out[column]),
            share=shares[column] if shares else None,
            predicted_share=float(predicted_shares[column]) if model.has_opinion else 0.0,
            precision=rates.precision,
            recall=rates.recall,
            words=words[column],
        )

    return [figures(column, name) for column, name in enumerate(project.class_names)]
