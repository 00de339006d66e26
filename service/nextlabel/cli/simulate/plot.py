"""The learning curves of a simulation as a picture. It needs the `plot` extra."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from nextlabel.cli.simulate.figures import Estimate, Lines, Trial
from nextlabel.learning.arrays import Floats, Ints


def draw(labels: Ints, trials: Sequence[Trial], more: Mapping[str, Lines], path: Path) -> None:
    """A line for each strategy or, with encoders, a panel for each and a line for each trial.

    The panels in `more` follow those.
    """
    from matplotlib.figure import Figure

    strategies = trials[0].strategies
    panels = {"": strategies}
    if len(trials) > 1:
        panels = {name: {t.name: t.strategies[name] for t in trials} for name in strategies}
    panels |= more
    figure = Figure(figsize=(3.5 + 3.5 * len(panels), 4.8), layout="constrained")
    (axes,) = figure.subplots(ncols=len(panels), sharey=True, squeeze=False)
    for axis, (title, lines) in zip(axes, panels.items(), strict=True):
        for position, (name, curves) in enumerate(lines.items()):
            _draw_line(axis, labels, curves.accuracy, name, None if position else "grey")
        axis.set(title=title, xlabel="Labels")
        axis.spines[["top", "right"]].set_visible(False)
        axis.legend(frameon=False, loc="lower right")
    low, high = axes[0].get_ylim()
    axes[0].set(ylabel="Test accuracy (%), with 95% intervals", ylim=(max(0, low), min(100, high)))
    figure.savefig(path, dpi=120)
    click.echo(f"The curves are in {path}.")


def _draw_line(axis: Any, labels: Ints, accuracy: Floats, name: str, colour: str | None) -> None:
    estimates = [Estimate.of(step) for step in accuracy.T]
    mean = np.array([each.mean for each in estimates])
    margin = np.array([each.margin for each in estimates])
    (line,) = axis.plot(labels, mean, ".-", label=name, color=colour, clip_on=False)
    low, high = np.clip([mean - margin, mean + margin], 0, 100)
    axis.fill_between(labels, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
