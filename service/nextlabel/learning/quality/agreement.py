"""How far annotators agree, and how reliable each is, from the documents that they share."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Ints

# Everyone starts as if they had been right in 4 of 5 answers.
_PRIOR, _PRIOR_ANSWERS = 0.8, 5
_TURNS = 30
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True)
class Ballots:
    """One entry for each answer to a document that has several. All are numbered from 0."""

    documents: Ints
    annotators: Ints
    answers: Ints
    is_final: Ints  # 1 for a lead's decision, which is taken to be right
    n_annotators: int
    n_answers: int  # that there could be

    def choices(self) -> tuple[Ints, Ints]:
        """A choice is an answer that a document was given: each entry's, and each's document."""
        distinct, choices = np.unique(
            self.documents * self.n_answers + self.answers, return_inverse=True
        )
        return choices, distinct // self.n_answers


def reliabilities(ballots: Ballots) -> Floats:
    """How often each annotator is right, by EM in Dawid and Skene's (1979) model with one coin.

    A whole confusion matrix for each would need far more shared documents than a team has.
    """
    (choices, owners), who = ballots.choices(), ballots.annotators
    is_ordinary = 1 - ballots.is_final
    ungiven = ballots.n_answers - np.bincount(owners)  # answers that could still be the right one
    answered = np.bincount(who, is_ordinary, ballots.n_annotators) + _PRIOR_ANSWERS
    found = np.full(ballots.n_annotators, _PRIOR)
    for _ in range(_TURNS):
        evidence = np.where(is_ordinary, weights(found, ballots.n_answers)[who], 1e6)
        scores, best = np.bincount(choices, evidence), np.zeros(len(ungiven))
        np.maximum.at(best, owners, scores)
        odds = np.exp(scores - best[owners])
        beliefs = odds / (np.bincount(owners, odds) + ungiven * np.exp(-best))[owners]
        right = np.bincount(who, beliefs[choices] * is_ordinary, ballots.n_annotators)
        found = (right + _PRIOR * _PRIOR_ANSWERS) / answered
    return found


def weights(reliability: Floats, n_answers: int) -> Floats:
    """The evidence in a vote, as log-odds. Even a guesser's counts for it, and not against."""
    odds = max(1, n_answers - 1) * reliability / (1 - reliability)
    evidence: Floats = np.log(odds).clip(min=_LEAST_WEIGHT)
    return evidence


def concurrence(ballots: Ballots) -> tuple[Floats, Floats]:
    """For each annotator: the documents shared, and the sum of the shares of others who agree."""
    (choices, _), counted = ballots.choices(), 1 - ballots.is_final
    others = np.bincount(ballots.documents, counted)[ballots.documents] - 1
    alike = np.bincount(choices, counted)[choices] - 1
    shared = counted * (others > 0)
    sums: Floats = np.zeros((2, ballots.n_annotators))
    np.add.at(sums.T, ballots.annotators, np.c_[shared, shared * alike / others.clip(min=1)])
    return sums[0], sums[1]


def alpha(ballots: Ballots) -> float | None:
    """Krippendorff's, for nominal answers. It is undefined until two answers differ."""
    counted = 1 - ballots.is_final
    shared = counted * (np.bincount(ballots.documents, counted)[ballots.documents] > 1)
    n, counts = shared.sum(), np.bincount(ballots.answers, shared)
    if not (unlike := n**2 - (counts**2).sum()):
        return None
    return float(1 - (n - 1) * (n - concurrence(ballots)[1].sum()) / unlike)
