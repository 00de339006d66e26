"""`complete`: a label on every document, most of them right, with the least work by people."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Goal, Project, Stopping
from nextlabel.learning.quality import totals
from nextlabel.learning.quality.evaluation import Interval

_USUAL_ACCURACY = 0.95
_STEPS = 20


@dataclass(frozen=True)
class Step:
    """If people had labelled so many, the most doubtful first, and the model learnt no more."""

    by_people: int
    expected_accuracy: float


@dataclass(frozen=True)
class Figures:
    by_people: int
    by_model: int
    accuracy: Interval | None
    certified: bool
    more_labels: int | None
    curve: list[Step]
    reason: str | None


class Complete(Goal):
    kind = "complete"
    level_name = "accuracy"
    usual_level = _USUAL_ACCURACY
    audit_share = 0.2
    is_about_corpus = True

    def assess(self, project: Project, min_gain: float) -> Assessment:
        wanted = self.level or _USUAL_ACCURACY
        model, survey = project.model, project.survey
        by_people = len(project.times) + len(project.design.test.rows)
        by_model = len(model.index) - by_people + project.n_unbuilt
        accuracy = totals.corpus_accuracy(model, survey, project.corpus)
        if not accuracy or not by_people or project.n_unbuilt:
            why = _why_not(project)
            stopping = EXHAUSTED if project.is_exhausted else Stopping("too_early", why)
            return Assessment(stopping, Figures(by_people, by_model, None, False, None, [], why))

        is_certified = accuracy.low >= wanted
        curve, more = _outlook(project, by_people, accuracy, wanted)
        figures = Figures(by_people, by_model, accuracy, is_certified, more, curve, None)
        found = (
            f"With people's labels on {by_people:,} documents and the model's on {by_model:,}, "
            f"at least {accuracy.low:.1%} are right, with 95% confidence."
        )
        if is_certified:
            return Assessment(Stopping("stop", f"{found} That meets {_percent(wanted)}."), figures)
        if project.is_exhausted:
            return Assessment(Stopping("stop", f"{EXHAUSTED.reason} {found}"), figures)
        why = f"{found} Reaching {_percent(wanted)} should take at most about {more:,} more labels."
        return Assessment(Stopping("continue", why), figures)


def _outlook(
    project: Project, by_people: int, accuracy: Interval, wanted: float
) -> tuple[list[Step], int]:
    """The accuracy to expect from more labels, and how many it would take to confirm `wanted`."""
    model, corpus = project.model, project.corpus
    if not len(corpus.rest):
        return [Step(by_people, accuracy.estimate)], 0
    doubts = 1 - model.confidence(corpus.rest, model.decide(corpus.rest)).astype(float)
    mistakes = np.sort(doubts * corpus.counts)[::-1] + 1e-12
    left = np.append(mistakes[::-1].cumsum()[::-1], 0) / mistakes.sum()  # of today's mistakes
    labels = np.round(np.arange(len(left)) / corpus.sampled_share).astype(int)
    is_confirmed = (1 - accuracy.low) * left <= 1 - wanted
    steps = np.unique(np.linspace(0, len(left) - 1, _STEPS + 1).astype(int))
    curve = [
        Step(by_people + int(labels[at]), 1 - (1 - accuracy.estimate) * float(left[at]))
        for at in steps
    ]
    return curve, int(labels[is_confirmed.argmax()])


def _why_not(project: Project) -> str:
    if project.n_unbuilt:
        return f"Documents that are still being indexed: {project.n_unbuilt:,}."
    return project.design.why_too_small()


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
