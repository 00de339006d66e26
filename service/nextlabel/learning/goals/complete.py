"""`complete`: a label on every document, most of them right, with the least work by people."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.goals.base import EXHAUSTED, Assessment, Criteria, Goal, Stopping
from nextlabel.learning.goals.project import Project
from nextlabel.learning.quality.audit import totals
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.learning.quality.wording import counted, percent, percent_rounded_down

_USUAL_ACCURACY = 0.95
_CURVE_STEPS = 20


@dataclass(frozen=True)
class Point:
    """If people had labelled so many, the most doubtful first, and the model got no better."""

    by_people: int
    expected_accuracy: float


@dataclass(frozen=True)
class Figures:
    by_people: int
    by_model: int
    accuracy: Interval | None = None
    unmeasured: int = 0
    certified: bool = False
    more_labels: int | None = None
    curve: list[Point] = field(default_factory=list)
    reason: str | None = None


class Complete(Goal):
    kind = "complete"
    level_name = "accuracy"
    usual_level = _USUAL_ACCURACY
    audit_share = 0.2
    is_about_corpus = True

    def assess(self, project: Project, criteria: Criteria) -> Assessment:
        wanted = self.level or _USUAL_ACCURACY
        measure = partial(_figures, project, wanted)
        figures = project.cached("completion", Figures, measure)
        if not figures.accuracy:
            too_early = Stopping("too_early", figures.reason or "")
            return Assessment(EXHAUSTED if project.is_exhausted else too_early, figures)

        found = (
            f"With people's labels on {counted(figures.by_people, 'document')} and the model's on "
            f"{figures.by_model:,}, at least {percent_rounded_down(figures.accuracy.low)} are "
            "right, with 95% confidence."
        )
        if figures.unmeasured:
            found += (
                f" That counts as wrong about {figures.unmeasured:,} that the audit says nothing "
                "of: those that are blank, skipped or newly added."
            )
        if figures.certified:
            stopping = Stopping("stop", f"{found} That meets the goal of {percent(wanted)}.")
        elif project.is_exhausted:
            stopping = Stopping("stop", f"{EXHAUSTED.reason} {found}")
        else:
            more = f"should take about {counted(figures.more_labels or 0, 'more label')}"
            stopping = Stopping("continue", f"{found} Confirming {percent(wanted)} {more}.")
        return Assessment(stopping, figures)


def _figures(project: Project, wanted: float) -> Figures:
    by_people = int(project.is_own_label.sum()) + len(project.design.test.rows)
    by_model = project.n_documents - by_people + project.n_unbuilt
    if project.n_unbuilt:
        why = f"Documents that are still being indexed: {project.n_unbuilt:,}."
        return Figures(by_people, by_model, reason=why)
    if not (accuracy := totals.corpus_accuracy(project.model, project.census)):
        return Figures(by_people, by_model, reason=project.design.why_too_small())

    labels, left = _mistakes_left(project)
    is_confirmed = 1 - (1 - accuracy.low) * left >= wanted
    expected = 1 - (1 - accuracy.estimate) * left
    steps = np.unique(np.linspace(0, len(left) - 1, _CURVE_STEPS + 1).astype(int))
    return Figures(
        by_people,
        by_model,
        accuracy,
        unmeasured=round(min(by_model, project.census.unmeasured)),
        certified=bool(is_confirmed[0]),
        more_labels=int(labels[is_confirmed.argmax()]),
        curve=[Point(by_people + int(labels[at]), float(expected[at])) for at in steps],
    )


def _mistakes_left(project: Project) -> tuple[Ints, Floats]:
    """Numbers of further labels from 0 on, and the share of today's mistakes left after each."""
    census = project.census
    doubts = totals.doubts(project.model, census.rest).clip(min=1e-9)
    # Copies are offered last, and each takes a label of its own.
    of_copies = np.ones(round(census.wrong_copies))
    fewest_first = np.concatenate([of_copies, np.sort(doubts * census.counts)])
    left = np.append(0, fewest_first.cumsum())[::-1]
    labels = np.round(np.arange(len(left)) / census.sampled_share).astype(int)
    return labels, left / left[0] if len(fewest_first) else left
