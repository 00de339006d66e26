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

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.task import Task

POWERS = np.geomspace(0.4, 60, 26)  # to which the probabilities may have to be raised
_RATES = np.geomspace(0.002, 0.5, 30)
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
        own = np.zeros((n_annotators, len(POWERS), len(_RATES)))
        for at, rate in enumerate(_RATES):
            each = np.logaddexp(
                np.log1p(-rate) + evidence.if_right, np.log(rate) + evidence.if_wrong
            )
            np.add.at(own[:, :, at], annotators, each)
        peaks = own.max(axis=2, keepdims=True)
        likelihood = np.exp(own - peaks)

        about_team = _log_normal(_RATES, _RATES[:, None], _ANNOTATOR_SPREAD)  # (team's, own)
        given_team = likelihood @ about_team.T  # (annotators, powers, team's rates)
        best_fit = (
            1
            if is_calibrated
            else POWERS[own[:, :, _RATES.searchsorted(_USUAL_RATE)].sum(axis=0).argmax()]
        )
        prior = np.outer(
            _log_normal(POWERS, _USUAL_POWER * best_fit, _POWER_SPREAD),
            _log_normal(_RATES, _USUAL_RATE, _TEAM_SPREAD),
        )
        team = special.softmax(np.log(prior) + (np.log(given_team) + peaks).sum(axis=0))
        return cls(likelihood * ((team / given_team) @ about_team))

    @property
    def means(self) -> Floats:
        """(annotators,)."""
        means: Floats = self.posterior.sum(axis=1) @ _RATES
        return means

    def chances(self, evidence: Evidence, annotators: Ints) -> Floats:
        """(labels,): that each is wrong."""
        log_odds = evidence.if_wrong - evidence.if_right
        chances = np.zeros(len(annotators))
        for at, rate in enumerate(_RATES):
            at_rate = special.expit(log_odds + special.logit(rate))
            chances += (self.posterior[annotators, :, at] * at_rate).sum(axis=1)
        return chances.clip(0, 1)


def _log_normal(grid: Floats, median: float | Floats, spread: float) -> Floats:
    """Probabilities along the last axis, for a grid that is evenly spaced in its logarithm."""
    probabilities: Floats = special.softmax(-0.5 * (np.log(grid / median) / spread) ** 2, axis=-1)
    return probabilities
