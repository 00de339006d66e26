"""Uncertainty sampling: ask where the classifier is least sure."""

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.features import Features
from nextlabel.learning.model import Model
from nextlabel.learning.strategies.base import Options, Picks, Request

_POOL_SAMPLE = 20_000


def entropy(model: Model, features: Features, options: Options) -> Floats:
    """Equation 7 of the paper, in nats."""
    entropies: Floats = special.entr(_questions(model, features)).sum(axis=(1, 2))
    return entropies


def least_confident(model: Model, features: Features, options: Options) -> Floats:
    return model.task.doubt(model.predict_new(features))


def margin(model: Model, features: Features, options: Options) -> Floats:
    """One less the lead of the likeliest answer over the next, in the closest question."""
    closeness: Floats = 1 - leads(_questions(model, features)).min(axis=1)
    return closeness


def density(request: Request) -> Picks:
    """Entropy × (mean cosine with the pool)^β. The mean is one product with the pool's centre."""
    profiles = request.model.index.profiles
    sample = profiles(request.rows[:_POOL_SAMPLE]).units()
    centre = sample.gather(np.full((len(sample), 1), 1 / len(sample), np.float32))

    def likeness(rows: Ints) -> Floats:
        return (profiles(rows).units() @ centre)[:, 0].clip(min=0)

    weights = request.model.score(request.rows, likeness) ** request.options.beta
    return request.best(request.measured(entropy) * weights)


def gaps(model: Model, features: Features, options: Options) -> Floats:
    """How far the logits are from another decision."""
    logits = model.classifier.logits(features)
    if not model.task.multi_label:
        return leads(logits)
    distances: Floats = abs(logits - special.logit(model.classifier.threshold)).min(axis=1)
    return distances


def leads(values: Floats) -> Floats:
    """Of the highest over the next, along the last axis."""
    ranked = np.partition(values, -2, axis=-1)
    return ranked[..., -1] - ranked[..., -2]


def _questions(model: Model, features: Features) -> Floats:
    return model.task.questions(model.predict_new(features))
