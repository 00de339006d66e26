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
from nextlabel.store.records import Corpus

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
    """Held-out labels are never suspects: to mend just those that the model dislikes would
    flatter it."""
    start, snapshot = paging.number(cursor), snapshots.current(service, corpus)
    model, labelling = snapshot.model, service.truth.labelling(corpus)
    doubts = model.memory.get_or_compute(
        "doubts", Doubts, lambda: label_errors.find(model, snapshots.refitter(service, snapshot))
    )
    corpus, votes = labelling.corpus, labelling.votes
    doubted = {at: i for i, at in enumerate(snapshot.build.serials[doubts.rows].tolist())}
    conflicts = {at for at, cast in votes.items() if consensus.is_conflict(corpus, cast)}
    undecided = (at for at in doubted if at in votes and not any(v.final for v in votes[at]))
    found = {
        CONFLICT: sorted(conflicts, key=lambda at: (doubted.get(at, np.inf), at)),
        SUSPECT: [at for at in undecided if at not in conflicts],
    }
    serials = [at for each in KINDS if kind in (None, each) for at in found[each]]

    decide, items = Consensus.of(corpus, votes.values()).decide, []
    for at, document in service.truth.documents(corpus, serials[start : start + limit]).items():
        score, suggestion = None, Suggestion.none(corpus)
        if (i := doubted.get(at)) is not None:
            (other,) = named_answers(snapshot.fit.corpus, doubts.suggested[[i]].toarray())
            score, suggestion = (
                float(doubts.scores[i]),
                Suggestion(other, float(doubts.confidence[i])),
            )
        label, cast = named_answer(corpus, decide(votes[at])), votes[at]
        own, views = (
            CONFLICT if at in conflicts else SUSPECT,
            [VoteView.of(corpus, v) for v in cast],
        )
        items.append(Item(document.id, document.text, own, score, label, suggestion, views))
    following = str(start + limit) if len(serials) > start + limit else None
    return Review(items, following, len(conflicts), len(found[SUSPECT]), corpus.version)
