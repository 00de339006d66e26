"""One label from a document's votes, each of which weighs as much as its annotator is reliable."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached

from nextlabel.learning.quality.labels import agreement
from nextlabel.learning.quality.labels.agreement import Ballots
from nextlabel.loop.classes import rules
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Vote

_NO_CLASS = -1  # stands for the answer that no class applies


@dataclass(frozen=True)
class Consensus:
    corpus: Corpus
    weights: Mapping[str, int]  # whole numbers, so that equal sums are equal

    @staticmethod
    def of(corpus: Corpus, every: Iterable[Sequence[Vote]]) -> "Consensus":
        """From the votes on `every` document."""
        names, ballots = shared(corpus, every)
        evidence = agreement.weights(agreement.reliabilities(ballots), ballots.n_answers)
        return Consensus(corpus, dict(zip(names, np.rint(100 * evidence).tolist(), strict=True)))

    def decide(self, votes: Sequence[Vote]) -> list[int] | None:
        """The classes of a document with these votes, or None if they are all skips.

        A final decision wins. Otherwise the document has each class that has over half of the
        weight. If no answer has a majority, the class with most weight wins. The latest vote
        breaks ties.
        """
        if len(votes) == 1:
            return votes[0].classes
        latest_first = [vote for vote in reversed(votes) if vote.classes is not None]
        counted = [vote for vote in latest_first if vote.final] or latest_first
        if len(counted) < 2:
            return counted[0].classes if counted else None

        answers = [rules.completed(self.corpus, v.classes or ()) or [_NO_CLASS] for v in counted]
        weights = [self.weights.get(vote.annotator, 1) for vote in counted]
        tally: Counter[int] = Counter()
        for classes, weight in zip(answers, weights, strict=True):
            tally.update(dict.fromkeys(classes, weight))
        half = sum(weights) / 2
        winners = [n for n in tally if tally[n] > half or (tally[n] == half and n in answers[0])]
        if _NO_CLASS in winners:
            return []
        given = dict.fromkeys(number for vote in counted for number in vote.classes or ())
        return sorted(given.keys() & winners) or [max(given, key=tally.__getitem__)]


def labels(
    service: Service, corpus: Corpus, votes: Mapping[int, Sequence[Vote]]
) -> dict[int, list[int] | None]:
    """Of some documents. Everyone's votes are read only if the weights matter."""
    has_conflict = any(is_conflict(corpus, cast) for cast in votes.values())
    consensus = Consensus(corpus, _weights(service, corpus) if has_conflict else {})
    return {serial: consensus.decide(cast) for serial, cast in votes.items()}


def is_conflict(corpus: Corpus, votes: Sequence[Vote]) -> bool:
    """Whether annotators differ, and no lead has decided."""
    if len(votes) < 2 or any(vote.final for vote in votes):
        return False
    return len({meaning(corpus, vote.classes) for vote in votes if vote.classes is not None}) > 1


def shared(corpus: Corpus, every: Iterable[Sequence[Vote]]) -> tuple[list[str], Ballots]:
    """The labels of the documents that have several, and the names of those who gave them."""
    given = ([v for v in votes if v.classes is not None] for votes in every if len(votes) > 1)
    names: dict[str, int] = {}
    answers: dict[frozenset[int], int] = {}
    entries = [
        (
            document,
            names.setdefault(vote.annotator, len(names)),
            answers.setdefault(meaning(corpus, vote.classes), len(answers)),
            vote.final,
        )
        for document, votes in enumerate(votes for votes in given if len(votes) > 1)
        for vote in votes
    ]
    documents, annotators, chosen, finals = np.array(entries, int).reshape(-1, 4).T
    n_answers = max(2, len(answers))
    return list(names), Ballots(documents, annotators, chosen, finals, len(names), n_answers)


def meaning(corpus: Corpus, classes: Sequence[int] | None) -> frozenset[int]:
    """Equal for two labels that say the same, given the rules."""
    return frozenset(rules.completed(corpus, classes or ()))


@cached(LRUCache(16), lambda _, corpus: corpus.moment, threading.Lock())
def _weights(service: Service, corpus: Corpus) -> Mapping[str, int]:
    labelling = service.truth.labelling(corpus)
    return Consensus.of(labelling.corpus, labelling.votes.values()).weights
