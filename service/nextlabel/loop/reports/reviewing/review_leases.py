"""Sharing out the review list, so that no two reviewers look at the same document."""

from dataclasses import dataclass
from datetime import UTC, datetime

from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.reports.reviewing import review
from nextlabel.loop.reports.reviewing.review import Item, Worklist
from nextlabel.loop.service import Service
from nextlabel.store.leases import REVIEW, Holdings
from nextlabel.store.records import Corpus, Lease


@dataclass(frozen=True)
class Query:
    n: int
    min_chance: float
    include_own: bool
    annotator: str = ""  # as in a vote, empty where none was named
    kind: str | None = None
    lease_seconds: int | None = None
    where: Filter = EVERYTHING


@dataclass(frozen=True)
class Batch:
    items: list[Item]
    reason: str | None
    expires: datetime | None
    version: int


def reserve(service: Service, corpus: Corpus, query: Query) -> Batch:
    """Reviewers take turns with those who lease batches, since both lease labelled documents."""
    while True:
        work = review.worklist(service, corpus, query.min_chance, query.where)
        with service.derived.exclusive(corpus, "leasing"):
            holdings = service.leases.holdings(corpus)
            service.leases.drop(corpus, holdings.lapsed)
            serials, reason = _deal(service, work, holdings, query)
            expires = holdings.now + (query.lease_seconds or corpus.teamwork.lease_seconds)
            leases = {
                serial: Lease(query.annotator, "overlap", REVIEW, 0, position, expires)
                for position, serial in enumerate(serials)
            }
            is_taken = service.leases.take(corpus, leases, holdings)
        if is_taken:
            end = datetime.fromtimestamp(expires, UTC) if serials else None
            items = work.items(service, serials[: query.n])
            return Batch(items, reason, end, work.labelling.corpus.version)
        corpus = service.truth.refresh(corpus)


def _deal(
    service: Service, work: Worklist, holdings: Holdings, query: Query
) -> tuple[list[int], str | None]:
    """What the reviewer holds and then what is new, and why that is short of `n` if it is."""
    votes = work.labelling.votes
    reviews = holdings.of(query.annotator).items()
    # These stay theirs even if the model no longer doubts them: they may be at work on one.
    held = [
        serial for serial, lease in reviews if lease.strategy == REVIEW and serial in work.passing
    ]

    listed = [serial for serial in work.serials(query.kind) if serial not in holdings.leases]
    # A vote that has come since the list was made has ended a lease, and may have settled the case.
    _, latest = service.truth.votes(work.labelling.corpus, listed)
    fresh, own = [], []
    for serial in (each for each in listed if latest.get(each) == votes[each]):
        vote = next((each for each in votes[serial] if each.annotator == query.annotator), None)
        if vote is None:
            fresh.append(serial)
        elif vote.classes is not None:
            own.append(serial)

    offered = fresh + own if query.include_own else fresh
    serials = held + offered[: max(0, query.n - len(held))]
    if len(serials) >= query.n:
        return serials, None
    n_reserved = len(set(work.serials(query.kind)) & holdings.leases.keys() - set(held))
    return serials, _why_short(n_reserved, 0 if query.include_own else len(own))


def _why_short(n_reserved: int, n_own: int) -> str:
    reason = "Nothing else is left for this annotator to review."
    if n_reserved:
        reason += f" Documents in other leases: {n_reserved:,}."
    if n_own:
        reason += f" Documents with their own label: {n_own:,}. Add include_own=true to get those."
    return reason
