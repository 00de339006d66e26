"""Which labels came from screening, and which documents it has passed over.

A test of recall holds only if the likeliest documents were read first. Labels may as well come
from a file, a search or another strategy, and nothing records which. So the ranking is replayed:
trained on the labels before a batch, it should put that batch ahead of what was left unread.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask, evenly_spaced
from nextlabel.learning.index.index import Index
from nextlabel.learning.selection.strategies.relevance import ranking

FEWEST_IN_BATCH = 10  # smaller ones are joined, or chance would pass them for screening
LEAST_LEAD = 0.7  # the share of the unread that a batch must outrank. At random it is 0.5
_GROWTH = 1.25  # the ranking is trained again when the labels have grown by this factor
_MOST_LABELS, _MOST_UNREAD = 2000, 500  # of the samples that bound the cost of each replay


@dataclass(frozen=True)
class History:
    """The labels, oldest first, in batches. Those that came together are in the same batch."""

    rows: Ints  # (labels,)
    is_target: Mask  # (labels,)
    edges: Ints  # (batches + 1,): where each batch starts, and where the last ends

    @classmethod
    def of(cls, rows: Ints, is_target: Mask, times: Floats) -> Self:
        """All three are (labels,), oldest first."""
        changes = [0, *(1 + np.flatnonzero(np.diff(times))).tolist(), len(rows)]
        edges = [0]
        for start, end in pairwise(changes):
            if max(start - edges[-1], end - start) >= FEWEST_IN_BATCH:
                edges.append(start)
        return cls(rows, is_target, np.unique([*edges, len(rows)]))

    @property
    def read(self) -> Ints:
        """(batches,): the size of each."""
        return np.diff(self.edges)

    @property
    def found(self) -> Ints:
        """(batches,): how many in each have the class."""
        return np.add.reduceat(self.is_target.astype(int), self.edges[:-1])

    def can_rank(self, size: int) -> bool:
        """Whether the first so many labels have the class and something else."""
        return 0 < int(self.is_target[:size].sum()) < size


def screened(index: Index, history: History, unread: Ints) -> Mask:
    """(batches,): whether the ranking put each ahead of what was left to read after it."""
    pile = np.concatenate([history.rows, unread])
    leads = np.zeros(len(history.rows))
    for start, end in pairwise(_retrainings(history)):
        others = pile[end:][evenly_spaced(len(pile) - end, _MOST_UNREAD)]
        is_target = history.is_target[:start]
        sides = np.flatnonzero(is_target), np.flatnonzero(~is_target)
        some = np.concatenate([side[evenly_spaced(len(side), _MOST_LABELS // 2)] for side in sides])
        rows = np.concatenate([history.rows[start:end], others])
        scores = ranking(index, history.rows[some], is_target[some], rows)
        of_read, of_unread = np.split(scores, [end - start])
        leads[start:end] = np.searchsorted(np.sort(of_unread), of_read) / max(1, len(others))
    is_screened: Mask = np.add.reduceat(leads, history.edges[:-1]) >= LEAST_LEAD * history.read
    return is_screened


def _retrainings(history: History) -> list[int]:
    """The numbers of labels at which to train a ranking, and then the number of all the labels."""
    sizes: list[int] = []
    for size in history.edges[:-1].tolist():
        is_due = size >= _GROWTH * sizes[-1] if sizes else history.can_rank(size)
        if is_due:
            sizes.append(size)
    return [*sizes, len(history.rows)]


def overdue(index: Index, history: History, is_screened: Mask, unread: Ints) -> Ints:
    """Those of the `unread` rows that outrank a batch that was screened a while ago.

    They would have been read, had they not been added later, filtered out, or held by someone.
    The newest batches will not do, since the rest of a team is still reading those beside them.
    """
    batches = np.flatnonzero(is_screened)
    if not len(batches):
        return unread[:0]
    old_enough = batches[_GROWTH * history.edges[batches] <= len(history.rows)]
    batch = old_enough[-1] if len(old_enough) else batches[0]
    start, end = history.edges[batch : batch + 2]
    rows = np.concatenate([history.rows[start:], unread])
    scores = ranking(index, history.rows[:start], history.is_target[:start], rows)
    return unread[scores[len(rows) - len(unread) :] > np.median(scores[: end - start])]
