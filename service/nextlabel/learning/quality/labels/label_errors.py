"""Which labels are likeliest to be wrong: those that the other labels speak against."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.quality.evaluation import Predicted
from nextlabel.learning.quality.labels import noise_rates
from nextlabel.learning.quality.labels.noise_rates import Evidence, NoiseRates
from nextlabel.learning.task import Labels

_FOLDS = 10
_FOLDS_WITH_MANY_CLASSES = 3
_CAUTION = 5  # times the usual penalty, so that one wrong label does not cast doubt on its like


@dataclass(frozen=True)
class Origins:
    """Who gave the labels that a model has learnt from. Annotators are numbered from 0.

    Rates of error are learnt from each document's first vote. Later votes and decisions go mostly
    to doubtful labels, and the labels that they leave would look cleaner than they are.
    """

    first: Labels  # each document's first vote
    annotators: Ints  # (labels,): whose that is
    seconders: Sparse  # (labels, annotators): 1 for each who voted later
    is_decided: Mask  # (labels,): by a lead, so that the model's label is known to be right


@dataclass(frozen=True)
class Doubts:
    """The labels that a model which had not seen them would not give, the worst first."""

    rows: Ints  # (labels,)
    scores: Floats  # (labels,): 1 less that model's probability of the label
    chances: Floats  # (labels,): that the label is wrong, if its votes all agree
    suggested: Sparse  # (labels, classes): what it would give
    confidence: Floats  # (labels,): its probability of that


def find(model: Model, refit: Callable[[Ints, Recipe], Model], origins: Origins) -> Doubts:
    """By cross-validation. `refit` takes the positions of the labels to learn from."""
    n = len(model.labels.rows)
    folds = _folds(model.labels)
    recipe = replace(model.recipe, c=model.recipe.c / _CAUTION)
    scores, confidence = np.zeros(n), np.zeros(n)
    suggested = np.zeros((n, model.task.n_classes), bool)
    if_right, if_wrong = np.zeros((2, n, len(noise_rates.POWERS)))
    for fold in np.unique(folds):
        fold_model = refit(np.flatnonzero(folds != fold), recipe)
        if not fold_model.is_informed:
            continue
        held_out = np.flatnonzero(folds == fold)
        given = model.labels[held_out].meant()
        predicted = Predicted.of(fold_model, model.labels.rows[held_out])
        support = fold_model.confidence(predicted.probabilities, given)
        is_doubted = (predicted.chosen != given).any(axis=1) & (predicted.confidence > support)
        scores[held_out] = np.where(is_doubted, 1 - support, 0)
        suggested[held_out] = predicted.chosen
        confidence[held_out] = predicted.confidence
        evidence = _evidence(origins, held_out, predicted.probabilities, given)
        if_right[held_out], if_wrong[held_out] = evidence.if_right, evidence.if_wrong

    chances = _chances(Evidence(if_right, if_wrong), origins, recipe)
    doubted = np.flatnonzero(scores)
    order = doubted[np.argsort(-chances[doubted], kind="stable")]
    rows = model.labels.rows[order]
    return Doubts(rows, scores[order], chances[order], Sparse(suggested[order]), confidence[order])


def _evidence(origins: Origins, positions: Ints, probabilities: Floats, given: Mask) -> Evidence:
    """On the first votes at these positions, whose labels are now `given`."""
    first = origins.first[positions].meant()
    is_decided = origins.is_decided[positions, None]
    is_overruled = is_decided & (first != given).any(axis=1, keepdims=True)
    evidence = Evidence.of(origins.first.task, probabilities, np.where(is_decided, given, first))
    # A decision shows the true class, and so rules out one of the two cases.
    if_wrong = np.where(is_decided, -np.inf, evidence.if_wrong)
    return Evidence(
        if_right=np.where(is_overruled, -np.inf, evidence.if_right),
        if_wrong=np.where(is_overruled, evidence.if_right, if_wrong),
    )


def _chances(evidence: Evidence, origins: Origins, recipe: Recipe) -> Floats:
    n_annotators, is_calibrated = origins.seconders.shape[1], recipe.method.is_calibrated
    rates = NoiseRates.fit(evidence, origins.annotators, n_annotators, is_calibrated=is_calibrated)
    alone = rates.chances(evidence, origins.annotators)
    # If the label is wrong, then everyone who gave it has slipped.
    support = origins.seconders @ special.logit(rates.means)
    chances: Floats = special.expit(special.logit(alone) + support)
    return chances


def _folds(labels: Labels) -> Ints:
    """(labels,): the fold in which each is held out."""
    shuffled = np.random.default_rng(0).permutation(len(labels.rows))
    if not labels.task.has_many_classes:
        return shuffled % _FOLDS
    # So few folds are stratified, or else a small class would often be held out whole.
    order = np.lexsort((shuffled, labels.targets.argmax(axis=1)))
    return np.argsort(order) % _FOLDS_WITH_MANY_CLASSES
