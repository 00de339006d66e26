"""Which words to ask about, as in DUALIST (Settles 2011): those that lean to a class."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index.vocabulary import is_showable
from nextlabel.learning.models.model import Model
from nextlabel.learning.task import Task

_SAMPLE, _MOST_CELLS = 50_000, 10_000_000  # documents, and documents × classes
_MOST_WORDS = 20_000  # the commonest
_SCEPTICISM = 10  # ordinary documents that are imagined to have each word too
_LEAST_DOUBT = 0.001  # so that words still have a class when every document is labelled


@dataclass(frozen=True)
class Proposal:
    word: str
    likely: int | None  # its class, once the model has an opinion
    score: float
    rows: Ints  # of the documents that have it


def propose(model: Model, n: int, settled: Collection[str]) -> list[Proposal]:
    """Up to `n` words that are not `settled`. The classes take turns, each with its best word."""
    index, words = model.index, model.index.vocabulary.unigrams
    rows = arrays.evenly_spaced(
        len(index), min(_SAMPLE, _MOST_CELLS // max(1, model.task.n_classes))
    )
    presence = index.matrix.links(rows).sign()
    frequencies = presence.sum(axis=0) * [is_showable(w) and w not in settled for w in words]
    columns = arrays.top(frequencies, min(_MOST_WORDS, int(np.count_nonzero(frequencies))))
    if not len(columns):
        return []
    holders = presence[:, columns].T.tocsr()
    if model.has_opinion:
        gains = worth(holders, _beliefs(model, rows), model.task)
        likely, scores = gains.argmax(axis=1), gains.max(axis=1).clip(min=0)
    else:
        likely, scores = np.zeros(len(columns), int), _focus(holders, index.matrix.dense(rows))
    return [
        Proposal(
            words[columns[at]],
            int(likely[at]) if model.has_opinion else None,
            float(scores[at]),
            rows[holders.indices[slice(*holders.indptr[at : at + 2])]],
        )
        for at in _in_turns(likely, scores)[:n]
    ]


def worth(holders: Sparse, beliefs: Floats, task: Task) -> Floats:
    """Words × classes: what it is worth to ask whether a word speaks for a class.

    The word should lean to the class, or it will be skipped. It should also be in many doubtful
    documents, or the answer will tell the model only what it knows.
    """
    counts, usual = holders.sum(axis=1)[:, None], beliefs.mean(axis=0)
    lifts = (holders @ beliefs - counts * usual) / (counts + _SCEPTICISM) / (1.0001 - usual)
    doubts = task.doubt(beliefs)[:, None]
    reach = np.sqrt(counts / len(beliefs))
    gains: Floats = lifts * reach * (arrays.group_means(holders, doubts) + _LEAST_DOUBT) ** 2
    return gains


def _beliefs(model: Model, rows: Ints) -> Floats:
    beliefs = model.predict(rows, propagate=True)
    _, here, there = np.intersect1d(rows, model.labels.rows, return_indices=True)
    beliefs[here] = model.labels[there].meant()
    return beliefs


def _focus(holders: Sparse, topics: Floats) -> Floats:
    """With nothing learnt yet: words that are common and, if there are topics, keep to one."""
    counts = holders.sum(axis=1)
    focus: Floats = ((holders @ topics) ** 2).sum(axis=1) / counts if topics.size else counts
    return focus / int(holders.shape[1])


def _in_turns(classes: Ints, scores: Floats) -> Ints:
    """Positions: the best of every class, then the second best, and so on."""
    order = np.lexsort((-scores, classes))
    turns = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return order[np.lexsort((-scores[order], turns))]
