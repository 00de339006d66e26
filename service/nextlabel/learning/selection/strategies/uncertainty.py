"""Uncertainty sampling: ask where the classifier is least sure."""

import numpy as np

from nextlabel.learning.arrays import Floats, leads
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.predictor import Predictor
from nextlabel.learning.selection.strategies.base import Picks, Request

_POOL_SAMPLE = 20_000


def entropy(predictor: Predictor, features: Features) -> Floats:
    """(texts,): equation 7 of the paper, in nats."""
    answers = predictor.task.questions(predictor.predict_new(features))
    terms = answers.clip(min=1e-30)
    np.log(terms, out=terms)
    terms *= answers
    entropies: Floats = -terms.sum(axis=(1, 2))
    return entropies


def least_confident(predictor: Predictor, features: Features) -> Floats:
    """(texts,): the probability that the likeliest label is wrong."""
    return predictor.task.doubt(predictor.predict_new(features))


def margin(predictor: Predictor, features: Features) -> Floats:
    """(texts,): 1 less the lead of the likeliest answer over the next, in the closest question."""
    answers = predictor.task.questions(predictor.predict_new(features))
    margins: Floats = 1 - leads(answers).min(axis=1)
    return margins


def decision_gaps(predictor: Predictor, features: Features) -> Floats:
    """(texts,): how far the logits are from giving another decision."""
    classifier = predictor.classifier
    return predictor.task.kind.decision_gaps(classifier.logits(features), classifier.threshold)


def doubts(request: Request) -> Floats:
    """(candidates,): their `closeness` to another decision, where the median gap is typical."""
    gaps = request.classifier_scores(decision_gaps)
    return closeness(gaps, float(np.median(gaps)))


def closeness(gaps: Floats, typical_gap: float) -> Floats:
    """(texts,): 1 on the border of a decision, and 1/e at the typical distance from one."""
    values: Floats = np.exp(-gaps / (typical_gap + 1e-6))
    return values


def density(request: Request) -> Picks:
    """Entropy × (mean cosine with the pool)^β. The mean is one product with the pool's centre."""
    sample = request.model.weighted_index.profiles(request.rows[:_POOL_SAMPLE]).normalised()
    centre = sample.transpose_dot(np.full((len(sample), 1), 1 / len(sample), np.float32))
    outline = request.model.weighted_index.outline()

    def similarity(features: Features) -> Floats:
        return (outline.profiles_of(features).normalised() @ centre)[:, 0].clip(min=0)

    weights = request.scores(similarity) ** request.options.beta
    return request.best(request.classifier_scores(entropy) * weights)
