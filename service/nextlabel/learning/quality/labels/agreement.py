"""How far annotators agree, and how reliable each is, from the documents that they share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask

# Everyone starts as if they had been right in 4 of 5 answers.
PRIOR_RIGHT, PRIOR_WRONG = 4, 1
_ITERATIONS = 30
_LEAST_WEIGHT = 0.01
_CERTAIN = 1e6  # as log-odds


@dataclass(frozen=True)
class Ballots:
    """The votes on documents that have several. Each array is (votes,), and numbers from 0."""

    documents: Ints
    annotators: Ints
    answers: Ints
    is_final: Ints  # 1 for a lead's decision, which is taken to be right
    n_annotators: int
    n_answers: int  # that there could be

    def choices(self) -> tuple[Ints, Ints]:
        """A choice is a distinct answer that a document was given.

        This gives each vote's choice, (votes,), and each choice's document, (choices,).
        """
        pairs = self.documents * self.n_answers + self.answers
        distinct, choices = np.unique(pairs, return_inverse=True)
        return choices, distinct // self.n_answers

    def only(self, which: Mask) -> Self:
        """These votes, with their documents numbered afresh."""
        _, documents = np.unique(self.documents[which], return_inverse=True)
        votes = self.annotators[which], self.answers[which], self.is_final[which]
        return type(self)(documents, *votes, self.n_annotators, self.n_answers)


def reliabilities(ballots: Ballots) -> Floats:
    """(annotators,): how often each is right, by EM in Dawid and Skene's (1979) one-coin model.

    A whole confusion matrix for each would need far more shared documents than a team has.
    """
    choices, documents = ballots.choices()
    who = ballots.annotators
    is_ordinary = 1 - ballots.is_final
    n_ungiven = ballots.n_answers - np.bincount(documents)  # answers that could still be right
    n_answered = np.bincount(who, is_ordinary, ballots.n_annotators) + PRIOR_RIGHT + PRIOR_WRONG
    reliability = np.full(ballots.n_annotators, PRIOR_RIGHT / (PRIOR_RIGHT + PRIOR_WRONG))
    for _ in range(_ITERATIONS):
        # How likely each choice is to be right: a softmax over its document's answers.
        evidence = np.where(is_ordinary, weights(reliability, ballots.n_answers)[who], _CERTAIN)
        scores = np.bincount(choices, evidence)
        highest = np.zeros(len(n_ungiven))
        np.maximum.at(highest, documents, scores)
        odds = np.exp(scores - highest[documents])
        totals = np.bincount(documents, odds) + n_ungiven * np.exp(-highest)
        chances = (odds / totals[documents])[choices]

        n_right = np.bincount(who, np.where(is_ordinary, chances, 0), ballots.n_annotators)
        reliability = (n_right + PRIOR_RIGHT) / n_answered
    return reliability


def weights(reliability: Floats, n_answers: int) -> Floats:
    """(annotators,): the evidence in a vote, as log-odds. Even a guesser's is not negative."""
    odds = max(1, n_answers - 1) * reliability / (1 - reliability)
    evidence: Floats = np.log(odds).clip(min=_LEAST_WEIGHT)
    return evidence


def agreement_sums(ballots: Ballots) -> tuple[Floats, Floats]:
    """Both (annotators,): the documents shared, and the sum of the shares of others who agree."""
    choices, _ = ballots.choices()
    n_others = _n_others(ballots, ballots.documents)
    n_alike = _n_others(ballots, choices)
    is_shared = _is_shared(ballots)
    shares = np.where(is_shared, n_alike / n_others.clip(min=1), 0)
    sums: Floats = np.zeros((2, ballots.n_annotators))
    np.add.at(sums.T, ballots.annotators, np.c_[is_shared, shares])
    return sums[0], sums[1]


def alpha(ballots: Ballots) -> float | None:
    """Krippendorff's, for nominal answers. It is undefined until two answers differ."""
    counts = np.bincount(ballots.answers[_is_shared(ballots)])
    n = counts.sum()
    unlike_pairs = n**2 - (counts**2).sum()
    if not unlike_pairs:
        return None
    _, agreed = agreement_sums(ballots)
    return float(1 - (n - 1) * (n - agreed.sum()) / unlike_pairs)


def _n_others(ballots: Ballots, groups: Ints) -> Ints:
    """For an ordinary vote, how many other ordinary votes are in its group."""
    return np.bincount(groups, 1 - ballots.is_final)[groups] - 1


def _is_shared(ballots: Ballots) -> Mask:
    is_shared: Mask = (ballots.is_final == 0) & (_n_others(ballots, ballots.documents) > 0)
    return is_shared
