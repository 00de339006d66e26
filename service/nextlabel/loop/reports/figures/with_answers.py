"""How the model does on documents that a teacher has answered."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.goals import Project
from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT, too_few
from nextlabel.learning.quality.evaluation import Interval


@dataclass(frozen=True)
class WithAnswers:
    documents: int
    held_out: int
    accuracy: Interval | None
    reason: str | None


def report(project: Project) -> WithAnswers | None:
    """None if there is no teacher."""
    model, survey = project.model, project.survey
    if not (teachers := model.index.teachers.each):
        return None
    answered = np.unique(np.concatenate([teacher.answered for teacher in teachers]))
    answered = answered[project.design.scope[answered]]
    is_answered = np.isin(survey.rows, answered)
    n = int(np.count_nonzero(is_answered & survey.is_held_out))
    if n < FEWEST_HELD_OUT:
        reason = too_few("held-out labels of documents that have answers", n)
        return WithAnswers(len(answered), n, None, reason)
    is_right = (model.decide(survey.as_is) == survey.truth).all(axis=1)
    accuracy = evaluation.weighted_wilson(is_right[is_answered], survey.weights[is_answered])
    return WithAnswers(len(answered), n, accuracy, None)
