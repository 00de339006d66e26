"""Which labels are likeliest to be wrong: those that the other labels speak against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse, special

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

    def tested(self, labels: Labels) -> Mask:
        """(labels, classes): the answer to put to a model: a lead's, or else the first vote."""
        return np.where(self.is_decided[:, None], labels.meant(), self.first.meant())


@dataclass(frozen=True)
class Doubts:
    """The labels that a model which had not seen them would not give, the worst first."""

    rows: Ints  # (labels,)
    scores: Floats  # (labels,): 1 less that model's probability of the label
    chances: Floats  # (labels,): that the label is wrong, if its votes all agree
    suggested: Sparse  # (labels, classes): what it would give
    confidence: Floats  # (labels,): its probability of that


@dataclass(frozen=True)
class Checks:
    """What models that had not seen them say of some labels. No annotator has a part in it."""

    scores: Floats  # as in `Doubts`, and 0 where the model agrees
    suggested: Sparse  # and empty there
    confidence: Floats
    evidence: Evidence  # on the answers that `Origins.tested` gives

    @classmethod
    def of(cls, model: Model, labels: Labels, tested: Mask) -> Self:
        """By a model that has learnt from none of the `labels`."""
        n = len(labels.rows)
        if not (n and model.is_informed):
            nothing = Evidence(*np.zeros((2, n, len(noise_rates.POWERS))))
            return cls(np.zeros(n), Sparse(tested.shape, dtype=bool), np.zeros(n), nothing)
        given = labels.meant()
        predicted = Predicted.of(model, labels.rows)
        support = model.confidence(predicted.probabilities, given)
        is_doubted = (predicted.chosen != given).any(axis=1) & (predicted.confidence > support)
        return cls(
            scores=np.where(is_doubted, 1 - support, 0).astype(float),
            suggested=Sparse(predicted.chosen & is_doubted[:, None]),
            confidence=predicted.confidence.astype(float),
            evidence=Evidence.of(labels.task, predicted.probabilities, tested),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self], positions: Sequence[Ints]) -> Self:
        """In order of position. Each part is of the labels at its `positions`."""
        order = np.argsort(np.concatenate(positions))
        return cls(
            scores=np.concatenate([part.scores for part in parts])[order],
            suggested=sparse.vstack([part.suggested for part in parts], format="csr")[order],
            confidence=np.concatenate([part.confidence for part in parts])[order],
            evidence=Evidence(
                np.vstack([part.evidence.if_right for part in parts])[order],
                np.vstack([part.evidence.if_wrong for part in parts])[order],
            ),
        )


def cautious(recipe: Recipe) -> Recipe:
    """For a model that checks labels."""
    return replace(recipe, c=recipe.c / _CAUTION)


def cross_check(labels: Labels, tested: Mask, fit: Callable[[Ints], Model]) -> Checks:
    """By cross-validation. `fit` takes the positions of the labels to learn from."""
    folds = _folds(labels)
    held_out = [np.flatnonzero(folds == fold) for fold in range(folds.max(initial=0) + 1)]
    every = np.arange(len(folds))
    parts = [
        Checks.of(fit(np.delete(every, some)), labels[some], tested[some]) for some in held_out
    ]
    return Checks.joined(parts, held_out)


def doubts(labels: Labels, checks: Checks, origins: Origins, recipe: Recipe) -> Doubts:
    """Weigh the checks by how often each annotator slips."""
    evidence = _on_first_votes(checks.evidence, origins, labels)
    n_annotators, is_calibrated = origins.seconders.shape[1], recipe.method.is_calibrated
    rates = NoiseRates.fit(evidence, origins.annotators, n_annotators, is_calibrated=is_calibrated)
    doubted = np.flatnonzero(checks.scores)
    alone = rates.chances(evidence[doubted], origins.annotators[doubted])
    # If the label is wrong, then everyone who gave it has slipped.
    support = origins.seconders[doubted] @ special.logit(rates.means)
    chances = special.expit(special.logit(alone) + support)

    worst_first = np.argsort(-chances, kind="stable")
    order = doubted[worst_first]
    return Doubts(
        rows=labels.rows[order],
        scores=checks.scores[order],
        chances=chances[worst_first],
        suggested=checks.suggested[order],
        confidence=checks.confidence[order],
    )


def _on_first_votes(evidence: Evidence, origins: Origins, labels: Labels) -> Evidence:
    """A decision shows the true class, and so whether the first vote was right or wrong."""
    is_decided = origins.is_decided[:, None]
    is_overruled = is_decided & (origins.first.meant() != labels.meant()).any(axis=1, keepdims=True)
    if_wrong = np.where(is_decided, -np.inf, evidence.if_wrong)
    return Evidence(
        if_right=np.where(is_overruled, -np.inf, evidence.if_right),
        if_wrong=np.where(is_overruled, evidence.if_right, if_wrong),
    )


def _folds(labels: Labels) -> Ints:
    """(labels,): the fold in which each is held out."""
    shuffled = np.random.default_rng(0).permutation(len(labels.rows))
    if not labels.task.has_many_classes:
        return shuffled % _FOLDS
    # So few folds are stratified, or else a small class would often be held out whole.
    order = np.lexsort((shuffled, labels.targets.argmax(axis=1)))
    return np.argsort(order) % _FOLDS_WITH_MANY_CLASSES
