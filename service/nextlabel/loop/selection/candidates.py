"""Which documents one annotator can be offered now, and why not the others."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Ints, mask
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.store.leases import Holdings
from nextlabel.store.records import State


@dataclass(frozen=True)
class Offer:
    rows: Ints
    pending: Ints  # rows whose labels the model is yet to learn from
    spared: Ints  # copies of what is held out, which would spoil the estimate if learnt from
    withheld: dict[str, int]  # how many documents are not on offer, for each reason

    @classmethod
    def of(cls, snapshot: Snapshot, holdings: Holdings, annotator: str | None) -> Self:
        """A caller who names no annotator is spared everyone's skips."""
        fit, build, copies = snapshot.fit, snapshot.build, snapshot.build.index.copies
        states = holdings.states.of(build.serials)
        is_open = fit.open_rows & states.mask(State.SELECTABLE, lacking=State.LABELLED)
        is_voted = states.mask(State.VOTED)
        is_voted[np.concatenate([np.zeros(0, int), *fit.skips.values()])] = False
        is_open &= ~is_voted  # skipped since the fit, and perhaps by this very annotator
        leased = build.rows(np.array([*holdings.leases], int))
        is_leased, is_audit = mask(leased[leased >= 0], len(is_open)), states.mask(State.AUDIT)
        skips = [rows for who, rows in fit.skips.items() if annotator in (None, who)]
        is_skipped = copies(np.concatenate([np.zeros(0, int), *skips]))
        withheld = {
            "labelled or held out": fit.corpus.documents - int(is_open.sum()) - fit.unbuilt,
            "skipped": int((is_open & is_skipped).sum()),
            "reserved": int((is_open & ~is_skipped & is_leased).sum()),
            "still being indexed": fit.unbuilt,
        }
        return cls(
            rows=np.flatnonzero(is_open & ~is_skipped & ~is_leased),
            pending=np.flatnonzero(fit.open_rows & (is_leased | ~is_open) & ~is_audit),
            spared=np.flatnonzero(copies(fit.held_out.rows)),
            withheld=withheld,
        )

    def shortage(self) -> str:
        counts = "".join(f"; {why}: {count:,}" for why, count in self.withheld.items() if count)
        sentence = f"Documents left to offer: {len(self.rows):,}{counts}."
        if self.withheld["reserved"] and not len(self.rows):
            return f"All reserved, until a lease expires or is released. {sentence}"
        return sentence
