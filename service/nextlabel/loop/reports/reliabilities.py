"""Each annotator's reliability with its interval, or the reason why it cannot be told."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached

from nextlabel.learning.arrays import Floats
from nextlabel.learning.quality.evaluation import LEVEL, Interval
from nextlabel.learning.quality.labels import reliability
from nextlabel.loop.corpus import consensus
from nextlabel.loop.corpus.voting import REVIEW_SOURCE
from nextlabel.store.readings import Labelling
from nextlabel.store.records import Vote

WIDEST = 0.3  # an interval that is wider says too little to be given
_FEWEST_SHARED = 20

_UNSHARED = "Nobody else has labelled their documents. Set `overlap_share` to get second opinions."
_CONFOUNDED = (
    "When only two annotators differ, nothing shows which is right. Have a third share documents "
    "with both, or have a lead decide all their conflicts."
)
_TOO_FEW = "Too few of their labels have a second opinion. Raise `overlap_share`, or wait for more."
_ONLY_DECIDED = (
    "Only a lead has checked their labels, and may have picked the doubtful ones. Set "
    "`overlap_share` to get second opinions on a random sample."
)


@dataclass(frozen=True)
class Reliabilities:
    draws: dict[str, Floats]  # from the posterior, where it rests on labels more than on the prior
    reasons: dict[str, str]  # why one who has a checked label gets no figure
    n_answers: int

    def figure(self, annotator: str) -> tuple[Interval | None, str | None]:
        if annotator not in self.draws or annotator in self.reasons:
            return None, self.reasons.get(annotator, _UNSHARED)
        return interval(self.draws[annotator]), None


def interval(draws: Floats) -> Interval:
    return Interval(*np.quantile(draws, [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist())


def unprompted(every: Iterable[Sequence[Vote]]) -> list[list[Vote]]:
    """Without reviewers' votes, which go to doubtful labels and would make everyone look bad."""
    return [[vote for vote in votes if vote.source != REVIEW_SOURCE] for votes in every]


@cached(LRUCache(4), lambda labelling: labelling.corpus.moment, threading.Lock())
def of(labelling: Labelling) -> Reliabilities:
    # In order of serial number, so that every replica makes the same draws.
    every = unprompted(labelling.votes[serial] for serial in sorted(labelling.votes))
    names, ballots = consensus.shared(labelling.corpus, every)
    if not names:
        return Reliabilities({}, {}, ballots.n_answers)
    labels = (vote for votes in every for vote in votes if vote.classes is not None)
    n_labels = Counter(vote.annotator for vote in labels if not vote.final)
    draws = reliability.draws(ballots, np.array([n_labels[name] for name in names], int))
    are_confounded, n_shared = reliability.are_confounded(ballots), reliability.n_shared(ballots)

    checked, reasons = {}, {}
    for number in np.unique(ballots.annotators[ballots.is_final == 0]).tolist():
        name = names[number]
        bounds = interval(draws[number])
        if are_confounded[number]:
            reasons[name] = _CONFOUNDED
        elif bounds.high - bounds.low > WIDEST:
            reasons[name] = _TOO_FEW if n_shared[number] else _ONLY_DECIDED
        if name not in reasons or n_shared[number] >= _FEWEST_SHARED:
            checked[name] = draws[number]
    return Reliabilities(checked, reasons, ballots.n_answers)
