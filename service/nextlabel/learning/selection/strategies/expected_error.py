"""Expected error reduction: ask for the label after which the pool would be least in doubt.

Nothing is retrained. One more label moves every logit by a rank-one step, in proportion to its
posterior covariance with the labelled document: see `posterior`.
"""

import numpy as np
from scipy import special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, top
from nextlabel.learning.models.posterior import Posterior
from nextlabel.learning.selection.strategies.base import Picks, Request, in_groups
from nextlabel.learning.selection.strategies.uncertainty import margin

SHORTLIST = 500  # of the smallest margins, for each group of picks
WITNESSES = 1000  # a sample of the pool, on which the loss is measured
ANSWERS = 3  # the likeliest labels of a candidate, over which the loss is averaged
_WITNESS_CELLS = 30_000  # with more than 30 classes there are fewer witnesses, down to 100


def eer(request: Request) -> Picks:
    model, rows, gaussian = request.model, request.rows, request.model.classifier.gaussian
    posterior, n_classes = Posterior.of(model), model.task.n_classes
    sample = rows[: min(WITNESSES, max(100, _WITNESS_CELLS // n_classes))]
    witnesses, before = model.index.features(sample), model.logits(sample)

    def loss(logits: Floats) -> Floats:
        """The mean over the witnesses, given … × classes × witnesses."""
        p = special.softmax(logits, axis=-2)
        each = special.entr(p).sum(axis=-2) if request.options.loss == "log" else 1 - p.max(axis=-2)
        mean: Floats = each.mean(axis=-1, dtype=float)
        return mean

    def choose(group: Ints, wanted: int) -> Picks:
        candidates, logits = model.index.features(rows[group]), model.logits(rows[group])
        pulls = posterior.covariances(candidates, witnesses)
        pulls /= posterior.variances(candidates)[:, None] + gaussian.noise
        p = arrays.softmax(logits)
        fitted = model.recipe.method.fitted_values(logits, gaussian)
        answers = np.argsort(-p, axis=1)[:, :ANSWERS]
        chances = np.take_along_axis(p, answers, axis=1).astype(float)
        losses = np.empty_like(chances)
        for at, own in enumerate(answers):
            surprises = gaussian.step * (np.eye(n_classes, dtype=np.float32)[own] - fitted[at])
            losses[at] = loss(before.T + surprises[:, :, None] * pulls[at])
        gains = loss(before.T) - np.average(losses, axis=1, weights=chances)
        # A gain can be negative, and is then the worse for a higher cost.
        scores = gains / request.costs[group] ** np.sign(gains)
        return (best := top(scores, wanted)), scores[best]

    doubts = request.measured(margin) / request.costs
    return in_groups(top(doubts, max(SHORTLIST, 2 * request.n)), request.n, SHORTLIST, choose)
