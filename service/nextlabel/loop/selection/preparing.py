"""What a batch is chosen with: a model of all the labels or, for a few documents, a shortcut."""

from dataclasses import dataclass

from nextlabel.learning.arrays import Mask
from nextlabel.learning.selection.strategies import DEFAULT
from nextlabel.loop.classes import rules
from nextlabel.loop.indexing import builds, layers
from nextlabel.loop.models import set_points, snapshots
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.selection.request import BatchRequest, SelectQuery
from nextlabel.loop.selection.shortcuts import Shortcut
from nextlabel.loop.service import Service
from nextlabel.store.leases import Holdings
from nextlabel.store.records import Corpus

# A shortcut is for batches of at most this size, from corpora of at least this one.
MOST_PICKS, FEWEST_DOCUMENTS = 5, 2000


@dataclass(frozen=True)
class Preparation:
    snapshot: Snapshot
    passes: Mask
    shortcut: Shortcut | None = None

    def request(self, service: Service, query: SelectQuery, holdings: Holdings) -> BatchRequest:
        return BatchRequest(service, self.snapshot, query, holdings, self.passes, self.shortcut)


def prepare(service: Service, corpus: Corpus, query: SelectQuery) -> Preparation:
    """It reflects every write up to `corpus.version`. Leases have no part in it."""
    if _suits_shortcut(corpus, query) and (preparation := _with_shortcut(service, corpus, query)):
        return preparation
    snapshot = snapshots.current(service, corpus)
    return Preparation(snapshot, snapshot.passing(service, query.where))


def _suits_shortcut(corpus: Corpus, query: SelectQuery) -> bool:
    is_plain = not (query.teacher or query.per_second) and query.seconds is None
    if not (is_plain and query.strategy == DEFAULT and query.n <= MOST_PICKS):
        return False
    can_update = layers.recipe(corpus).method.is_regression
    is_large = corpus.documents >= FEWEST_DOCUMENTS
    return can_update and is_large and not rules.task(corpus).has_many_classes


def _with_shortcut(service: Service, corpus: Corpus, query: SelectQuery) -> Preparation | None:
    set_point = set_points.current(service, corpus, builds.current(service, corpus))
    if not (set_point and set_point.snapshot.model.is_informed):
        return None
    passes = set_point.snapshot.passing(service, query.where)
    return Preparation(set_point.snapshot, passes, Shortcut.of(service, set_point, passes))
