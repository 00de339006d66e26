"""The curves of a simulation, and the figures that sum them up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from nextlabel.encoders import Identity
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.quality.simulation import labels_to_reach


@dataclass(frozen=True)
class Curves:
    """Test scores in percent, as (runs, steps)."""

    accuracy: Floats
    macro_f1: Floats


Lines = dict[str, Curves]


@dataclass(frozen=True)
class Trial:
    """Every strategy with one set of encoders. All trials hold out the same texts."""

    name: str
    encoders: list[Identity]
    strategies: dict[str, Curves]  # `random` first

    @property
    def first_strategy(self) -> str:
        """The first that was asked for."""
        return next((each for each in self.strategies if each != "random"), "random")


@dataclass(frozen=True)
class Estimate:
    """A mean over runs, and half the width of its 95% Student's t interval."""

    mean: float
    margin: float

    @staticmethod
    def of(runs: Sequence[float] | Floats) -> "Estimate":
        margin = special.stdtrit(len(runs) - 1, 0.975) * np.std(runs, ddof=1) / np.sqrt(len(runs))
        return Estimate(float(np.mean(runs)), float(margin))

    def shown(self, form: str = ".1f") -> str:
        return f"{self.mean:{form}} ± {self.margin:{form.lstrip('+')}}"

    def shown_as_saving(self, runs_short: int) -> str:
        note = f" (never got there in {runs_short} of the runs)" if runs_short else ""
        return self.shown(".0f") + note


@dataclass(frozen=True)
class Summary:
    """One strategy in one trial. Its fields are those of the JSON."""

    mean_accuracy: Estimate
    mean_macro_f1: Estimate
    final_accuracy: Estimate
    labels_saved: Estimate | None
    runs_short_of_random: int
    gain_from_encoders: Estimate | None  # in mean accuracy, run by run

    @staticmethod
    def of(labels: Ints, trial: Trial, strategy: str, without_encoders: Trial) -> "Summary":
        curves = trial.strategies[strategy]
        saved, missed = None, 0
        if strategy != "random":
            baseline = trial.strategies["random"].accuracy
            saved, missed = labels_saved(labels, curves.accuracy, baseline)
        gains = curves.accuracy - without_encoders.strategies[strategy].accuracy
        return Summary(
            mean_accuracy=Estimate.of(curves.accuracy.mean(axis=1)),
            mean_macro_f1=Estimate.of(curves.macro_f1.mean(axis=1)),
            final_accuracy=Estimate.of(curves.accuracy[:, -1]),
            labels_saved=saved,
            runs_short_of_random=missed,
            gain_from_encoders=Estimate.of(gains.mean(axis=1)) if trial.encoders else None,
        )


def labels_saved(labels: Ints, curves: Floats, random_curves: Floats) -> tuple[Estimate, int]:
    """How much sooner than `random` a strategy reaches the accuracy at which `random` ends.

    Curves are runs × steps. Also gives the runs that never got there: each counts as having
    needed all its labels.
    """
    needed = np.array(
        [
            [labels_to_reach(baseline[-1], labels, curve) for curve in (baseline, own)]
            for own, baseline in zip(curves, random_curves, strict=True)
        ]
    )
    capped = np.minimum(needed, labels[-1])
    return Estimate.of(capped[:, 0] - capped[:, 1]), int(np.isinf(needed).sum())
