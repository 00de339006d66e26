"""What a lead should look at: conflicts, then the labels likeliest to be wrong."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.quality import label_errors
from nextlabel.learning.quality.label_errors import Doubts
from nextlabel.loop import paging
from nextlabel.loop.classes.names import Answer, named_answer, named_answers
from nextlabel.loop.corpus import consensus
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.corpus.votes import VoteView
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.predicting import Suggestion
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Document

KINDS = CONFLICT, SUSPECT = "conflict", "suspect"


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    kind: str
    score: float | None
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


def page(
    service: Service, corpus: Corpus, limit: int, cursor: str | None = None, kind: str | None = None
) -> Review:
    """Held-out labels are never suspects: correcting only those would flatter the model."""
    start = paging.number(cursor)
    snapshot = snapshots.current(service, corpus)
    labelling = service.truth.labelling(corpus)
    corpus, votes = labelling.corpus, labelling.votes

    def find_doubts() -> Doubts:
        return label_errors.find(snapshot.model, snapshots.refitter(service, snapshot))

    doubts = snapshot.model.memory.get_or_compute("doubts", Doubts, find_doubts)
    ranks = {s: rank for rank, s in enumerate(snapshot.build.serials[doubts.rows].tolist())}
    conflicts = {serial for serial in votes if consensus.is_conflict(corpus, votes[serial])}
    undecided = (s for s in ranks if s in votes and not any(vote.final for vote in votes[s]))
    by_kind = {
        CONFLICT: sorted(conflicts, key=lambda serial: (ranks.get(serial, np.inf), serial)),
        SUSPECT: [serial for serial in undecided if serial not in conflicts],
    }
    serials = by_kind[kind] if kind else by_kind[CONFLICT] + by_kind[SUSPECT]
    decide = Consensus.of(corpus, votes.values()).decide

    def item(serial: int, document: Document) -> Item:
        score = None
        suggestion = Suggestion.none(corpus)
        if (rank := ranks.get(serial)) is not None:
            (answer,) = named_answers(snapshot.fit.corpus, doubts.suggested[[rank]].toarray())
            score = float(doubts.scores[rank])
            suggestion = Suggestion(answer, float(doubts.confidence[rank]))
        own_kind = CONFLICT if serial in conflicts else SUSPECT
        label = named_answer(corpus, decide(votes[serial]))
        views = [VoteView.of(corpus, vote) for vote in votes[serial]]
        return Item(document.id, document.text, own_kind, score, label, suggestion, views)

    documents = service.truth.documents(corpus, serials[start : start + limit])
    items = [item(*pair) for pair in documents.items()]
    following = str(start + limit) if len(serials) > start + limit else None
    return Review(items, following, len(conflicts), len(by_kind[SUSPECT]), corpus.version)
