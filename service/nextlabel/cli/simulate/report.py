"""The table and the plot of a simulation. Curves are accuracies in percent, as (runs, steps)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.quality.simulation import labels_to_reach


@dataclass(frozen=True)
class Estimate:
    """A mean over runs, and half the width of its 95% Student's t interval."""

    mean: float
    margin: float

    @staticmethod
    def of(runs: Sequence[float] | Floats) -> "Estimate":
        margin = special.stdtrit(len(runs) - 1, 0.975) * np.std(runs, ddof=1) / np.sqrt(len(runs))
        return Estimate(float(np.mean(runs)), float(margin))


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


def print_table(labels: Ints, curves: dict[str, Floats], macro: dict[str, Floats]) -> None:
    def shown(estimate: Estimate, digits: int) -> str:
        return f"{estimate.mean:.{digits}f} ± {estimate.margin:.{digits}f}"

    def row(*cells: str) -> None:
        click.echo("".join(f"{cell:17}" for cell in cells).rstrip())

    click.echo()
    row("Strategy", "Mean accuracy", "Mean macro-F1", f"At {labels[-1]:,} labels", "Labels saved")
    for name, curve in curves.items():
        figures = curve.mean(axis=1), macro[name], curve[:, -1]
        cells = [shown(Estimate.of(runs), 1) for runs in figures]
        if name != "random":
            saved, missed = labels_saved(labels, curve, curves["random"])
            note = f" (never got there in {missed} of the runs)" if missed else ""
            cells.append(shown(saved, 0) + note)
        row(name, *cells)
    click.echo(
        "\nAccuracy is in percent, on a held-out fifth, with propagation; ± is a 95% interval over"
        "\nthe runs. Labels saved: how much sooner than random it reaches random's final accuracy."
    )


def draw(labels: Ints, curves: dict[str, Floats], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axis = figure.subplots()
    for name, curve in curves.items():
        mean, margin = np.array([[*vars(Estimate.of(step)).values()] for step in curve.T]).T
        colour = "grey" if name == "random" else None
        (line,) = axis.plot(labels, mean, ".-", label=name, color=colour)
        axis.fill_between(labels, mean - margin, mean + margin, color=line.get_color(), alpha=0.12)
    axis.set(xlabel="Labels", ylabel="Test accuracy (%), with 95% intervals")
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=120)
    click.echo(f"The curves are in {path}.")
