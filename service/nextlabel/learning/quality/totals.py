"""Counts in the corpus itself: of each class's documents, and of the model's mistakes.

Labelled documents are known. For the rest, the model's probabilities give a first count, and the
audit says how far off they are. This is prediction-powered inference (Angelopoulos et al. 2023),
with the correction made on the scale of log-odds, so that it suits rare events too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.models.model import Model
from nextlabel.learning.quality import survey as surveys
from nextlabel.learning.quality.evaluation import Interval, Z, effective_size
from nextlabel.learning.quality.survey import FEWEST_LABELS, Survey

_SURE = 1e-4  # no probability is taken to be nearer than this to 0 or 1
_WIDEST_SHIFT = 12  # in log-odds
_BISECTIONS = 24
_PRIOR_VARIANCE = 1.0  # that of four labels at even odds


@dataclass(frozen=True)
class Corpus:
    """Its documents, as those that have a label and the rest. A copy shares its text's label."""

    n_documents: int
    known: Floats  # (classes,): how many documents are known to have each
    rest: Floats  # (texts, classes): probabilities for the other texts, or for a sample of them
    counts: Floats  # (texts,): how many documents each of those stands for
    sampled_share: float  # of the other texts

    @classmethod
    def of(cls, model: Model, survey: Survey, *, propagate: bool) -> Self:
        originals = model.index.rows.copies.originals
        copies = np.bincount(originals, minlength=len(originals))
        rows = np.concatenate([model.labels.rows, survey.rows[survey.is_test]])
        truth = np.vstack([model.labels.meant(), survey.truth[survey.is_test]])
        n_labelled = np.bincount(originals[rows], minlength=len(originals))
        known = (copies[originals[rows]] / n_labelled[originals[rows]]) @ truth

        texts = np.flatnonzero((copies > 0) & (n_labelled == 0))
        some = surveys.some_of(texts, model.task)
        counts = copies[some] * copies[texts].sum() / max(1, copies[some].sum())
        rest = model.predict(some, propagate=propagate)
        return cls(len(originals), known, rest, counts, len(some) / len(texts) if len(texts) else 1)


def class_shares(model: Model, survey: Survey, corpus: Corpus) -> list[Interval] | None:
    """None if the audit is too small."""
    if not _can_count(survey, corpus):
        return None
    audited = survey.as_is[survey.is_audit]
    weights = surveys.stand_in_weights(
        surveys.stratifier(model.task, audited, survey.favoured),
        surveys.stratifier(model.task, corpus.rest, survey.favoured),
        corpus.counts,
    )
    in_rest = count(survey.truth[survey.is_audit], audited, weights, corpus.rest, corpus)
    estimates, lows, highs = (corpus.known + in_rest) / max(1, corpus.n_documents)
    estimates = model.task.kind.in_double_precision(estimates[None])[0]  # which may sum to 1
    lows, highs = np.minimum(lows, estimates), np.maximum(highs, estimates)
    return list(map(Interval, estimates.tolist(), lows.tolist(), highs.tolist()))


def corpus_accuracy(model: Model, survey: Survey, corpus: Corpus) -> Interval | None:
    """The share of documents that are right, with people's labels and the model's for the rest."""
    if not _can_count(survey, corpus):
        return None
    audited = survey.as_is[survey.is_audit]
    chosen = model.decide(audited)
    is_wrong = (chosen != survey.truth[survey.is_audit]).any(axis=1)
    doubts = 1 - model.confidence(audited, chosen)
    rest_doubts = 1 - model.confidence(corpus.rest, model.decide(corpus.rest))
    weights = surveys.stand_in_weights(doubts, rest_doubts, corpus.counts)
    mistakes = count(is_wrong[:, None], doubts[:, None], weights, rest_doubts[:, None], corpus)
    estimate, high, low = (1 - mistakes[:, 0] / max(1, corpus.n_documents)).tolist()
    return Interval(estimate, low, high)


def count(truth: Mask, predicted: Floats, weights: Floats, rest: Floats, corpus: Corpus) -> Floats:
    """(3, events): how many of the rest have each event, as an estimate, a low and a high end.

    `truth` and `predicted` are (audit, events), and `rest` is (texts, events). All log-odds are
    shifted alike, and the interval holds the counts at the shifts that the audit does not reject.
    That is a score interval, as Wilson's is.
    """
    if not len(rest):
        return np.zeros((3, truth.shape[1]))
    logits, rest_logits = _logits(predicted), _logits(rest)
    squares = weights**2

    def shift_at(deviations: float, inflation: float) -> Floats:
        """(events,): at which the audit has that many standard deviations more than expected."""
        low, high = np.outer([-1, 1], np.full(truth.shape[1], float(_WIDEST_SHIFT)))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            expected = special.expit(logits + middle)
            deviation = np.sqrt(inflation * squares @ (expected * (1 - expected)))
            is_too_low = weights @ (truth - expected) > deviations * deviation
            low, high = np.where(is_too_low, middle, low), np.where(is_too_low, high, middle)
        return np.asarray(low)

    def count_at(shift: Floats) -> Floats:
        counted: Floats = corpus.counts @ special.expit(rest_logits + shift)
        return counted

    best = shift_at(0, 1)
    fitted = special.expit(logits + best)
    # The probabilities may be surer or less sure than they should be.
    prior = _PRIOR_VARIANCE * squares.sum() / effective_size(weights)
    seen = (squares @ (truth - fitted) ** 2).sum() + prior
    dispersion = seen / ((squares @ (fitted * (1 - fitted))).sum() + prior)
    # Even with the right probabilities, the rest's own labels would fall by chance.
    own_chance = corpus.sampled_share * (corpus.counts**2).sum() / squares.sum()
    inflation = float(dispersion * (1 + own_chance))

    estimate = count_at(best)
    of_sampling = Z**2 * (1 - corpus.sampled_share) * (corpus.counts**2).sum() * rest.var(axis=0)
    below = np.sqrt((estimate - count_at(shift_at(Z, inflation))) ** 2 + of_sampling)
    above = np.sqrt((estimate - count_at(shift_at(-Z, inflation))) ** 2 + of_sampling)
    ends: Floats = np.array([estimate, estimate - below, estimate + above])
    return ends.clip(0, corpus.counts.sum())


def _can_count(survey: Survey, corpus: Corpus) -> bool:
    """A test set will not do: it is the user's choice, and may be unlike the corpus."""
    return int(survey.is_audit.sum()) >= FEWEST_LABELS or not len(corpus.rest)


def _logits(probabilities: Floats) -> Floats:
    logits: Floats = special.logit(probabilities.astype(float).clip(_SURE, 1 - _SURE))
    return logits
