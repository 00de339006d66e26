"""Choosing a few documents from a set point's shortlist, with no refit and no scan."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning import Batch, Model
from nextlabel.learning.arrays import Floats, Ints, Mask, mask, nbytes
from nextlabel.learning.selection.shortlist import Shortlist
from nextlabel.learning.selection.strategies import DEFAULT, variance
from nextlabel.loop.models.set_points import SetPoint
from nextlabel.loop.models.shared_cache import SharedCache
from nextlabel.loop.service import Service

MOST_PENDING = 250  # documents that are being labelled, beyond which a refit costs no more
_LEAST_OPEN = 0.25  # of a shortlist. With less, too much of the best has gone


@dataclass(frozen=True)
class Shortcut:
    service: Service
    set_point: SetPoint
    shortlist: Shortlist
    place: Hashable  # the shortlist's key in the process's cache

    @classmethod
    def of(cls, service: Service, set_point: SetPoint, passes: Mask) -> Self:
        """Among the documents that pass, (documents,)."""
        fit, model = set_point.snapshot.fit, set_point.snapshot.model
        # Labelled documents stay in the pool, so that a new label does not change its digest.
        labelled = np.append(fit.labels.rows, fit.held_out.rows[~fit.is_test])
        pool = (fit.open_rows | mask(labelled, len(passes))) & passes
        pool_digest = hashlib.sha256(np.packbits(pool).data).hexdigest()
        place = "shortlist", fit.corpus.uid, set_point.side, pool_digest

        def make() -> Shortlist:
            return Shortlist.of(model, np.flatnonzero(pool))

        if passes.all():
            basis = f"{set_point.digest}.{pool_digest}"
            shared = SharedCache(service.derived, fit.corpus, f"set_point{set_point.side}", basis)
            shortlist = shared.get_or_compute("shortlist", Shortlist, make)
        else:  # filters can be any number, and would fill the shared cache
            shortlist = service.kept.get(place, set_point.digest, make, _size)
        return cls(service, set_point, shortlist, place)

    def select(self, is_offered: Mask, pending: Ints, n: int) -> Batch | None:
        """As `auto` would, or None if that takes more than the shortlist."""
        recent, labels = self.set_point.recent, self.set_point.snapshot.fit.labels
        counts = self._model.classifier.counts + recent.meant().sum(axis=0)
        n_exploring = variance.exploring_due(counts, len(labels.rows) + len(pending), n)
        rows = self.shortlist.open_rows(self._model, np.append(recent.rows, pending), is_offered)
        is_spent = len(rows) < max(n, _LEAST_OPEN * self.shortlist.n_candidates)
        if n_exploring or is_spent or len(pending) > MOST_PENDING:
            return None
        return Batch(
            *self._covering(pending).select(self._model, recent, pending, rows, n), DEFAULT
        )

    def probabilities(self, rows: Ints, pending: Ints) -> Floats:
        """(rows, classes), after every label. `pending` only lets it reuse what `select` made."""
        model = self._model
        shortlist = self._covering(pending[:MOST_PENDING]).including(model, rows)
        logits = shortlist.logits_after(model, self.set_point.recent, rows)
        return model.task.probabilities(model.classifier.link(logits))

    @property
    def _model(self) -> Model:
        return self.set_point.snapshot.model

    def _covering(self, pending: Ints) -> Shortlist:
        """With the recent and the pending rows. Most came from it, so the others seldom change."""
        others = self.shortlist.lacking(np.append(self.set_point.recent.rows, pending))
        if not len(others):
            return self.shortlist

        def extend() -> Shortlist:
            return self.shortlist.including(self._model, others)

        basis = self.set_point.digest, others.tobytes()
        return self.service.kept.get(("extended", self.place), basis, extend, _size)


def _size(shortlist: Shortlist) -> int:
    """In bytes, roughly."""
    return nbytes(shortlist.covariance, shortlist.explained, shortlist.posterior.cholesky)
