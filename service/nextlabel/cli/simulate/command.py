"""`nextlabel simulate`: replay a labelled file, to see whether active learning would help."""

import re
import sys
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import IO, Any

import click
import numpy as np

from nextlabel.cli.simulate.sample import Estimate, Sample, labels_saved, read_sample
from nextlabel.encoders.onnx import Encoder
from nextlabel.errors import Problem, listed
from nextlabel.formats.sources import FORMATS, MAX_HEADER_ROW, Hints
from nextlabel.learning import Index, Recipe
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.learning.quality.simulation import replay
from nextlabel.learning.selection.strategies import STRATEGIES
from nextlabel.learning.task_kinds import MULTI_LABEL


@click.command(context_settings={"show_default": True})
@click.argument("file", type=click.File("rb"))
@click.option(
    "--strategy",
    "strategies",
    type=click.Choice(list(STRATEGIES)),
    multiple=True,
    default=["auto", "margin"],
    help="To compare with random. Repeatable.",
)
@click.option("--preset", type=click.Choice(list(PRESETS)), default="default")
@click.option(
    "--labels",
    "budget",
    type=click.IntRange(1),
    default=500,
    help="In each run, rounded up to whole batches.",
)
@click.option("--batch", type=click.IntRange(1), default=25, help="Labels in a round.")
@click.option("--runs", type=click.IntRange(2), default=5, help="Each holds out another fifth.")
@click.option("--embeddings", metavar="MODEL", help="A Hugging Face name or a folder.")
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="A .png or .svg file."
)
@click.option("--text-column", "text", help="If not `text`.")
@click.option("--label-column", "label", help="If not `label`.")
@click.option("--id-column", "id", help="If not `id`.")
@click.option("--annotator-column", "annotator", help="If not `annotator`.")
@click.option("--multi-label", is_flag=True, help="Read a cell such as `a, b` as two classes.")
@click.option("--format", type=click.Choice(FORMATS), help="This and the rest: if it asks for one.")
@click.option("--encoding")
@click.option("--delimiter")
@click.option("--quotes", type=bool, default=True)
@click.option("--sheet")
@click.option("--header-row", type=click.IntRange(1, MAX_HEADER_ROW))
def simulate(file: IO[bytes], strategies: tuple[str, ...], **options: Any) -> None:
    """Replay a labelled FILE from no labels, and report the labels that each strategy saves."""
    _check(options)
    sample = _read(file, options)
    n, recipe, batch = (
        len(sample.texts),
        Recipe.of(options["preset"]),
        min(options["batch"], options["budget"]),
    )
    left_out = f" Rows with no label, left out: {sample.unlabelled:,}." * bool(sample.unlabelled)
    click.echo(f"{n:,} texts of {len(sample.classes)} classes: {listed(sample.classes)}.{left_out}")
    if sample.truth.task.multi_label:
        _check_multi_label(recipe, strategies)
        click.echo("A text can have several, so accuracy stands for micro-F1.")

    vectors = _embed(sample.texts, options["embeddings"]) if options["embeddings"] else None
    index = Index.build(sample.texts, recipe, vectors)
    rounds = -(-min(options["budget"], n - n // 5) // batch)
    labels = np.minimum(batch * np.arange(1, rounds + 1), n - n // 5)
    curves = {name: np.zeros((options["runs"], rounds)) for name in ["random", *strategies]}
    macro = {name: np.zeros(options["runs"]) for name in curves}
    steps = len(curves) * options["runs"] * rounds
    with click.progressbar(length=steps, label="Replaying", file=sys.stderr) as progress:
        for name, seed in product(curves, range(options["runs"])):
            run = replay(index, recipe, sample.truth, name, seed=seed, batch=batch, rounds=rounds)
            for step, (_, propagated) in enumerate(run):
                curves[name][seed, step] = 100 * propagated.accuracy
                macro[name][seed] += 100 * propagated.macro_f1 / rounds
                progress.update(1)

    _report(labels, curves, macro)
    if options["plot"]:
        _draw(labels, curves, options["plot"])


def _read(file: IO[bytes], options: dict[str, Any]) -> Sample:
    fields = "text", "label", "id", "annotator"
    asked = {field: options[field] for field in fields if options[field] is not None}
    said = {name: options[name] for name in Hints.__annotations__ if name in options}
    try:
        hints = Hints(asked, declared=[getattr(file, "name", "")], **said)
        return read_sample(file.read(), hints, multi_label=options["multi_label"])
    except Problem as problem:  # it names a query's parameters, which here are flags
        message = re.sub(r"`(\w+)`", lambda name: "--" + name[1].replace("_", "-"), str(problem))
        raise click.ClickException(message) from None


def _check(options: dict[str, Any]) -> None:
    """Before the work, rather than after it."""
    for option, module in ("plot", "matplotlib"), ("embeddings", "onnxruntime"):
        if options[option] and not find_spec(module):
            raise click.UsageError(f'--{option} needs an extra: pip install ".[{option}]".')
    if (plot := options["plot"]) and not (plot.suffix in (".png", ".svg") and plot.parent.is_dir()):
        raise click.UsageError("--plot takes a .png or .svg file, in a folder that exists.")
    if options["embeddings"] and not PRESETS[options["preset"]].uses_vectors:
        raise click.UsageError(f"The {options['preset']} preset uses no embeddings.")


def _check_multi_label(recipe: Recipe, strategies: tuple[str, ...]) -> None:
    able = [name for name, strategy in STRATEGIES.items() if MULTI_LABEL in strategy.task_kinds]
    if MULTI_LABEL not in recipe.method.task_kinds or not set(strategies) <= set(able):
        raise click.UsageError(
            f"A multi-label file takes the default preset, and these strategies: {', '.join(able)}."
        )


def _embed(texts: list[str], model: str) -> Floats:
    encoder = Encoder(model)
    with click.progressbar(texts, label="Embedding", file=sys.stderr) as progress:
        return np.vstack([encoder.encode([text]) for text in progress])


def _report(labels: Ints, curves: dict[str, Floats], macro: dict[str, Floats]) -> None:
    def shown(estimate: Estimate, digits: int) -> str:
        return f"{estimate.mean:.{digits}f} ± {estimate.margin:.{digits}f}"

    def row(*cells: str) -> None:
        click.echo("".join(f"{cell:17}" for cell in cells).rstrip())

    click.echo()
    row("Strategy", "Mean accuracy", "Mean macro-F1", f"At {labels[-1]:,} labels", "Labels saved")
    for name, curve in curves.items():
        saved, missed = labels_saved(labels, curve, curves["random"])
        savings = shown(saved, 0) + f" (never got there in {missed} of the runs)" * bool(missed)
        figures = curve.mean(axis=1), macro[name], curve[:, -1]
        row(name, *(shown(Estimate.of(runs), 1) for runs in figures), savings * (name != "random"))
    click.echo(
        "\nAccuracy is in percent, on a held-out fifth, with propagation; ± is a 95% interval over"
        "\nthe runs. Labels saved: how much sooner than random it reaches random's final accuracy."
    )


def _draw(labels: Ints, curves: dict[str, Floats], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.4), layout="constrained")
    axis = figure.subplots()
    for name, curve in curves.items():
        mean, margin = np.array([[*vars(Estimate.of(step)).values()] for step in curve.T]).T
        (line,) = axis.plot(
            labels, mean, ".-", label=name, color="grey" if name == "random" else None
        )
        axis.fill_between(labels, mean - margin, mean + margin, color=line.get_color(), alpha=0.12)
    axis.set(xlabel="Labels", ylabel="Test accuracy (%), with 95% intervals")
    axis.spines[["top", "right"]].set_visible(False)
    axis.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=120)
    click.echo(f"The curves are in {path}.")
