"""The labels that measure a model, each with a prediction that owes nothing to it, and a weight.

The model learns from the audit, so the audit is cross-validated. The audit may also favour some
documents, and a strategy takes others away, so each label is weighted by how many it stands for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model
from nextlabel.learning.quality.audit.cross_validation import CrossValidation, as_new_and_as_is
from nextlabel.learning.quality.evaluation import effective_size
from nextlabel.learning.quality.wording import there_are
from nextlabel.learning.task import Labels, Task

FEWEST_HELD_OUT = 20  # labels, for any figure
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
        in_pool = self.scope & (self.keys() < share)
        in_pool[self.test.rows] = False
        return np.flatnonzero(in_pool)

    def rows_to_validate(self) -> Ints:
        """Those whose labels, if they have any, a survey of this scope or a part of it may use."""
        return np.concatenate([self.audit, self.ahead, self.pool()])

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
                f"Another {len(self.ahead):,} came from draws under a filter, which tell only of "
                "the documents that pass it. Ask with that filter, or lease batches of the rest too"
            )
        if takes_test_set:
            way += ", or add labelled documents that are not selectable"
        return f"{too_few(which, n)} {way}."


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
    pool: Floats  # (texts, classes): probabilities for the whole pool, if anything needs them

    @property
    def is_held_out(self) -> Mask:
        """(labels,): which were set apart to measure by."""
        return self.is_audit | self.is_test

    @property
    def is_enough(self) -> bool:
        return int(self.is_held_out.sum()) >= FEWEST_HELD_OUT

    @classmethod
    def of(
        cls,
        model: Model,
        design: Design,
        cross_validate: Callable[[], CrossValidation],
        *,
        propagate: bool,
    ) -> Self:
        """`cross_validate` covers `design.rows_to_validate()`, and is called only if need be."""
        labels, test, pool = model.labels, design.test, design.pool()
        unlabelled = np.setdiff1d(pool, labels.rows, assume_unique=True)
        # A pool that has been labelled whole is a random sample, whoever chose its documents.
        is_whole = not (len(unlabelled) or len(design.audit) or len(test.rows))
        audit = pool if is_whole else design.audit

        # A threshold for a favoured class needs the whole pool's scores, even with no audit.
        needs_pool = bool(len(audit) or design.favoured)
        crossed = cross_validate() if needs_pool else CrossValidation.empty(model.task)
        crossed = crossed[np.isin(labels.rows[crossed.positions], np.append(audit, pool))]
        sample = _Sample.of(unlabelled if needs_pool else unlabelled[:0], model.task)
        pool_probabilities = _pool_probabilities(model, sample, crossed, propagate=propagate)

        is_ahead = np.isin(labels.rows[crossed.positions], design.ahead)
        ahead = labels.rows[crossed.positions[is_ahead]]
        kept = crossed[~is_ahead] if len(audit) else CrossValidation.empty(model.task)
        rows = labels.rows[kept.positions]
        is_audit = np.isin(rows, audit)
        chances = design.reaches(rows[is_audit])
        # A label in the pool that the audit did not draw stands only for itself. Leaving it out
        # would flatter the model, since strategies take the hard documents.
        weights = np.ones(len(rows))
        if len(unlabelled):
            weights[is_audit] = _audit_weights(design, rows[is_audit], chances, ahead, sample)
        # Together they then count as much as that many labels of a test set would.
        weights *= effective_size(weights) / max(1, weights.sum())

        test_as_new, test_as_is = as_new_and_as_is(model, test.rows, propagate=propagate)
        return cls(
            rows=np.concatenate([rows, test.rows]),
            truth=np.vstack([labels[kept.positions].meant(), test.meant()]),
            is_audit=np.concatenate([is_audit, np.zeros(len(test.rows), bool)]),
            is_test=np.repeat([False, True], [len(rows), len(test.rows)]),
            as_new=np.vstack([kept.as_new, test_as_new]),
            as_is=np.vstack([kept.as_is, test_as_is]),
            weights=np.concatenate([weights, np.ones(len(test.rows))]),
            chances=chances,
            pool=pool_probabilities,
        )


@dataclass(frozen=True)
class _Sample:
    """Of the pool's unlabelled documents."""

    rows: Ints
    stands_for: float  # how many documents each row does

    @classmethod
    def of(cls, unlabelled: Ints, task: Task) -> Self:
        rows = some_of(unlabelled, task)
        return cls(rows, len(unlabelled) / max(1, len(rows)))


def _pool_probabilities(
    model: Model, sample: _Sample, crossed: CrossValidation, *, propagate: bool
) -> Floats:
    """(texts, classes): for the pool as new texts, with its labelled ones sampled like the rest."""
    of_unlabelled = model.predict_new(model.index.features_as_new(sample.rows), propagate=propagate)
    n_labelled = len(crossed.positions)
    some = arrays.evenly_spaced(n_labelled, round(n_labelled / max(1, sample.stands_for)))
    return np.vstack([of_unlabelled, crossed.as_new[some]])


def _audit_weights(
    design: Design, audit: Ints, chances: Floats, ahead: Ints, sample: _Sample
) -> Floats:
    """(audit,): it stands for itself, for the unlabelled, and for those drawn `ahead` of it."""
    labelled = np.concatenate([audit, ahead])
    counts = np.repeat([1, sample.stands_for], [len(labelled), len(sample.rows)])
    return design.weights(audit, chances, np.concatenate([labelled, sample.rows]), counts)


def too_few(which_labels: str, n: int) -> str:
    return f"Too little to tell: it takes {FEWEST_HELD_OUT} {which_labels}, and {there_are(n)}."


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
