"""The labels that measure a model, each with a prediction that owes nothing to it, and a weight.

The model learns from the audit, so the audit is cross-validated. The audit may also favour some
documents, and a strategy takes others away, so each label is weighted by how many it stands for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.quality.audit import sampling_plan
from nextlabel.learning.quality.evaluation import effective_size
from nextlabel.learning.task import Labels, Task

Refit: TypeAlias = Callable[[Ints, Recipe], Model]  # from only the labels at these positions

FEWEST_HELD_OUT = 20  # labels, for any figure
_FOLDS = 5
_FOLDS_WITH_MANY_CLASSES = 2
_SMALLEST_STRATUM = 10
_MOST_ROWS, _MOST_CELLS = 50_000, 2_000_000


@dataclass(frozen=True)
class Design:
    """Which labels may measure the model, and how they came about."""

    scope: Mask  # (documents,): those that the figures are about. So are the next two
    audit: Ints  # rows, whose labels the model has learnt from
    ahead: Ints  # more that were drawn under a filter, and are no fair sample of the scope
    reaches: Callable[[Ints], Floats]  # gives the chance that such rows had of being drawn
    keys: Callable[[], Floats]  # gives each document's random key, from 0 to 1
    share: float  # the audit is drawn from those with a lower key, which are its pool
    test: Labels  # the user's own test set, which the model has not learnt from
    favoured: list[int]  # the classes whose likely documents the audit has favoured
    chooser: Model  # the model that chose the documents, which has not seen the audit

    def pool(self) -> Ints:
        """The rows that the audit stands for."""
        share = self.share or 1
        if self.favoured:  # an uneven audit stands only for the widest pool that it has drawn from
            share = self.reaches(self.audit).max(initial=share)
        return np.setdiff1d(np.flatnonzero(self.scope & (self.keys() < share)), self.test.rows)

    def weights(self, audit: Ints, chances: Floats, population: Ints, counts: Floats) -> Floats:
        """(audit,): how many documents of the `population` each stands for."""
        if not (len(audit) and len(population)):
            return np.zeros(len(audit))
        return post_stratified(self._scores(audit), 1 / chances, self._scores(population), counts)

    def _scores(self, rows: Ints) -> Floats:
        """(rows,): the score on which it has depended whether a document is labelled, and how."""
        probabilities = self.chooser.predict(rows)
        if not self.favoured:
            return self.chooser.task.doubt(probabilities)
        scores: Floats = probabilities[:, self.favoured].sum(axis=1)
        return scores

    def why_too_small(self, *, takes_test_set: bool = False) -> str:
        """For a figure that is null for want of labels, with the way to get them."""
        n = len(self.audit) + (len(self.test.rows) if takes_test_set else 0)
        which = "held-out labels" if takes_test_set else "labels of the audit"
        way = "Batches from POST /select bring them"
        if not self.share:
            way = "Raise `audit_share` so that leased batches bring them"
        elif self.favoured:
            way += ", if they have no filter"
        elif len(self.ahead):
            way = (
                f"Another {len(self.ahead):,} were drawn under a filter, and tell only of the "
                "documents that pass it. Ask with that filter, or lease batches of the rest too"
            )
        if takes_test_set:
            way += ", or add labelled documents that are not selectable"
        return f"Too little to tell: it takes {FEWEST_HELD_OUT} {which}, and there are {n}. {way}."


@dataclass(frozen=True)
class Survey:
    """Its labels are the audit's, any others in the audit's pool, and the test set's."""

    rows: Ints  # (labels,)
    truth: Mask  # (labels, classes)
    is_audit: Mask  # (labels,)
    is_test: Mask  # (labels,)
    as_new: Floats  # (labels, classes): probabilities, as if no teacher had answered
    as_is: Floats  # (labels, classes): the same with any answers
    weights: Floats  # (labels,): with these they are a sample of new texts
    chances: Floats  # (audit,): that each had of being drawn
    pool: (
        Floats  # (texts, classes): probabilities for the whole pool, if an audit or goal needs them
    )

    @property
    def is_held_out(self) -> Mask:
        """(labels,): which were set apart to measure by."""
        return self.is_audit | self.is_test

    @property
    def is_enough(self) -> bool:
        return int(self.is_held_out.sum()) >= FEWEST_HELD_OUT


@dataclass(frozen=True)
class CrossValidation:
    """Of the labels in the pool and the audit, each by a model that has learnt from most others."""

    positions: Ints  # among the model's labels
    as_new: Floats  # (positions, classes)
    as_is: Floats

    @classmethod
    def of(cls, model: Model, refit: Refit, design: Design, *, propagate: bool) -> Self:
        wanted = np.concatenate([design.audit, design.ahead, design.pool()])
        positions = np.flatnonzero(np.isin(model.labels.rows, wanted))
        return cls(positions, *cross_validated(model, refit, positions, propagate))

    @classmethod
    def empty(cls, task: Task) -> Self:
        return cls(np.zeros(0, int), *np.zeros((2, 0, task.n_classes), np.float32))


def take(
    model: Model, cross_validate: Callable[[], CrossValidation], design: Design, *, propagate: bool
) -> Survey:
    """A label in the pool that the audit did not draw stands only for itself.

    Leaving it out would flatter the model, since strategies take the hard documents.
    """
    labels, test, pool = model.labels, design.test, design.pool()
    unlabelled = np.setdiff1d(pool, labels.rows)
    # A pool that has been labelled whole is a random sample, whoever chose its documents.
    is_whole = not (len(unlabelled) or len(design.audit) or len(test.rows))
    audit = pool if is_whole else design.audit

    # A threshold for a favoured class needs the whole pool's scores, even with no audit.
    needs_pool = bool(len(audit) or design.favoured)
    crossed = cross_validate() if needs_pool else CrossValidation.empty(model.task)
    own = np.flatnonzero(np.isin(labels.rows[crossed.positions], np.union1d(audit, pool)))
    positions, as_new, as_is = crossed.positions[own], crossed.as_new[own], crossed.as_is[own]
    some = some_of(unlabelled if needs_pool else unlabelled[:0], model.task)
    scale = len(unlabelled) / max(1, len(some))
    of_unlabelled = model.predict_new(model.index.features_as_new(some), propagate=propagate)
    of_labelled = as_new[arrays.evenly_spaced(len(as_new), round(len(as_new) / max(1, scale)))]

    # The audit stands for the documents that were drawn ahead of it, as if they had no labels yet.
    is_ahead = np.isin(labels.rows[positions], design.ahead)
    kept = ~is_ahead & bool(len(audit))
    rows = labels.rows[positions[kept]]
    is_audit = np.isin(rows, audit)
    drawn = rows[is_audit]
    chances = design.reaches(drawn)
    weights = np.ones(len(rows))
    if len(unlabelled):
        labelled = np.concatenate([drawn, labels.rows[positions[is_ahead]]])
        counts = np.repeat([1, scale], [len(labelled), len(some)])
        weights[is_audit] = design.weights(drawn, chances, np.concatenate([labelled, some]), counts)
    # Together they then count as much as that many labels of a test set would.
    weights *= effective_size(weights) / max(1, weights.sum())

    test_as_new, test_as_is = _both_ways(model, test.rows, propagate)
    return Survey(
        rows=np.concatenate([rows, test.rows]),
        truth=np.vstack([labels[positions[kept]].meant(), test.meant()]),
        is_audit=np.concatenate([is_audit, np.zeros(len(test.rows), bool)]),
        is_test=np.repeat([False, True], [len(rows), len(test.rows)]),
        as_new=np.vstack([as_new[kept], test_as_new]),
        as_is=np.vstack([as_is[kept], test_as_is]),
        weights=np.concatenate([weights, np.ones(len(test.rows))]),
        chances=chances,
        pool=np.vstack([of_unlabelled, of_labelled]),
    )


def some_of(rows: Ints, task: Task) -> Ints:
    """All of them, or as many as can be predicted quickly."""
    most = min(_MOST_ROWS, _MOST_CELLS // max(1, task.n_classes))
    return rows[arrays.evenly_spaced(len(rows), most)]


def post_stratified(scores: Floats, weights: Floats, all_scores: Floats, counts: Floats) -> Floats:
    """(sample,): its `weights`, scaled so that it matches a population's scores.

    The sample is cut by score into strata of equal size, and each shares out the documents that
    fall in it. `counts` is how many documents each of `all_scores` is for.
    """
    size = max(_SMALLEST_STRATUM, int(1.5 * np.sqrt(len(scores))))
    n_strata = max(1, len(scores) // size)
    ordered = np.sort(scores)
    edges = np.unique(ordered[np.arange(1, n_strata) * len(scores) // n_strata])
    edges = edges[edges > ordered[0]]  # or the first stratum would be empty
    strata = np.searchsorted(edges, scores, side="right")
    all_strata = np.searchsorted(edges, all_scores, side="right")
    totals = np.bincount(all_strata, counts, minlength=len(edges) + 1)
    scaled: Floats = weights * (totals / np.bincount(strata, weights))[strata]
    return scaled


def cross_validated(
    model: Model, refit: Refit, positions: Ints, propagate: bool
) -> tuple[Floats, Floats]:
    """For the labels at these positions, each by a model that has learnt from most others."""
    rows = model.labels.rows[positions]
    n_folds = _FOLDS_WITH_MANY_CLASSES if model.task.has_many_classes else _FOLDS
    folds = (n_folds * sampling_plan.random_keys(model.index.digests[rows], "fold")).astype(int)
    as_new, as_is = np.zeros((2, len(rows), model.task.n_classes), np.float32)
    for fold in np.unique(folds):
        is_left_out = folds == fold
        others = np.delete(np.arange(len(model.labels.rows)), positions[is_left_out])
        predicted = _both_ways(refit(others, model.recipe), rows[is_left_out], propagate)
        as_new[is_left_out], as_is[is_left_out] = predicted
    return as_new, as_is


def _both_ways(model: Model, rows: Ints, propagate: bool) -> tuple[Floats, Floats]:
    as_new = model.predict_new(model.index.features_as_new(rows), propagate=propagate)
    return as_new, model.predict(rows, propagate=propagate)
