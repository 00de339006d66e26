"""What every step of dealing a batch is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.selection.shortcuts import Shortcut
from nextlabel.loop.service import Service
from nextlabel.store.leases import Holdings
from nextlabel.store.readings import States
from nextlabel.store.records import Purpose


@dataclass(frozen=True)
class SelectQuery:
    strategy: str
    n: int
    seed: int = 0
    per_second: bool = False
    seconds: float | None = None  # a budget, within which `n` is only a cap
    options: Mapping[str, Any] = field(default_factory=dict)  # `Options`, with classes by name
    corpus: str | None = None
    annotator: str | None = None
    teacher: str | None = None  # if the batch is for one, and not for people
    where: Filter = EVERYTHING


class Pick(NamedTuple):
    row: int
    score: float
    purpose: Purpose


@dataclass(frozen=True)
class BatchRequest:
    service: Service
    snapshot: Snapshot
    query: SelectQuery
    holdings: Holdings
    passes: Mask  # (documents,): which pass the query's filter
    shortcut: Shortcut | None = None  # with one, the snapshot's model lacks the latest labels

    @property
    def states(self) -> States:
        """Of the index's rows, as the holdings have them."""
        return self.holdings.states.of_ascending(self.snapshot.build.serials)

    @property
    def is_filtered(self) -> bool:
        return not self.passes.all()

    def seconds(self, rows: Ints | list[int] | slice) -> Floats:
        """How long each of these rows should take this annotator to label."""
        fit, annotator = self.snapshot.fit, self.query.annotator
        pace = fit.own_paces.get(annotator, fit.pace) if annotator else fit.pace
        return pace.seconds(self.snapshot.build.index.lengths[rows])

    def after(self, picks: Sequence[Pick]) -> Self:
        """The request for what is still to be chosen, once these are in the batch."""
        budget = self.query.seconds
        if budget:
            budget = max(0, budget - float(self.seconds([pick.row for pick in picks]).sum()))
        return replace(self, query=replace(self.query, n=self.query.n - len(picks), seconds=budget))
