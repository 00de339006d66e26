"""What the later half of the labels added, and whether they were chosen to search for one class.

Both come from a model of the earlier half, and neither needs held-out labels.
"""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Ints
from nextlabel.learning.models.model import Model
from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit.cross_validation import Refit
from nextlabel.learning.quality.evaluation import Predicted
from nextlabel.learning.selection.batch import select
from nextlabel.learning.selection.strategies import Options

_TIE = 0.05  # shares this close are a tie, which counts as a search: a wrong `stop` costs more


@dataclass(frozen=True)
class Hindsight:
    gain: float  # in accuracy on new texts, by the current model's probabilities
    sought: int | None  # the column of the class that was searched for, if any


def of(
    model: Model, refit: Refit, order: Ints, open_rows: Ints, unseen: Ints, *, propagate: bool
) -> Hindsight:
    """`order` has the positions of the labels, oldest first. The two sets of rows are not empty."""
    first, later = np.split(order, [len(order) // 2])
    earlier = refit(np.sort(first), model.recipe)
    features = model.index.features_as_new(unseen)
    now = Predicted.of_features(model, features, propagate=propagate)
    then = Predicted.of_features(earlier, features, propagate=propagate)
    _, gain = evaluation.gain(model, now, then)

    # A search leaves its class far commoner among the labels than in the rest of the corpus.
    excess = model.classifier.counts / len(order) - now.probabilities.mean(axis=0)
    target = int(excess.argmax())
    was_searched = _was_searched(earlier, model.labels.rows[later], open_rows, target)
    return Hindsight(gain, target if was_searched else None)


def _was_searched(earlier: Model, later_rows: Ints, open_rows: Ints, target: int) -> bool:
    """Whether the later labels went to the documents that `relevant` would have chosen.

    Nothing records which strategy chose a document. A rare class's likeliest documents are also
    the doubtful ones, so `relevant` has to explain the labels about as well as doubt does.
    """
    if not earlier.is_informed:
        return False
    pool = np.concatenate([later_rows, open_rows])

    def labelled_since(strategy: str) -> float:
        # Only its first choices, since a strategy changes its mind as it learns.
        batch = select(earlier, pool, len(later_rows) // 2, strategy, Options(target=target))
        return float(np.isin(batch.rows, later_rows).mean())

    by_chance = len(later_rows) / len(pool)
    by_search = labelled_since("relevant")
    return by_search > (by_chance + 1) / 2 and by_search >= labelled_since("margin") - _TIE
