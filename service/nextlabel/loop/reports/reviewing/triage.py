"""The review list in one order: by the chance that the label which counts now is wrong.

A suspect comes with that chance. For a conflict it follows from Bayes' rule: the model gives the
prior, and each vote is evidence that weighs as much as its annotator is reliable.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nextlabel.loop.classes.names import Answer
from nextlabel.loop.corpus import consensus
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.reports.reviewing import review
from nextlabel.loop.reports.reviewing.review import Item, Worklist
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus

FEWEST_LABELS = 20
_LEAST_PROBABILITY = 1e-4  # a model may be surer than it has reason to be

Label = frozenset[int]  # the ids of its classes


@dataclass(frozen=True)
class Case:
    item: Item
    chance_wrong: float

    @property
    def candidates(self) -> list[Answer]:
        """The label that counts now, and then each other that the model or an annotator gives."""
        given = [vote.answer for vote in self.item.votes if not vote.skip]
        suggested = [self.item.suggestion.answer] if self.item.score else []
        distinct = {repr(answer): answer for answer in [self.item.answer, *suggested, *given]}
        return list(distinct.values())


def worklist(service: Service, corpus: Corpus, where: Filter = EVERYTHING) -> Worklist:
    """With no suspects while a model has too few labels to doubt any of them."""
    work = review.worklist(service, corpus, review.MIN_CHANCE, where)
    if len(work.snapshot.model.labels.rows) < FEWEST_LABELS:
        return replace(work, suspects=[])
    return work


def cases(service: Service, work: Worklist, kind: str | None, part: slice) -> list[Case]:
    """A part of the list, which has the likeliest errors first."""
    chances = {serial: float(work.doubts.chances[work.ranks[serial]]) for serial in work.suspects}
    chances |= _of_conflicts(work)
    ordered = sorted(work.serials(kind), key=lambda serial: -chances[serial])[part]
    documents = service.truth.documents(work.labelling.corpus, ordered)
    chance_by_id = {document.id: chances[serial] for serial, document in documents.items()}
    items = work.items(service, list(documents))
    return [Case(item, chance_by_id[item.id]) for item in items]


def _of_conflicts(work: Worklist) -> dict[int, float]:
    corpus, votes = work.labelling.corpus, work.labelling.votes
    judge = Consensus.of(corpus, votes.values())
    model_says = _cross_check_probabilities(work)

    def chance_wrong(serial: int) -> float:
        label = consensus.meaning(corpus, judge.decide(votes[serial]))
        evidence: defaultdict[Label, float] = defaultdict(float)
        for vote in votes[serial]:
            if vote.classes is not None:
                log_odds = judge.weights[vote.annotator] / 100  # weights are in hundredths
                evidence[consensus.meaning(corpus, vote.classes)] += log_odds
        return 1 - _posterior(label, model_says(serial, label), evidence, len(corpus.classes))

    return {serial: chance_wrong(serial) for serial in work.conflicts}


def _cross_check_probabilities(work: Worklist) -> Callable[[int, Label], dict[Label, float]]:
    """A function from a document and its label to the cross-check's probabilities, where kept."""
    snapshot, doubts = work.snapshot, work.doubts
    ids = np.array(list(snapshot.fit.corpus.classes))
    learnt = snapshot.model.labels.rows
    checked = set(snapshot.build.serials[learnt].tolist())
    # Where the model agrees, no probability is kept. How often it agrees stands in for that.
    usual = (len(learnt) - len(work.ranks) + 1) / (len(learnt) + 2)

    def opinion(serial: int, label: Label) -> dict[Label, float]:
        if (rank := work.ranks.get(serial)) is None:
            return {label: usual} if serial in checked else {}
        suggested = frozenset(ids[doubts.suggested[[rank]].indices].tolist())
        return {label: 1 - float(doubts.scores[rank]), suggested: float(doubts.confidence[rank])}

    return opinion


def _posterior(
    label: Label, known: dict[Label, float], evidence: dict[Label, float], n_classes: int
) -> float:
    """That `label` is right. The answers with no `known` probability share out what is left."""
    named = {label, *known, *evidence}
    n_answers = max(n_classes, len(named))
    each_other = (1 - sum(known.values())) / max(1, n_answers - len(known))
    strongest = max(evidence.values())  # taken out of each, so that many votes cannot overflow

    def weight(probability: float, votes: float) -> float:
        return max(_LEAST_PROBABILITY, probability) * math.exp(votes - strongest)

    weights = {one: weight(known.get(one, each_other), evidence.get(one, 0)) for one in named}
    unnamed = (n_answers - len(named)) * weight(each_other, 0)
    return weights[label] / (sum(weights.values()) + unnamed)
