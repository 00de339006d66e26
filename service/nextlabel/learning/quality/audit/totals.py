"""Counts in the corpus itself: of each class's documents, and of the model's mistakes.

Labelled documents are known. For the rest, the model's probabilities give a first count, and the
audit says how far off they are. This is prediction-powered inference (Angelopoulos et al. 2023),
with the correction made on the scale of log-odds, so that it suits rare events too.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model
from nextlabel.learning.quality.audit.log_odds import shift_at, shifted
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT, Design, Survey, some_of
from nextlabel.learning.quality.evaluation import Interval, Z, effective_size
from nextlabel.learning.text.words import BLANK_DIGEST

_SETTLED = 0.8
_PRIOR_VARIANCE = 4.0  # that of sixteen labels at even odds


@dataclass(frozen=True)
class Census:
    """The documents that have a label, or a copy with one, and the audit to tell of the rest.

    A test set cannot do that: it is the user's choice, and may be unlike the corpus.
    """

    n_documents: int
    known: Floats  # (classes,): how many documents are known to have each
    wrong_copies: float  # unlabelled copies of labelled texts, that the model labels otherwise
    unmeasured: float  # about how many of the rest the audit says nothing of
    rest: Floats  # (texts, classes): probabilities for the other texts, or for a sample of them
    counts: Floats  # (texts,): how many documents each of those stands for
    sampled_share: float  # of the other texts
    truth: Mask  # (audit, classes)
    predicted: Floats  # (audit, classes)
    weights: Floats  # (audit,): how many of the rest each stands for

    @classmethod
    def of(cls, model: Model, design: Design, survey: Survey, *, propagate: bool) -> Self:
        is_blank = model.index.digests == BLANK_DIGEST  # one's label says nothing of another's
        originals = np.where(is_blank, np.arange(len(is_blank)), model.index.rows.copies.originals)
        copies = np.bincount(originals[design.scope], minlength=len(originals))
        rows = np.concatenate([model.labels.rows, design.test.rows])
        n_labels = np.bincount(originals[rows], minlength=len(originals))
        given = np.vstack([model.labels.meant(), design.test.meant()])
        stands_for = copies[originals[rows]] / n_labels[originals[rows]]

        copied = np.flatnonzero(stands_for > 1)
        said = model.decide(model.predict(rows[copied], propagate=propagate))

        others = np.flatnonzero((copies > 0) & (n_labels == 0))
        some = some_of(others, model.task)
        counts = copies[some] * copies[others].sum() / max(1, copies[some].sum())
        n_blank = np.count_nonzero(is_blank[others])
        n_passed_over = _passed_over(design, survey, others[~is_blank[others]], copies)
        return cls(
            n_documents=int(design.scope.sum()),
            known=np.einsum("i,ij", stands_for, given),
            wrong_copies=float((stands_for[copied] - 1) @ (said != given[copied]).any(axis=1)),
            unmeasured=n_blank + n_passed_over,
            rest=model.predict(some, propagate=propagate),
            counts=counts,
            sampled_share=len(some) / len(others) if len(others) else 1,
            truth=survey.truth[survey.is_audit],
            predicted=survey.as_is[survey.is_audit],
            weights=design.weights(survey.rows[survey.is_audit], survey.chances, some, counts),
        )

    @property
    def can_count(self) -> bool:
        return len(self.truth) >= FEWEST_HELD_OUT or (self.n_documents > 0 and not len(self.rest))

    def count(self, truth: Mask, predicted: Floats, rest: Floats) -> Floats:
        """(3, events): how many of the rest have each event: an estimate, a low and a high end.

        `truth` and `predicted` are (audit, events), and `rest` is (texts, events).
        """
        if not len(rest):
            return np.zeros((3, rest.shape[1]))
        shift = partial(shift_at, truth=truth, predicted=predicted, weights=self.weights)
        z = Z * self._widening(truth, shifted(predicted, shift(0)))
        estimate, low, high = (self.counts @ shifted(rest, shift(each)) for each in (0, z, -z))

        from_sampling = (1 - self.sampled_share) * (self.counts**2).sum() * rest.var(axis=0)
        below = np.sqrt((estimate - low) ** 2 + Z**2 * from_sampling)
        above = np.sqrt((high - estimate) ** 2 + Z**2 * from_sampling)
        total = self.counts.sum()
        low, high = np.clip([estimate - below, estimate + above], 0, total)
        # The unmeasured may all have the event, or all lack it.
        unknown = min(1, self.unmeasured / total)
        return np.array([estimate, low * (1 - unknown), high + unknown * (total - high)])

    def _widening(self, truth: Mask, fitted: Floats) -> float:
        """How much more the count is in doubt than the `fitted` probabilities alone would say."""
        squares = self.weights**2
        # They may be surer than they should be, or less sure.
        prior = _PRIOR_VARIANCE * squares.sum() / effective_size(self.weights)
        seen = (squares @ (truth - fitted) ** 2).sum() + prior
        expected = (squares @ (fitted * (1 - fitted))).sum() + prior
        # Even with the right probabilities, the labels of the rest would fall by chance.
        own_chance = self.sampled_share * (self.counts**2).sum() / squares.sum()
        return float(np.sqrt(seen / expected * (1 + own_chance)))


@dataclass(frozen=True)
class Shares:
    of_classes: list[Interval]


def _passed_over(design: Design, survey: Survey, unlabelled: Ints, copies: Ints) -> float:
    """About how many documents are like those that the audit should have and does not.

    They were skipped, or added after it had passed their keys. The highest keys that it has
    reached are left out, as people may still be labelling those.
    """
    reached = _SETTLED * survey.chances.min(initial=np.inf)
    if reached > design.share:  # there is no audit, or it came with an upload and has other keys
        return 0
    missing = unlabelled[design.keys()[unlabelled] < reached]
    return float(copies[missing].sum() / reached)


def class_shares(model: Model, census: Census) -> list[Interval]:
    """Empty if the audit is too small."""
    if not census.can_count:
        return []
    in_rest = census.count(census.truth, census.predicted, census.rest)
    estimates, lows, highs = ((census.known + in_rest) / census.n_documents).clip(max=1)
    estimates = model.task.kind.in_double_precision(estimates[None])[0]  # which may sum to 1
    lows, highs = np.minimum(lows, estimates), np.maximum(highs, estimates)
    return list(map(Interval, estimates.tolist(), lows.tolist(), highs.tolist()))


def corpus_accuracy(model: Model, census: Census) -> Interval | None:
    """The share of documents that are right, with people's labels and the model's for the rest."""
    if not census.can_count:
        return None
    is_wrong = (model.decide(census.predicted) != census.truth).any(axis=1)
    in_audit, in_rest = doubts(model, census.predicted), doubts(model, census.rest)
    mistakes = census.count(is_wrong[:, None], in_audit[:, None], in_rest[:, None])
    estimate, high, low = (1 - (mistakes[:, 0] + census.wrong_copies) / census.n_documents).tolist()
    return Interval(estimate, low, high)


def doubts(model: Model, probabilities: Floats) -> Floats:
    """(texts,): the probability that the model's label is wrong."""
    wrong: Floats = 1 - model.confidence(probabilities, model.decide(probabilities)).astype(float)
    return wrong
