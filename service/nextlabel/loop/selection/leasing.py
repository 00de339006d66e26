"""Dealing a batch and reserving it for one annotator. Also listing and releasing leases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from nextlabel.loop import paging
from nextlabel.loop.classes import goal
from nextlabel.loop.paging import Page
from nextlabel.loop.selection import auditing, candidates, choosing, claims, preparing, presenting
from nextlabel.loop.selection.presenting import Selection
from nextlabel.loop.selection.request import BatchRequest, Pick, SelectQuery
from nextlabel.loop.service import Service
from nextlabel.store.leases import REVIEW
from nextlabel.store.records import Corpus, Lease, Purpose

_REPEAT = "This is what is left of an open lease. Finish or release it, or add top_up=true."


@dataclass(frozen=True)
class LeaseOptions:
    top_up: bool = False
    lease_seconds: int | None = None


@dataclass(frozen=True)
class _Grant:
    """A batch that has been leased. Its reply is written once the next caller has the turn."""

    picks: list[Pick]
    strategy: str
    reason: str | None
    expires: datetime | None

    def presented(self, request: BatchRequest) -> Selection | None:
        """None if one of the documents has just been deleted."""
        selection = presenting.present(request, self.picks, self.strategy, self.reason)
        return replace(selection, expires=self.expires) if selection else None


@dataclass(frozen=True)
class LeaseView:
    id: str
    annotator: str | None
    purpose: Purpose
    review: bool
    expires: datetime


def reserve(
    service: Service, corpus: Corpus, query: SelectQuery, options: LeaseOptions
) -> Selection:
    """Callers take turns, so that each batch is chosen knowing all that is leased.

    That batches are disjoint does not rest on the turns: `Leases.take` sees to it.
    """
    query = choosing.following_goal(corpus, query)
    choosing.check_strategy(corpus, query.strategy)
    while True:
        prepared = preparing.prepare(service, corpus, query)
        with service.derived.exclusive(corpus, "leasing"):
            holdings = service.leases.holdings(corpus)
            service.leases.drop(corpus, holdings.lapsed)
            request = prepared.request(service, query, holdings)
            grant = _attempt(request, options)
        if grant and (selection := grant.presented(request)):
            return selection
        corpus = service.truth.refresh(corpus)


def _attempt(request: BatchRequest, options: LeaseOptions) -> _Grant | None:
    """None if a document was labelled, leased or deleted meanwhile."""
    corpus, build, query = request.snapshot.fit.corpus, request.snapshot.build, request.query
    annotator = query.annotator or ""
    held = request.holdings.batch_of(annotator)
    held_rows = zip(build.rows(np.array(list(held), int)).tolist(), held.values(), strict=True)
    # What they hold outside the filter stays theirs, since they may be at work on it.
    renewed = [(row, lease) for row, lease in held_rows if row >= 0 and request.passes[row]]
    picks = [Pick(row, lease.score, lease.purpose) for row, lease in renewed]
    is_short = len(picks) < query.n
    if not picks or (options.top_up and is_short):
        new_picks, strategy, reason = _deal(request.after(picks))
        picks += new_picks
    else:
        strategy = renewed[-1][1].strategy
        reason = _REPEAT if is_short and query.seconds is None else None

    expires = request.holdings.now + (options.lease_seconds or corpus.teamwork.lease_seconds)
    leases = {
        int(build.serials[row]): Lease(annotator, purpose, strategy, score, position, expires)
        for position, (row, score, purpose) in enumerate(picks)
    }
    if not request.service.leases.take(corpus, leases, request.holdings, auditing.flag(request)):
        return None
    if goal.of(corpus).needs_lease_order:
        new = [s for s, lease in leases.items() if s not in held and lease.purpose != "overlap"]
        request.service.leases.put_offer_time(corpus, new, request.holdings.now)
    until = datetime.fromtimestamp(expires, UTC) if picks else None
    return _Grant(picks[: query.n], strategy, reason, until)


def _deal(request: BatchRequest) -> tuple[list[Pick], str, str | None]:
    """New picks, the strategy that ran, and why the batch is short if it is."""
    offered = candidates.find(request)
    claimed, rest = claims.claim(request, offered)
    picks, strategy = choosing.choose(request.after(claimed), rest)
    picks = auditing.with_fallbacks(request, picks)
    # Claims come last in a batch, so they get its lowest score.
    lowest = min([0, *(pick.score for pick in picks)])
    picks += [pick._replace(score=lowest) for pick in claimed]
    return picks, strategy, presenting.why_short(request, offered, len(picks))


def release(
    service: Service, name: str, annotator: str | None, ids: Sequence[str] | None
) -> tuple[Corpus, int]:
    """End the leases of this annotator, or anyone, on these documents, or any."""
    corpus = service.truth.corpus(name)
    holdings = service.leases.holdings(corpus)
    serials = set(holdings.leases if annotator is None else holdings.of(annotator))
    if ids is not None:
        serials &= set(service.truth.serials(corpus, ids).values())
    service.leases.drop(corpus, list(serials))
    return corpus, len(serials)


def page(service: Service, name: str, limit: int, cursor: str | None = None) -> Page[LeaseView]:
    corpus = service.truth.corpus(name)
    start = paging.number(cursor)
    leases = service.leases.holdings(corpus).leases
    serials = sorted(serial for serial in leases if serial >= start)
    items = []
    for serial, document in service.truth.documents(corpus, serials[:limit]).items():
        lease = leases[serial]
        expires = datetime.fromtimestamp(lease.expires, UTC)
        who, is_review = lease.annotator or None, lease.strategy == REVIEW
        items.append(LeaseView(document.id, who, lease.purpose, is_review, expires))
    return Page(items, str(serials[limit]) if len(serials) > limit else None)
