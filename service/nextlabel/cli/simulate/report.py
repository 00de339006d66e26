"""The tables and the JSON file of a simulation."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from nextlabel.cli.simulate.figures import Summary, Trial
from nextlabel.learning.arrays import Ints

_ENOUGH_RUNS = 4  # Student's t is 12.7 for two runs, 4.3 for three and 3.2 for four


def print_table(labels: Ints, trials: Sequence[Trial]) -> None:
    """Here and below, the first trial has no encoder."""
    for trial in trials:
        click.echo()
        if len(trials) > 1:
            click.secho(trial.name, bold=True)
        _print_strategies(labels, trial, trials[0])
    if len(trials) > 1:
        click.echo()
        _print_encoders(labels, trials)
    click.echo(
        "\nAccuracy is in percent, on a held-out fifth, with propagation; ± is a 95% interval over"
        "\nthe runs. Labels saved: how much sooner than random it reaches random's final accuracy."
    )
    if (runs := len(trials[0].strategies["random"].accuracy)) < _ENOUGH_RUNS:
        click.echo(f"With only {runs} runs, the intervals are wide. More --runs narrow them.")


def _print_strategies(labels: Ints, trial: Trial, without_encoders: Trial) -> None:
    final = f"At {labels[-1]:,} labels"
    print_row("Strategy", "Mean accuracy", "Mean macro-F1", final, "Labels saved")
    for strategy in trial.strategies:
        summary = Summary.of(labels, trial, strategy, without_encoders)
        figures = summary.mean_accuracy, summary.mean_macro_f1, summary.final_accuracy
        cells = [figure.shown() for figure in figures]
        if summary.labels_saved:
            cells.append(summary.labels_saved.shown_as_saving(summary.runs_short_of_random))
        print_row(strategy, *cells)


def _print_encoders(labels: Ints, trials: Sequence[Trial]) -> None:
    strategy = trials[0].first_strategy
    heading = f"Encoders, with {strategy}"
    width = 2 + max(len(heading), *(len(trial.name) for trial in trials))
    print_row(heading.ljust(width), "Mean accuracy", f"At {labels[-1]:,} labels", "Mean gain")
    for trial in trials:
        summary = Summary.of(labels, trial, strategy, trials[0])
        cells = [summary.mean_accuracy.shown(), summary.final_accuracy.shown()]
        if summary.gain_from_encoders:
            cells.append(summary.gain_from_encoders.shown("+.1f"))
        print_row(trial.name.ljust(width), *cells)


def print_row(*cells: str) -> None:
    click.echo("".join(f"{cell:17}" for cell in cells).rstrip())


def write_json(labels: Ints, trials: Sequence[Trial], teacher: object, path: Path) -> None:
    results = [
        {
            "encoders": [identity.name for identity in trial.encoders],
            "strategy": strategy,
            **vars(Summary.of(labels, trial, strategy, trials[0])),
            "accuracy": curves.accuracy.tolist(),
            "macro_f1": curves.macro_f1.tolist(),
        }
        for trial in trials
        for strategy, curves in trial.strategies.items()
    ]
    whole = {"labels": labels.tolist(), "encoder_details": trials[-1].encoders, "results": results}
    path.write_bytes(msgspec.json.encode(whole | {"teacher": teacher}) + b"\n")
    click.echo(f"The figures are in {path}.")
