"""Which documents one annotator can be offered now, and why not the others."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Ints, Mask
from nextlabel.loop.selection import filters
from nextlabel.loop.selection.request import BatchRequest
from nextlabel.store.records import State

# The registry of filters, each under the reason that a short batch gives for it.
FILTERS: dict[str, Callable[[BatchRequest], Mask]] = {
    "filtered out": filters.unwanted,
    "skipped": filters.skipped,
    "reserved": filters.leased,
}


@dataclass(frozen=True)
class Candidates:
    """Masks are (documents,), which costs far less than a list of most of a corpus's rows."""

    is_offered: Mask
    is_spared: Mask  # to take only if no others are left, since they would spoil the estimate
    pending: Ints  # rows whose labels the model is yet to learn from
    withheld: dict[str, int]  # how many documents are not on offer, for each reason

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(self.is_offered)


def find(request: BatchRequest) -> Candidates:
    fit = request.snapshot.fit
    is_open = _still_open(request)
    n_closed = fit.corpus.documents - int(np.count_nonzero(is_open)) - fit.unbuilt
    withheld = {"labelled or held out": n_closed}
    for reason, withholds in FILTERS.items():
        is_withheld = is_open & withholds(request)
        withheld[reason] = int(np.count_nonzero(is_withheld))
        is_open &= ~is_withheld
    withheld["still being indexed"] = fit.unbuilt
    is_spared = request.snapshot.build.index.copies(fit.held_out.rows)
    return Candidates(is_open, is_spared, pending(request), withheld)


def pending(request: BatchRequest) -> Ints:
    """The rows that are leased, or have been labelled since the fit, apart from the audit's."""
    is_taken = filters.leased(request) | ~_still_open(request)
    rows = np.flatnonzero(request.snapshot.fit.open_rows & is_taken)
    return rows[~request.states.of(rows).drawn()]


def _still_open(request: BatchRequest) -> Mask:
    fit, states = request.snapshot.fit, request.states
    is_open = fit.open_rows & states.mask(State.SELECTABLE, lacking=State.VOTED)
    # Of documents with a skip, only those that the fit knows of. A later one may be this
    # annotator's own, so its document is not offered until the next fit says whose it was.
    skipped = fit.skipped_rows
    is_open[skipped] = states.of(skipped).mask(State.SELECTABLE, lacking=State.LABELLED)
    return is_open
