"""Which classes the model mistakes for which, on new texts, by the labels that measure it."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Mask
from nextlabel.learning.goals import Project
from nextlabel.learning.quality.audit import confusion
from nextlabel.learning.quality.audit.confusion import Check, Confusion

MOST = 30  # which is every mistake that there can be among six classes


@dataclass(frozen=True)
class Confusions:
    labels: int  # the held-out ones, and any others in the audit's pool
    items: list[Confusion]
    labelled: dict[str, int]  # by class, how many of those labels have it
    predicted: dict[str, int]  # by class, to how many held-out documents the model gave it


def of(project: Project) -> Confusions | None:
    """None for as long as there is no accuracy."""
    model, survey, names = project.model, project.survey, project.class_names
    if not (model.has_opinion and survey.is_enough):
        return None
    predicted = model.decide(survey.as_new)

    def named(chosen: Mask) -> list[frozenset[str]]:
        return [frozenset(names[column] for column in np.flatnonzero(row)) for row in chosen]

    def totals(chosen: Mask) -> dict[str, int]:
        return dict(zip(names, chosen.sum(axis=0).tolist(), strict=True))

    checks = list(map(Check, named(survey.truth), named(predicted), survey.weights.tolist()))
    return Confusions(
        labels=len(checks),
        items=confusion.commonest(checks, MOST, multi_label=model.task.multi_label),
        labelled=totals(survey.truth),
        predicted=totals(predicted[survey.is_held_out]),
    )
