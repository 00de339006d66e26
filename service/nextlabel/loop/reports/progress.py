"""How good the model is, how it got there, and whether to stop."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nextlabel.learning.goals import Assessment, Criteria, Project, Stopping
from nextlabel.learning.goals.base import MIN_GAIN, MIN_RECALL
from nextlabel.learning.quality.audit.curve import Point
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.loop.classes import goal
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.models import projects
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.reports import checkpoints
from nextlabel.loop.reports.checkpoints import Checkpoint, Lag
from nextlabel.loop.reports.figures import (
    breakdown,
    class_figures,
    confusions,
    label_noise,
    relies_on,
    with_answers,
)
from nextlabel.loop.reports.figures.breakdown import Breakdown
from nextlabel.loop.reports.figures.class_figures import ClassFigures
from nextlabel.loop.reports.figures.confusions import Confusions
from nextlabel.loop.reports.figures.label_noise import LabelNoise
from nextlabel.loop.reports.figures.relies_on import Reliance
from nextlabel.loop.reports.figures.with_answers import WithAnswers
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, State

_NOTHING_PASSES = Stopping("too_early", "No document passes the filter.")


@dataclass(frozen=True)
class Progress:
    corpus: str
    version: int
    lag: Lag | None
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


@dataclass(frozen=True)
class _Measured:
    """What a report's estimates and advice are of: the current project, or its last checkpoint."""

    snapshot: Snapshot
    project: Project
    assessment: Assessment
    lag: Lag | None = None


def report(
    service: Service,
    corpus: Corpus,
    *,
    propagate: bool = False,
    min_gain: float = MIN_GAIN,
    min_recall: float = MIN_RECALL,
    where: Filter = EVERYTHING,
    by: str | None = None,
    fresh: bool = False,
) -> Progress:
    snapshot, current = projects.current(service, corpus, propagate=propagate)
    corpus = snapshot.fit.corpus
    if by is not None:
        catalogue.check_field(service, corpus, by, "by")
    current = _narrowed(service, snapshot, current, where)
    criteria = Criteria(min_gain, min_recall)

    # A part of the corpus may owe most of its labels to the last few requests.
    may_lag = not (fresh or where or by is not None)
    measured = _at_checkpoint(service, snapshot, current, criteria) if may_lag else None
    measured = measured or _Measured(snapshot, current, goal.of(corpus).assess(current, criteria))

    project = measured.project
    accuracy, baseline = project.accuracy, project.baseline
    is_empty = bool(where) and not (current.n_documents or current.n_unbuilt)
    return Progress(
        corpus=corpus.name,
        version=corpus.version,
        lag=measured.lag,
        documents=current.n_documents,
        labels=int(current.is_own_label.sum()),
        audit=len(current.design.audit),
        filtered_audit=len(current.design.ahead),
        test=len(current.design.test.rows),
        accuracy=accuracy,
        reason=None if accuracy else project.why_no_accuracy(),
        label_noise=_label_noise(service, current, measured),
        baseline=baseline.estimate if baseline else None,
        goal=_goal(corpus, measured.assessment.figures),
        classes=class_figures.report(current, project),
        share_reason=None if project.shares else project.design.why_too_small(),
        curve=project.curve,
        stopping=_NOTHING_PASSES if is_empty else measured.assessment.stopping,
        relies_on=relies_on.report(measured.snapshot, propagate=propagate),
        with_answers=with_answers.report(project),
        confusions=confusions.of(project),
        breakdown=None if by is None else breakdown.report(service, snapshot, current, by),
    )


def _at_checkpoint(
    service: Service, snapshot: Snapshot, current: Project, criteria: Criteria
) -> _Measured | None:
    """None where leaving out the newest labels could mislead."""
    corpus = snapshot.fit.corpus
    aim = goal.of(corpus)
    if (
        len(current.times) < checkpoints.FEWEST_LABELS
        or not aim.may_lag
        or corpus.favoured  # the weights of an uneven audit change with every draw
        or current.model.classifier.n_labels > len(current.times)  # some are not indexed yet
        or current.is_exhausted
    ):
        return None
    checkpoint = Checkpoint.of(service, snapshot)
    earlier, project = checkpoint.rewind(current)
    n_audit = len(project.design.audit)
    if n_audit < min(FEWEST_HELD_OUT, len(current.design.audit)):
        return None  # whoever waits for a first estimate sees each label count towards it
    assessment = aim.assess(project, criteria)
    # Going on for a few labels too many does little harm. Other advice needs every label.
    if checkpoint.lag and assessment.stopping.advice != "continue":
        return None
    return _Measured(earlier, project, assessment, checkpoint.lag)


def _label_noise(service: Service, current: Project, measured: _Measured) -> LabelNoise:
    """It depends on every vote, so it is kept only for the current version."""
    name = "noise_at_checkpoint" if measured.lag else "noise"
    assess = partial(label_noise.report, service, measured.snapshot, measured.project)
    return current.cached(name, LabelNoise, assess)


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
