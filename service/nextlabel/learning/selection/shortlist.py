"""`auto` for a few documents at a time, at a cost that does not grow with the corpus.

A model scores the whole pool once, and keeps the most doubtful documents with the covariance of
their scores. Read as a Gaussian process, the ridge then takes each further label as a rank-one
update of those scores and that covariance, with no refit (Rasmussen and Williams 2006, ch. 2).
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import linalg

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models import kernel
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.posterior import Posterior
from nextlabel.learning.selection import batch
from nextlabel.learning.selection.strategies import uncertainty, variance
from nextlabel.learning.task import Labels


@dataclass(frozen=True)
class Shortlist:
    """Every method takes the model that it was made with."""

    rows: Ints  # the candidates, and then any others that it was made to include
    n_candidates: int
    typical_gap: float  # in the pool, from a document's logits to another decision
    logits: Floats  # (rows, classes)
    covariance: Floats  # (rows, rows)
    posterior: Posterior
    explained: Floats  # (labels, rows), as in `Posterior.explained`

    @classmethod
    def of(cls, model: Model, pool: Ints) -> Self:
        """`pool` is (rows,), ascending."""
        taken = model.labels.rows
        unlabelled = pool[~arrays.mask(taken, len(model.index))[pool]]
        candidates, _ = batch.split_pool(model.index, unlabelled, taken, taken[:0])
        measure = partial(uncertainty.decision_gaps, model.predictor())
        gaps = model.index.map_features(candidates, measure, model.task.n_classes)
        rows = candidates[arrays.top(-gaps, variance.SHORTLIST)]

        features = model.index.features(rows)
        posterior = Posterior.of(model)
        explained = posterior.explained(features)
        covariance = posterior.prior(features, features) - explained.T @ explained
        typical_gap = float(np.median(gaps)) if len(gaps) else 0
        logits = model.classifier.logits(features)
        return cls(rows, len(rows), typical_gap, logits, covariance, posterior, explained)

    def lacking(self, rows: Ints) -> Ints:
        """Those of these rows that it does not have, ascending."""
        return np.setdiff1d(rows, self.rows)

    def including(self, model: Model, rows: Ints) -> Self:
        """With these rows too, so that it can score them or learn from their labels."""
        if not len(new_rows := self.lacking(rows)):
            return self
        rows = np.append(self.rows, new_rows)
        features = model.index.features(new_rows)
        new_explained = self.posterior.explained(features)
        explained = np.hstack([self.explained, new_explained])
        prior = self.posterior.prior(model.index.features(rows), features)
        columns = prior - explained.T @ new_explained
        covariance = np.block([[self.covariance, columns[: len(self.rows)]], [columns.T]])
        logits = np.vstack([self.logits, model.classifier.logits(features)])
        return replace(self, rows=rows, logits=logits, covariance=covariance, explained=explained)

    def logits_after(self, model: Model, recent: Labels, rows: Ints) -> Floats:
        """(rows, classes), once it has learnt the `recent` labels. It must have all these rows."""
        gaussian = model.classifier.gaussian
        known, wanted = self._positions(recent.rows), self._positions(rows)
        if not len(known):
            return self.logits[wanted]
        residuals = recent.meant() - model.recipe.method.fitted_values(self.logits[known], gaussian)
        duals = linalg.cho_solve((self._factor(model, known), True), residuals, check_finite=False)
        changes = duals.T @ self.covariance[known]
        logits: Floats = self.logits[wanted] + gaussian.step * changes.T[wanted]
        return logits

    def open_rows(self, model: Model, taken: Ints, is_offered: Mask) -> Ints:
        """The candidates that `is_offered`, (documents,), has, less near copies of `taken` rows."""
        rows = self.rows[: self.n_candidates]
        originals = model.index.rows.copies.near_originals
        return rows[is_offered[rows] & ~np.isin(originals[rows], originals[taken])]

    def select(
        self, model: Model, recent: Labels, pending: Ints, rows: Ints, n: int
    ) -> tuple[Ints, Floats]:
        """The best `n` of the `rows`, and their scores. It must have every row that is named."""
        logits = self.logits_after(model, recent, rows)
        gaps = model.task.kind.decision_gaps(logits, model.classifier.threshold)
        doubts = uncertainty.closeness(gaps, self.typical_gap)

        wanted = self._positions(rows)
        covariance = self.covariance[wanted].take(wanted, axis=1)
        if len(known := self._positions(np.append(recent.rows, pending))):
            cross = self.covariance[known].take(wanted, axis=1)
            factor = self._factor(model, known)
            taught = linalg.solve_triangular(factor, cross, lower=True, check_finite=False)
            covariance = _subtract_gram(covariance, taught)
        picks, scores = variance.greedy(covariance, doubts, np.ones_like(doubts), n)
        return rows[picks], scores

    def _positions(self, rows: Ints) -> Ints:
        order = np.argsort(self.rows)
        return order[np.searchsorted(self.rows, rows, sorter=order)]

    def _factor(self, model: Model, known: Ints) -> Floats:
        """(known, known): the Cholesky factor of the covariance of these positions' labels."""
        covariance = self.covariance[np.ix_(known, known)]
        return kernel.cholesky(covariance, 0, model.classifier.gaussian.noise)


def _subtract_gram(symmetric: Floats, columns: Floats) -> Floats:
    """symmetric − columnsᵀ·columns. It overwrites `symmetric`, which halves the time."""
    product = linalg.get_blas_funcs("gemm", [symmetric])
    result: Floats = product(-1, columns, columns, 1, symmetric.T, trans_a=True, overwrite_c=True)
    return result.T
