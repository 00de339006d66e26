"""Uncertainty sampling: ask where the classifier is least sure."""

import numpy as np

from nextlabel.learning.arrays import Floats, leads
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies.base import Options, Picks, Request

_POOL_SAMPLE = 20_000


def entropy(model: Model, features: Features, options: Options) -> Floats:
    """Equation 7 of the paper, in nats."""
    answers = _questions(model, features)
    entropies: Floats = -(answers * np.log(answers.clip(min=1e-30))).sum(axis=(1, 2))
    return entropies


def least_confident(model: Model, features: Features, options: Options) -> Floats:
    return model.task.doubt(model.predict_new(features))


def margin(model: Model, features: Features, options: Options) -> Floats:
    """One less the lead of the likeliest answer over the next, in the closest question."""
    closeness: Floats = 1 - leads(_questions(model, features)).min(axis=1)
    return closeness


def density(request: Request) -> Picks:
    """Entropy × (mean cosine with the pool)^β. The mean is one product with the pool's centre."""
    sample = request.model.index.profiles(request.rows[:_POOL_SAMPLE]).normalised()
    centre = sample.transpose_dot(np.full((len(sample), 1), 1 / len(sample), np.float32))

    def likeness(model: Model, features: Features) -> Floats:
        return (model.index.profiles_of(features).normalised() @ centre)[:, 0].clip(min=0)

    weights = request.model.score(request.rows, likeness) ** request.options.beta
    return request.best(request.measured(entropy) * weights)


def gaps(model: Model, features: Features, options: Options) -> Floats:
    """How far the logits are from another decision."""
    return model.task.kind.decision_gaps(
        model.classifier.logits(features), model.classifier.threshold
    )


def _questions(model: Model, features: Features) -> Floats:
    return model.task.questions(model.predict_new(features))
