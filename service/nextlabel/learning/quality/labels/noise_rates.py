"""The chance that a label is wrong, given what a model that had not seen it says.

A wrong label is taken to be a slip: another answer than the true one, picked at random. Each
annotator has a rate of slips. The rate shows in how often they contradict the model where it is
sure. Where the model is unsure, a contradiction is as well explained by a hard text.

Two things are unknown: the rates, and how much sharper the model's probabilities would be if no
label were wrong. Both are given a prior on a grid, and a chance is the mean over their posterior.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints, Mask, Sparse
from nextlabel.learning.task import Task

POWERS = np.geomspace(0.4, 60, 26)  # to which the probabilities may have to be raised
RATES = np.geomspace(0.002, 0.5, 30)
_TINY = 1e-100

# Log-normal priors: a median, and the deviation of the logarithm.
_USUAL_POWER, _POWER_SPREAD = 1.35, 0.3
_USUAL_RATE, _TEAM_SPREAD = 0.05, 0.5
_ANNOTATOR_SPREAD = 0.7  # about their team's rate


@dataclass(frozen=True)
class Evidence:
    """How likely some labels are under each of the `POWERS`. Both are (labels, powers), as logs."""

    if_right: Floats
    if_wrong: Floats

    @classmethod
    def of(cls, task: Task, probabilities: Floats, given: Mask) -> Self:
        """Both arrays are (labels, classes). In a multi-label task, a slip affects one class."""
        logs = np.log(task.questions(probabilities.astype(float)).clip(min=1e-12))
        logs -= logs.max(axis=2, keepdims=True)
        is_given = task.questions(given.astype(float)) > 0
        n_other_answers = logs.shape[1] * (logs.shape[2] - 1)
        if_right, if_wrong = np.zeros((2, len(given), len(POWERS)))
        for at, power in enumerate(POWERS):
            raised = np.exp(power * logs).clip(min=_TINY)
            own = np.where(is_given, raised, 0).sum(axis=2)
            others = np.where(is_given, 0, raised).sum(axis=2)
            if_right[:, at] = np.log(own / (own + others)).sum(axis=1)
            if_wrong[:, at] = if_right[:, at] + np.log((others / own).sum(axis=1) / n_other_answers)
        return cls(if_right, if_wrong)

    def __getitem__(self, positions: Ints) -> Self:
        return type(self)(self.if_right[positions], self.if_wrong[positions])


@dataclass(frozen=True)
class NoiseRates:
    posterior: Floats  # (annotators, powers, rates): each annotator's sums to 1

    @classmethod
    def fit(
        cls, evidence: Evidence, annotators: Ints, n_annotators: int, *, is_calibrated: bool
    ) -> Self:
        """`annotators` is (labels,). Those with few labels are taken to be like their team.

        `is_calibrated` says whether the model's probabilities already fit the labels as they are.
        """
        own = log_likelihoods(evidence, annotators, n_annotators)
        peaks = own.max(axis=2, keepdims=True)
        likelihood = np.exp(own - peaks)

        about_team = _log_normal(RATES, RATES[:, None], _ANNOTATOR_SPREAD)  # (team's, own)
        given_team = likelihood @ about_team.T  # (annotators, powers, team's rates)
        at_usual_rate = own[:, :, RATES.searchsorted(_USUAL_RATE)].sum(axis=0)
        best_fit = 1 if is_calibrated else POWERS[at_usual_rate.argmax()]
        prior = np.outer(
            _log_normal(POWERS, _USUAL_POWER * best_fit, _POWER_SPREAD),
            _log_normal(RATES, _USUAL_RATE, _TEAM_SPREAD),
        )
        team = special.softmax(np.log(prior) + (np.log(given_team) + peaks).sum(axis=0))
        return cls(likelihood * ((team / given_team) @ about_team))

    @property
    def means(self) -> Floats:
        """(annotators,)."""
        means: Floats = self.posterior.sum(axis=1) @ RATES
        return means

    def chances(self, evidence: Evidence, annotators: Ints) -> Floats:
        """(labels,): that each is wrong."""
        log_odds = evidence.if_wrong - evidence.if_right
        chances = np.zeros(len(annotators))
        for at, rate in enumerate(RATES):
            at_rate = special.expit(log_odds + special.logit(rate))
            chances += (self.posterior[annotators, :, at] * at_rate).sum(axis=1)
        return chances.clip(0, 1)


def log_likelihoods(evidence: Evidence, annotators: Ints, n_annotators: int) -> Floats:
    """(annotators, powers, rates): of each annotator's labels."""
    n = len(annotators)
    gave = Sparse((np.ones(n), (annotators, np.arange(n))), shape=(n_annotators, n))
    # With the larger of the two cases taken out, neither can underflow alone.
    larger = np.maximum(evidence.if_right, evidence.if_wrong)
    right, wrong = np.exp(evidence.if_right - larger), np.exp(evidence.if_wrong - larger)
    by_rate = [gave @ np.log((1 - rate) * right + rate * wrong) for rate in RATES]
    summed: Floats = np.stack(by_rate, axis=2) + (gave @ larger)[:, :, None]
    return summed


def _log_normal(grid: Floats, median: float | Floats, spread: float) -> Floats:
    """Probabilities along the last axis, for a grid that is evenly spaced in its logarithm."""
    probabilities: Floats = special.softmax(-0.5 * (np.log(grid / median) / spread) ** 2, axis=-1)
    return probabilities
