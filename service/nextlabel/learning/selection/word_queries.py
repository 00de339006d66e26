"""Which words to ask about, as in DUALIST (Settles 2011): those that point to a class.

A label for a word is read as one for the mean of its documents. So, as in `auto`, a word is worth
less once labelled documents or other words have told of those documents.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.vocabulary import is_showable
from nextlabel.learning.models.hints import word_means
from nextlabel.learning.models.model import Model
from nextlabel.learning.selection.strategies.variance import NOISE
from nextlabel.learning.task import Task

_SAMPLE, _MOST_CELLS = 50_000, 10_000_000  # documents, and documents × classes
_MOST_WORDS = 20_000  # the commonest
_FEWEST_DOCUMENTS = 5  # of a word that is worth asking about
_SHORTLIST = 600
_MOST_KNOWN = 500  # labelled documents, and as many answered words, that proposals keep away from
_WORD_NOISE = 0.08  # the variance of what an answer says of its documents' mean score
_SMOOTHING = 10  # average documents that are added to those of each word
_LEAST_DOUBT = 0.001  # so that words still have a class when every document is labelled


@dataclass(frozen=True)
class Proposal:
    word: str
    likely: int | None  # its class, once the model has an opinion
    score: float
    rows: Ints  # of the documents that have it


def propose(model: Model, n: int, settled: Collection[str]) -> list[Proposal]:
    """Up to `n` words that are not `settled`. The classes take turns, each with its best word."""
    index = model.index
    words = index.vocabulary.unigrams
    n_sampled = min(_SAMPLE, _MOST_CELLS // max(1, model.task.n_classes))
    rows = arrays.evenly_spaced(len(index), n_sampled)
    presence = index.matrix.links(rows).sign()
    excluded = index.universal_words().union(settled)
    is_askable = [is_showable(word) and word not in excluded for word in words]
    counts = np.where(is_askable, presence.sum(axis=0), 0)
    # Rarer words are asked about only when the common ones run short.
    n_words = max(n, int(np.count_nonzero(counts >= _FEWEST_DOCUMENTS)))
    columns = arrays.top(counts, min(_MOST_WORDS, n_words, int(np.count_nonzero(counts))))
    if not len(columns):
        return []

    occurrences = presence[:, columns].T.tocsr()
    if model.has_opinion:
        gains = worth(occurrences, _probabilities(model, rows), model.task)
        classes = gains.argmax(axis=1)
        scores = gains.max(axis=1).clip(min=0)
    else:
        classes = np.zeros(len(columns), int)
        scores = _topicality(occurrences, index.matrix.dense(rows))

    shortlist = _in_turns(classes, scores)[: max(_SHORTLIST, n)]
    answered = np.flatnonzero([word in settled for word in words])
    answered = answered[arrays.evenly_spaced(len(answered), _MOST_KNOWN)]
    covariance = _covariance(model, rows, occurrences[shortlist], presence[:, answered].T.tocsr())
    picks, pick_scores = _most_novel(covariance, classes[shortlist], scores[shortlist], n)
    return [
        Proposal(
            word=words[columns[best]],
            likely=int(classes[best]) if model.has_opinion else None,
            score=score,
            rows=rows[occurrences.indices[slice(*occurrences.indptr[best : best + 2])]],
        )
        for best, score in zip(shortlist[picks], pick_scores, strict=True)
    ]


def worth(occurrences: Sparse, probabilities: Floats, task: Task) -> Floats:
    """(words, classes): what it is worth to ask whether a word speaks for a class.

    `occurrences` is (words, documents), and `probabilities` is (documents, classes).

    The word should make the class likelier, or it will be skipped. It should also be in many
    doubtful documents, or the answer will tell the model only what it knows.
    """
    counts = occurrences.sum(axis=1)[:, None]
    usual = probabilities.mean(axis=0)
    lifts = (
        (occurrences @ probabilities - counts * usual) / (counts + _SMOOTHING) / (1.0001 - usual)
    )
    doubt = occurrences @ task.doubt(probabilities)[:, None] * arrays.reciprocal(counts)
    gains: Floats = lifts * counts / len(probabilities) * (doubt + _LEAST_DOUBT) ** 2
    return gains


def _probabilities(model: Model, rows: Ints) -> Floats:
    """The propagated ones, or a row's label if it has one."""
    probabilities = model.predict(rows, propagate=True)
    _, in_rows, in_labels = np.intersect1d(rows, model.labels.rows, return_indices=True)
    probabilities[in_rows] = model.labels[in_labels].meant()
    return probabilities


def _topicality(occurrences: Sparse, topics: Floats) -> Floats:
    """With nothing learnt yet: words that are common and, if there are topics, keep to one."""
    counts = occurrences.sum(axis=1)
    scores: Floats = ((occurrences @ topics) ** 2).sum(axis=1) / counts if topics.size else counts
    return scores / int(occurrences.shape[1])


def _in_turns(classes: Ints, scores: Floats) -> Ints:
    """Positions: the best of every class, then the second best, and so on."""
    order = np.lexsort((-scores, classes))
    turns = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return order[np.lexsort((-scores[order], turns))]


def _covariance(model: Model, rows: Ints, candidates: Sparse, answered: Sparse) -> Floats:
    """(candidates, candidates): of the mean score of each word's documents, as in `auto`.

    It is what the labelled documents and the `answered` words leave unknown. Both sets of words
    are (words, rows).
    """

    def profiles(some_rows: Ints) -> Features:
        return model.weighted_index.profiles(some_rows).normalised()

    labels = model.labels.rows[arrays.evenly_spaced(len(model.labels.rows), _MOST_KNOWN)]
    words = sparse.vstack([candidates, answered], format="csr")
    means = word_means(words, lambda positions: profiles(rows[positions]))
    everything = Features.stack([means, profiles(labels)])
    kernel = everything.dot_products(everything)

    n = candidates.shape[0]
    noise = np.repeat([_WORD_NOISE, NOISE], [answered.shape[0], len(labels)])
    cholesky = linalg.cholesky(kernel[n:, n:] + np.diag(noise), lower=True)
    explained = linalg.solve_triangular(cholesky, kernel[n:, :n], lower=True)
    covariance: Floats = kernel[:n, :n] - explained.T @ explained
    return covariance


def _most_novel(
    covariance: Floats, classes: Ints, scores: Floats, n: int
) -> tuple[list[int], list[float]]:
    """Up to `n` positions, each with its score × (the variance that earlier ones leave it)²."""
    variances = covariance.diagonal().clip(min=0)
    updates = np.zeros((min(n, len(scores)), len(scores)))
    turns = np.zeros(len(scores))  # that each word's class has had
    picks, gains = [], []
    for step in range(len(updates)):
        values = np.where(turns == turns.min(), scores * variances**2, -1)
        pick = int(values.argmax())
        picks.append(pick)
        gains.append(float(values[pick]))
        turns[classes == classes[pick]] += 1
        turns[pick] = np.inf

        remaining = covariance[pick] - updates[:step, pick] @ updates[:step]
        updates[step] = remaining / np.sqrt(variances[pick] + _WORD_NOISE)
        variances = (variances - updates[step] ** 2).clip(min=0)
    return picks, gains
