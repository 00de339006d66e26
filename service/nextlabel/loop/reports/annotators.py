"""Who has labelled what, and how far they agree."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from nextlabel.learning.quality.evaluation import Interval
from nextlabel.learning.quality.labels import agreement
from nextlabel.loop import paging
from nextlabel.loop.corpus import consensus
from nextlabel.loop.reports import reliabilities
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Vote


@dataclass(frozen=True)
class Annotator:
    annotator: str | None
    labels: int
    skips: int
    decisions: int
    leased: int
    median_seconds: float | None
    shared: int
    agreement: float | None
    reliability: float | None
    reliability_interval: Interval | None
    reason: str | None


@dataclass(frozen=True)
class Agreement:
    documents: int
    conflicts: int
    observed: float | None
    alpha: float | None


@dataclass(frozen=True)
class Team:
    items: list[Annotator]
    next: str | None
    agreement: Agreement
    version: int


def report(service: Service, corpus: Corpus, limit: int, cursor: str | None = None) -> Team:
    labelling = service.truth.labelling(corpus)
    corpus = labelling.corpus
    every = labelling.votes.values()
    unprompted = reliabilities.unprompted(every)
    names, ballots = consensus.shared(corpus, unprompted)
    shared, agreed = agreement.agreement_sums(ballots)
    compared = dict(zip(names, zip(shared, agreed, strict=True), strict=True))
    estimates = reliabilities.of(labelling)

    votes_by: defaultdict[str, list[Vote]] = defaultdict(list)
    for vote in (vote for votes in every for vote in votes):
        votes_by[vote.annotator].append(vote)
    n_leased = Counter(lease.annotator for lease in service.leases.open(corpus).values())

    def describe(name: str) -> Annotator:
        labels = [vote for vote in votes_by[name] if vote.classes is not None and not vote.final]
        seconds = [vote.seconds for vote in labels if vote.seconds]
        n_shared, n_agreed = compared.get(name, (0, 0))
        interval, reason = estimates.figure(name)
        return Annotator(
            annotator=name or None,
            labels=len(labels),
            skips=sum(vote.classes is None for vote in votes_by[name]),
            decisions=sum(vote.final for vote in votes_by[name]),
            leased=n_leased[name],
            median_seconds=median(seconds) if seconds else None,
            shared=int(n_shared),
            agreement=n_agreed / n_shared if n_shared else None,
            reliability=interval.estimate if interval else None,
            reliability_interval=interval,
            reason=reason,
        )

    everyone = votes_by.keys() | n_leased.keys()
    page = paging.by_name(list(everyone), limit, cursor)
    overall = Agreement(
        documents=sum(
            sum(vote.classes is not None and not vote.final for vote in votes) > 1
            for votes in unprompted
        ),
        conflicts=sum(consensus.is_conflict(corpus, votes) for votes in every),
        observed=agreed.sum() / shared.sum() if shared.any() else None,
        alpha=agreement.alpha(ballots),
    )
    return Team(list(map(describe, page.items)), page.next, overall, corpus.version)
