"""Dealing a batch that reserves nothing."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace

from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.selection import candidates, choosing, for_teachers, preparing, presenting
from nextlabel.loop.selection.presenting import Selection
from nextlabel.loop.selection.request import BatchRequest, Pick, SelectQuery
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Lease


def select(
    service: Service, corpus: Corpus, query: SelectQuery, encode: Callable[[Selection], bytes]
) -> bytes:
    """The reply is encoded here and cached, so that a repeat costs almost nothing."""
    query = choosing.following_goal(corpus, query)
    choosing.check_strategy(corpus, query.strategy)
    while True:
        prepared = preparing.prepare(service, corpus, query)
        snapshot = prepared.snapshot
        # Leasing draws documents for the audit, and does not advance the version.
        leases, flags = service.leases.open_and_flag_count(corpus)
        cached: bytes | None = service.replies.find(_cache_key(snapshot, query, leases, flags))
        if cached:
            return cached
        holdings = service.leases.holdings(corpus)
        # The caller's own leases do not hold anything back from them.
        others = {s: x for s, x in holdings.leases.items() if x.annotator != query.annotator}
        request = prepared.request(service, query, replace(holdings, leases=others))

        dealt = for_teachers.choose(request, query.teacher) if query.teacher else _deal(request)
        if selection := presenting.present(request, *dealt):
            key = _cache_key(snapshot, query, holdings.leases, flags)
            reply = encode(selection)
            return service.replies.put(key, reply, len(reply))
        corpus = service.truth.refresh(corpus)


def _deal(request: BatchRequest) -> tuple[list[Pick], str, str | None]:
    offered = candidates.find(request)
    picks, strategy = choosing.choose(request, offered)
    return picks, strategy, presenting.why_short(request, offered, len(picks))


def _cache_key(
    snapshot: Snapshot, query: SelectQuery, leases: Mapping[int, Lease], flags: int
) -> Hashable:
    """It has all that the answer depends on."""
    leased = frozenset((serial, lease.annotator, lease.purpose) for serial, lease in leases.items())
    return snapshot.fit.corpus.moment, snapshot.build.digest, repr(query), hash(leased), flags
