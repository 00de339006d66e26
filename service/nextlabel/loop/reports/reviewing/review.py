"""What a lead should look at: conflicts, then the labels likeliest to be wrong."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from nextlabel.learning.quality.labels.label_errors import Doubts
from nextlabel.loop import paging
from nextlabel.loop.classes.names import Answer, named_answer, named_answers
from nextlabel.loop.corpus import consensus
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.corpus.votes import VoteView
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.predicting import Suggestion
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.reports.checkpoints import Checkpoint, Lag
from nextlabel.loop.reports.reviewing import cross_checks
from nextlabel.loop.service import Service
from nextlabel.store.readings import Labelling
from nextlabel.store.records import Corpus, Document

KINDS = CONFLICT, SUSPECT = "conflict", "suspect"
MIN_CHANCE = 0.15


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    kind: str
    score: float | None
    chance_wrong: float | None
    answer: Answer
    suggestion: Suggestion
    votes: list[VoteView]


@dataclass(frozen=True)
class Review:
    items: list[Item]
    next: str | None
    conflicts: int
    suspects: int
    version: int
    lag: Lag | None


@dataclass(frozen=True)
class Worklist:
    """All that there is to review, as serial numbers in order."""

    conflicts: list[int]
    suspects: list[int]
    passing: Collection[int]  # the documents with votes that pass the filter
    labelling: Labelling
    snapshot: Snapshot
    doubts: Doubts
    ranks: dict[int, int]  # in `doubts`, by serial number
    lag: Lag | None  # of the models that check the labels

    def serials(self, kind: str | None) -> list[int]:
        by_kind = {CONFLICT: self.conflicts, SUSPECT: self.suspects}
        return by_kind[kind] if kind else self.conflicts + self.suspects

    def items(self, service: Service, serials: Sequence[int]) -> list[Item]:
        corpus, votes, doubts = self.labelling.corpus, self.labelling.votes, self.doubts
        decide = Consensus.of(corpus, votes.values()).decide

        def item(serial: int, document: Document) -> Item:
            kind = CONFLICT if consensus.is_conflict(corpus, votes[serial]) else SUSPECT
            score = chance = None
            suggestion = Suggestion.none(corpus)
            if (rank := self.ranks.get(serial)) is not None:
                suggested = doubts.suggested[[rank]].toarray()
                (answer,) = named_answers(self.snapshot.fit.corpus, suggested)
                score = float(doubts.scores[rank])
                chance = float(doubts.chances[rank]) if kind == SUSPECT else None
                suggestion = Suggestion(answer, float(doubts.confidence[rank]))
            label = named_answer(corpus, decide(votes[serial]))
            views = [VoteView.of(corpus, vote) for vote in votes[serial]]
            return Item(document.id, document.text, kind, score, chance, label, suggestion, views)

        return [item(*pair) for pair in service.truth.documents(corpus, serials).items()]


def page(
    service: Service,
    corpus: Corpus,
    limit: int,
    cursor: str | None = None,
    kind: str | None = None,
    min_chance: float = MIN_CHANCE,
    where: Filter = EVERYTHING,
) -> Review:
    start = paging.number(cursor)
    work = worklist(service, corpus, min_chance, where)
    serials = work.serials(kind)
    items = work.items(service, serials[start : start + limit])
    following = str(start + limit) if len(serials) > start + limit else None
    version = work.labelling.corpus.version
    return Review(items, following, len(work.conflicts), len(work.suspects), version, work.lag)


def worklist(
    service: Service, corpus: Corpus, min_chance: float, where: Filter = EVERYTHING
) -> Worklist:
    # This model has no held-out labels to doubt. Correcting only those that it doubts would
    # flatter the accuracy.
    snapshot = snapshots.current(service, corpus)
    labelling = service.truth.labelling(corpus)
    corpus, votes = labelling.corpus, labelling.votes

    voted = np.array(list(votes), int)
    passing = set(voted[catalogue.passing(service, corpus, where, voted)].tolist())

    checkpoint = Checkpoint.of(service, snapshot)
    doubts = cross_checks.of(checkpoint, labelling)
    doubted = snapshot.build.serials[doubts.rows].tolist()
    ranks = {serial: rank for rank, serial in enumerate(doubted)}

    def is_suspect(serial: int) -> bool:
        cast = [vote for vote in votes.get(serial, ()) if vote.classes is not None]
        if not cast or any(vote.final for vote in cast) or consensus.is_conflict(corpus, cast):
            return False
        return bool(doubts.chances[ranks[serial]] >= min_chance)

    conflicts = [serial for serial in passing if consensus.is_conflict(corpus, votes[serial])]
    conflicts.sort(key=lambda s: (-doubts.scores[ranks[s]] if s in ranks else 0, s))
    suspects = [serial for serial in ranks if serial in passing and is_suspect(serial)]
    return Worklist(
        conflicts, suspects, passing, labelling, snapshot, doubts, ranks, checkpoint.lag
    )
