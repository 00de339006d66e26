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
    rows: Ints
    pending: Ints  # rows whose labels the model is yet to learn from
    spared: Ints  # rows to take only if no others are left, since they would spoil the estimate
    withheld: dict[str, int]  # how many documents are not on offer, for each reason


def find(request: BatchRequest) -> Candidates:
    fit, build = request.snapshot.fit, request.snapshot.build
    states = request.holdings.states.of(build.serials)
    # A vote that came after the fit may be this annotator's own skip, so its document is not
    # offered until the next fit says whose it was.
    has_new_vote = states.mask(State.VOTED)
    for rows in fit.skips.values():
        has_new_vote[rows] = False
    is_open = fit.open_rows & states.mask(State.SELECTABLE, lacking=State.LABELLED) & ~has_new_vote
    is_pending = fit.open_rows & (filters.leased(request) | ~is_open) & ~states.drawn()

    withheld = {"labelled or held out": fit.corpus.documents - int(is_open.sum()) - fit.unbuilt}
    for reason, withholds in FILTERS.items():
        is_withheld = is_open & withholds(request)
        withheld[reason] = int(np.count_nonzero(is_withheld))
        is_open &= ~is_withheld
    withheld["still being indexed"] = fit.unbuilt
    return Candidates(
        rows=np.flatnonzero(is_open),
        pending=np.flatnonzero(is_pending),
        spared=np.flatnonzero(build.index.copies(fit.held_out.rows)),
        withheld=withheld,
    )
