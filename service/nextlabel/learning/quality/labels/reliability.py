"""How often each annotator is right, with the uncertainty of that.

This samples the posterior of Dawid and Skene's (1979) one-coin model by Gibbs sampling. The chains
start far apart, so they stay apart if the votes allow more than one explanation.

A lead decides the labels that look wrong, so decisions are no fair sample of anyone's work. They
are used only as bounds: an annotator was right at least as often as a lead confirmed them, and
wrong at least as often as one overruled them. The exception is a gold document, which had its
decision before any vote, and so cannot have been picked for a mistake.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csgraph

from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.quality.labels import agreement
from nextlabel.learning.quality.labels.agreement import PRIOR_RIGHT, PRIOR_WRONG, Ballots

_CHAINS, _SWEEPS, _KEPT_SWEEPS = 16, 120, 60
N_DRAWS = _CHAINS * _KEPT_SWEEPS
_MOST_SHARED = 1000  # documents for an annotator. With more, the chains would move too slowly
_MOST_UNSETTLED = 0.05  # of their shared labels, for an annotator whom no third opinion checks


@dataclass(frozen=True)
class _Votes:
    """The ordinary votes of some ballots, and what decisions say of them. Each is (votes,)."""

    ballots: Ballots
    is_confirmed: Mask
    is_overruled: Mask
    is_gold: Mask
    is_shared: Mask  # with another annotator, or gold
    is_disputed: Mask  # by another annotator

    @classmethod
    def of(cls, ballots: Ballots) -> Self:
        documents, is_final = ballots.documents, ballots.is_final > 0
        _, firsts = np.unique(documents, return_index=True)
        decisions = np.full(len(firsts), -1)
        decisions[documents[is_final]] = ballots.answers[is_final]
        decided = decisions[documents[~is_final]]
        is_gold = is_final[firsts][documents[~is_final]]

        ordinary = ballots.only(~is_final)
        choices, _ = ordinary.choices()
        n_votes = np.bincount(ordinary.documents)[ordinary.documents]
        return cls(
            ballots=ordinary,
            is_confirmed=decided == ordinary.answers,
            is_overruled=(decided >= 0) & (decided != ordinary.answers),
            is_gold=is_gold,
            is_shared=is_gold | (n_votes > 1),
            is_disputed=np.bincount(choices)[choices] < n_votes,
        )

    def count(self, which: Mask) -> Ints:
        """(annotators, 1): how many of these votes are each one's."""
        counts = np.bincount(self.ballots.annotators[which], minlength=self.ballots.n_annotators)
        return counts[:, None]

    def bounds(self, which: Mask) -> tuple[Ints, Ints]:
        """The fewest and the most of these votes that can be right, given the decisions."""
        return self.count(which & self.is_confirmed), self.count(which & ~self.is_overruled)


def draws(ballots: Ballots, n_labels: Ints) -> Floats:
    """(annotators, draws): values that their reliabilities could have.

    A document's votes are in order of time. `n_labels` is (annotators,), and counts all of their
    ordinary labels, whether in the ballots or not.
    """
    rng = np.random.default_rng(0)
    votes = _Votes.of(ballots)
    is_used = _sampled(votes, rng)
    n_used = votes.count(is_used)
    n_right = _right_among_shared(votes, is_used, rng)

    # Labels that nobody else gave would slow the chains, so they come last. They add something
    # only if a lead has decided most of them.
    n_alone = n_labels[:, None] - votes.count(votes.is_shared)
    n_undecided = n_alone - votes.count(~votes.is_shared)
    guesses = rng.binomial(n_alone, _beta(n_right, n_used, rng))
    fewest, most = votes.bounds(~votes.is_shared)
    n_right += guesses.clip(fewest, most + n_undecided)
    return _beta(n_right, n_used + n_alone, rng)


def n_shared(ballots: Ballots) -> Ints:
    """(annotators,): their labels of documents that are gold, or that another has labelled."""
    votes = _Votes.of(ballots)
    return votes.count(votes.is_shared)[:, 0]


def are_confounded(ballots: Ballots) -> Mask:
    """(annotators,): those who differ from others, with nothing to show which side was right."""
    votes = _Votes.of(ballots)
    is_unsettled = votes.is_disputed & ~votes.is_confirmed & ~votes.is_overruled
    differs = votes.count(is_unsettled) > _MOST_UNSETTLED * votes.count(votes.is_shared)
    return differs[:, 0] & ~_are_cross_checked(votes)


def _are_cross_checked(votes: _Votes) -> Mask:
    """(annotators,): those whose votes alone could tell how reliable they are.

    How often two annotators agree gives one equation for two unknowns. There are enough equations
    if the graph of who shares with whom has a cycle of odd length, such as three people who each
    share with the others, or a gold document, which is a cycle of one.
    """
    ballots = votes.ballots
    documents, who, n = ballots.documents, ballots.annotators, ballots.n_annotators
    starts, ends = [who[votes.is_gold]], [who[votes.is_gold]]
    for step in 1, 2:  # joining each vote to the next two makes a triangle of any three
        is_pair = documents[step:] == documents[:-step]
        starts.append(who[step:][is_pair])
        ends.append(who[:-step][is_pair])
    start, end = np.concatenate(starts), np.concatenate(ends)
    # Each edge crosses between two copies of the graph, so only an odd cycle joins a node's copies.
    edges = np.r_[start, end], np.r_[end, start] + n
    graph = Sparse((np.ones(2 * len(start)), edges), (2 * n, 2 * n))
    _, groups = csgraph.connected_components(graph, directed=False)
    are_joined: Mask = groups[:n] == groups[n:]
    return are_joined


def _sampled(votes: _Votes, rng: np.random.Generator) -> Mask:
    """(votes,): those of the shared documents, or of enough of them for each annotator."""
    documents, who = votes.ballots.documents, votes.ballots.annotators
    wanted = _MOST_SHARED / votes.count(votes.is_shared)[:, 0].clip(min=1)
    chances = np.zeros(len(documents))
    np.maximum.at(chances, documents, wanted[who])
    is_used: Mask = votes.is_shared & (rng.random(len(chances)) < chances)[documents]
    return is_used


def _right_among_shared(votes: _Votes, is_used: Mask, rng: np.random.Generator) -> Floats:
    """(annotators, draws): how many of these votes could be right."""
    ballots = votes.ballots.only(is_used)
    choices, documents = ballots.choices()
    shape = ballots.n_annotators, len(documents)

    def tally(which: Mask) -> Sparse:
        """(annotators, choices): 1 for each of these votes."""
        return Sparse((which[is_used].astype(float), (ballots.annotators, choices)), shape)

    # Leads decide conflicts far more often than other documents, so each kind has its own bounds.
    is_open = is_used & ~votes.is_gold
    kinds = is_open & votes.is_disputed, is_open & ~votes.is_disputed, is_used & votes.is_gold
    tallies = [(tally(kind), votes.bounds(kind)) for kind in kinds]
    backers = tally(is_used).T.tocsr()
    n_used = votes.count(is_used)

    reliability = _beta(np.zeros((ballots.n_annotators, _CHAINS)), 0 * n_used, rng)
    kept = []
    for _ in range(_SWEEPS):
        scores = backers @ agreement.weights(reliability, ballots.n_answers)
        is_true = _true_choices(scores, documents, ballots.n_answers, rng)
        n_right = np.sum([(each @ is_true).clip(*bounds) for each, bounds in tallies], axis=0)
        reliability = _beta(n_right, n_used, rng)
        kept.append(n_right)
    return np.hstack(kept[-_KEPT_SWEEPS:])


def _true_choices(
    scores: Floats, documents: Ints, n_answers: int, rng: np.random.Generator
) -> Mask:
    """(choices, chains): a draw of the true answers, by the Gumbel-max trick.

    `scores` are log-odds against an answer that nobody gave, which may also be the true one.
    """
    _, starts, n_given = np.unique(documents, return_index=True, return_counts=True)
    noisy = scores + rng.gumbel(size=scores.shape)
    with np.errstate(divide="ignore"):
        ungiven = rng.gumbel(size=(len(starts), _CHAINS)) + np.log(n_answers - n_given)[:, None]
    best = np.maximum(np.maximum.reduceat(noisy, starts), ungiven)
    is_true: Mask = noisy == best[documents]
    return is_true


def _beta(n_right: Floats, n: Ints, rng: np.random.Generator) -> Floats:
    return rng.beta(n_right + PRIOR_RIGHT, n - n_right + PRIOR_WRONG)
