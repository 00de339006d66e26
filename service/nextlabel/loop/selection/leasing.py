"""Reserving a batch for one annotator: the strategy's picks, second opinions and the audit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from nextlabel.learning.arrays import Ints
from nextlabel.learning.quality import sampling_plan
from nextlabel.learning.selection.strategies import STRATEGIES
from nextlabel.loop import paging
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.paging import Page
from nextlabel.loop.selection import selecting
from nextlabel.loop.selection.candidates import Offer
from nextlabel.loop.selection.selecting import Pick, Selection, SelectQuery
from nextlabel.loop.service import Service
from nextlabel.store.leases import Holdings
from nextlabel.store.records import Corpus, Lease, Purpose, State

_REPEAT = "This is what is left of an open lease. Finish or release it, or add top_up=true."


@dataclass(frozen=True)
class LeaseOptions:
    top_up: bool = False
    lease_seconds: int | None = None


@dataclass(frozen=True)
class LeaseView:
    id: str
    annotator: str | None
    purpose: Purpose
    expires: datetime


def reserve(service: Service, corpus: Corpus, query: SelectQuery, terms: LeaseOptions) -> Selection:
    """Callers take turns, so that each batch is chosen knowing all that is out.

    That batches are disjoint does not rest on the turns: `Leases.take` sees to it.
    """
    selecting.check_strategy(corpus, query.strategy, list(STRATEGIES))
    while True:
        snapshot = snapshots.current(service, corpus)
        with service.derived.exclusive(corpus, "leasing"):
            if found := _attempt(service, snapshot, query, terms):
                return found
        corpus = service.truth.refresh(corpus)


def _attempt(
    service: Service, snapshot: Snapshot, query: SelectQuery, terms: LeaseOptions
) -> Selection | None:
    corpus, build, who = snapshot.fit.corpus, snapshot.build, query.annotator or ""
    holdings = service.leases.holdings(corpus)
    service.leases.drop(corpus, holdings.lapsed)
    held = holdings.of(who)
    rows = build.rows(np.array([*held], int)).tolist()
    picks = [Pick(row, x.score, x.purpose) for row, x in zip(rows, held.values(), strict=True)]
    picks = [pick for pick in picks if pick.row >= 0]
    if picks and not (terms.top_up and len(picks) < query.n):
        strategy = [*held.values()][-1].strategy
        why = _REPEAT if len(picks) < query.n and query.seconds is None else None
    else:
        offer, rest = Offer.of(snapshot, holdings, query.annotator), _less(snapshot, query, picks)
        more, strategy = _deal(service, snapshot, rest, offer, holdings)
        picks, why = picks + more, selecting.reason(snapshot, rest, offer, len(more))

    expires = holdings.now + (terms.lease_seconds or corpus.teamwork.lease_seconds)
    leases = {
        int(build.serials[pick.row]): Lease(who, pick.purpose, strategy, pick.score, at, expires)
        for at, pick in enumerate(picks)
    }
    if not service.leases.take(corpus, leases, holdings):
        return None
    found = selecting.present(service, snapshot, query, picks[: query.n], strategy, holdings.states)
    until = datetime.fromtimestamp(expires, UTC) if picks else None
    return found and replace(found, reason=why, expires=until)


def _deal(
    service: Service, snapshot: Snapshot, query: SelectQuery, offer: Offer, holdings: Holdings
) -> tuple[list[Pick], str]:
    """Second opinions and the audit have first claim on a batch, but come last in it."""
    seconds, n = partial(snapshot.seconds, query.annotator), query.n
    if query.seconds is not None and len(offer.rows):
        n = min(n, int(query.seconds / np.median(seconds(offer.rows))))
    again = _second_opinions(service, snapshot, query.annotator or "", holdings)[:n]
    reserved, drawn = _audit(snapshot, query, offer, holdings, n - len(again))
    claims = [Pick(row, 0, "overlap") for row in again] + [Pick(r, 0, "audit") for r in drawn]
    while query.seconds is not None and seconds([c.row for c in claims]).sum() > query.seconds:
        claims.pop()

    rest = offer.rows[~np.isin(offer.rows, [claim.row for claim in claims])]
    left = replace(offer, rows=rest, spared=np.concatenate([offer.spared, reserved]))
    picks, strategy = selecting.choose(snapshot, _less(snapshot, query, claims), left)
    floor = min([0, *(pick.score for pick in picks)])
    return picks + [claim._replace(score=floor) for claim in claims], strategy


def _less(snapshot: Snapshot, query: SelectQuery, picks: Sequence[Pick]) -> SelectQuery:
    """What is still to be chosen, once these are in the batch."""
    spent = float(snapshot.seconds(query.annotator, [pick.row for pick in picks]).sum())
    budget = query.seconds and max(0, query.seconds - spent)
    return replace(query, n=query.n - len(picks), seconds=budget)


def _audit(
    snapshot: Snapshot, query: SelectQuery, offer: Offer, holdings: Holdings, n: int
) -> tuple[Ints, list[int]]:
    """The rows that are kept for the audit, and those of them that are due in the next `n`.

    Drawing from whatever the strategy has left would leave out the hard documents, and flatter
    the model. So the strategy stays away from a random share of the corpus from the start.
    """
    fit, states, index = snapshot.fit, holdings.states, snapshot.build.index
    share = fit.corpus.teamwork.audit_share
    out = [lease.purpose for lease in holdings.leases.values() if lease.purpose != "overlap"]
    issued = states.count(State.SELECTABLE | State.VOTED) + len(out)
    # Screening must be free to reach every document, and its aim is not the model's accuracy.
    if query.strategy == "relevant" or fit.n_test >= share * (issued + n):
        return offer.rows[:0], []
    held_out = fit.n_test + states.count(State.AUDIT | State.SELECTABLE | State.LABELLED)
    due = sampling_plan.audits_due(share, issued, held_out + out.count("audit"), n)
    lots = snapshot.random_keys("audit")
    reserved = offer.rows[lots[offer.rows] < share]
    unseen = reserved[~index.copies(np.delete(np.arange(len(index)), offer.rows))[reserved]]
    return reserved, sampling_plan.first_drawn(unseen, index.digests, lots, due).tolist()


def _second_opinions(
    service: Service, snapshot: Snapshot, annotator: str, holdings: Holdings
) -> list[int]:
    """The rows of the overlap that others have labelled, and that need this annotator too."""
    corpus, build = snapshot.fit.corpus, snapshot.build
    if not (corpus.teamwork.overlap_share and annotator):
        return []
    rows = np.flatnonzero(holdings.states.of(build.serials).mask(State.SELECTABLE | State.LABELLED))
    lots = snapshot.random_keys("overlap")[rows]
    serials = build.serials[rows[lots < corpus.teamwork.overlap_share]].tolist()
    _, every = service.truth.votes(corpus, [at for at in serials if at not in holdings.leases])
    wanted = [
        serial
        for serial, votes in every.items()
        if not any(vote.final or vote.annotator == annotator for vote in votes)
        and 0
        < sum(bool(v.annotator) and v.classes is not None for v in votes)
        < corpus.teamwork.overlap_annotators
    ]
    found: list[int] = build.rows(np.array(wanted, int)).tolist()
    return found


def release(
    service: Service, name: str, annotator: str | None, ids: Sequence[str] | None
) -> tuple[Corpus, int]:
    """End the leases of this annotator, or anyone, on these documents, or any."""
    corpus = service.truth.corpus(name)
    holdings = service.leases.holdings(corpus)
    doomed = set(holdings.leases if annotator is None else holdings.of(annotator))
    if ids is not None:
        doomed &= set(service.truth.serials(corpus, ids).values())
    service.leases.drop(corpus, list(doomed))
    return corpus, len(doomed)


def page(service: Service, name: str, limit: int, cursor: str | None = None) -> Page[LeaseView]:
    corpus, start = service.truth.corpus(name), paging.number(cursor)
    leases = service.leases.holdings(corpus).leases
    serials = sorted(at for at in leases if at >= start)
    items = []
    for at, document in service.truth.documents(corpus, serials[:limit]).items():
        lease, until = leases[at], datetime.fromtimestamp(leases[at].expires, UTC)
        items.append(LeaseView(document.id, lease.annotator or None, lease.purpose, until))
    return Page(items, str(serials[limit]) if len(serials) > limit else None)
