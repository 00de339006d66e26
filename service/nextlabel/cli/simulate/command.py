"""`nextlabel simulate`: replay a labelled file, to see whether active learning would help."""

import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import click

from nextlabel.cli.simulate import encoders, plot, report, teaching
from nextlabel.cli.simulate.answers import FileAnswers, read_answers
from nextlabel.cli.simulate.figures import Trial
from nextlabel.cli.simulate.runs import Runs
from nextlabel.cli.simulate.sample import Sample, read_sample
from nextlabel.cli.simulate.teaching import TeacherTrial
from nextlabel.errors import Problem, listed
from nextlabel.formats.files import FORMATS
from nextlabel.formats.sources import MAX_HEADER_ROW, Hints
from nextlabel.learning import Index, Recipe
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.learning.selection.strategies import STRATEGIES, serving
from nextlabel.learning.task_kinds import TaskKind
from nextlabel.learning.text.tokens import OWN_VECTORS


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
@click.option(
    "--encoder",
    "--embeddings",
    "encoders",
    metavar="MODEL",
    multiple=True,
    help="To compare with none: `english`, `multilingual`, a Hugging Face name, a folder, or a "
    "name in NEXTLABEL_EMBEDDING_MODELS. Repeatable.",
)
@click.option(
    "--vectors-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where vectors are kept between runs, if not in the user's cache folder.",
)
@click.option("--json", type=click.Path(dir_okay=False, path_type=Path), help="A file of figures.")
@click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="A .png or .svg file."
)
@click.option("--text-column", multiple=True, help="If not `text`. Several are joined.")
@click.option(
    "--label-column", multiple=True, help="If not `label`. Or one of 0s and 1s for each class."
)
@click.option("--id-column", help="If not `id`.")
@click.option("--annotator-column", help="If not `annotator`.")
@click.option("--vector-column", help="If not `vector`. Empty to leave vectors out.")
@click.option(
    "--teacher-column",
    "teacher",
    help="A model's answers, as classes or objects of probabilities: to see what they save.",
)
@click.option(
    "--confidence-column", "confidence", help="How sure that model is, if not `confidence`."
)
@click.option(
    "--probability-column",
    "class_columns",
    multiple=True,
    help="A model's probabilities for one class, such as `p_spam`. Repeatable.",
)
@click.option("--multi-label", is_flag=True, help="Read a cell such as `a, b` as two classes.")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="Give this or a flag below only if a message asks.",
)
@click.option("--encoding")
@click.option("--delimiter")
@click.option("--quotes", type=bool, default=True)
@click.option("--backslashes", type=bool)
@click.option("--sheet")
@click.option("--member")
@click.option("--missing", multiple=True)
@click.option("--seconds-column")
@click.option("--skip-column")
@click.option("--final-column")
@click.option("--header-row", type=click.IntRange(0, MAX_HEADER_ROW))
def simulate(file: IO[bytes], strategies: tuple[str, ...], **options: Any) -> None:
    """Replay a labelled FILE from no labels, and report the labels that each strategy saves."""
    _check(options)
    sample = _read(file, options)
    recipe = Recipe.of(options["preset"])
    own_vectors = _own_vectors(sample, options)
    answers = _answers(sample, options)
    _check_task(sample.truth.task.kind, recipe, strategies)
    if sample.truth.task.multi_label:
        click.echo("A text can have several, so accuracy stands for micro-F1.")

    loaded = encoders.load_all(options["encoders"])
    folder = options["vectors_dir"]
    vectors = {each.identity.name: encoders.embed(each, sample.texts, folder) for each in loaded}
    batch = min(options["batch"], options["budget"])
    runs = Runs(sample.truth, recipe, options["runs"], batch, options["budget"])
    compared = list(dict.fromkeys(["random", *strategies]))
    choices = encoders.choices([each.identity for each in loaded])
    n_curves = len(choices) * len(compared) + (teaching.CURVES if answers else 0)
    steps = n_curves * runs.count * len(runs.labels)

    trials = []
    taught = None
    with click.progressbar(length=steps, label="Replaying", file=sys.stderr) as bar:
        for name, identities in choices:
            encoded = {each.name: vectors[each.name] for each in identities}
            index = Index.build(sample.texts, recipe, own_vectors | encoded)
            curves = {s: runs.curves([index] * runs.count, s, bar.update) for s in compared}
            trials.append(Trial(name, identities, curves))
        if answers:  # with the last choice, which has all the encoders
            taught = teaching.try_out(answers, index, runs, trials[-1], bar.update)
    _report(runs.labels, trials, taught, options)


def _report(
    labels: Ints, trials: list[Trial], taught: TeacherTrial | None, options: dict[str, Any]
) -> None:
    report.print_table(labels, trials)
    if taught:
        taught.print(labels)
    if options["json"]:
        report.write_json(labels, trials, taught and taught.figures(labels), options["json"])
    if options["plot"]:
        more = {taught.heading: taught.lines} if taught else {}
        plot.draw(labels, trials, more, options["plot"])


def _read(file: IO[bytes], options: dict[str, Any]) -> Sample:
    names = [name for name in options if name in Hints.__annotations__ or name.endswith("_column")]
    said = {name: options[name] for name in names if options[name] not in (None, ())}
    try:
        hints = Hints.of(said | {"declared": [getattr(file, "name", "")]})
        sample = read_sample(file.read(), hints, multi_label=options["multi_label"])
    except Problem as problem:
        raise click.ClickException(_with_flags(str(problem))) from None
    left_out = f" Rows with no label, left out: {sample.unlabelled:,}." if sample.unlabelled else ""
    counted = f"{len(sample.texts):,} {'texts' if any(sample.texts) else 'documents'}"
    click.echo(f"{counted} of {len(sample.classes)} classes: {listed(sample.classes)}.{left_out}")
    if sample.note:
        click.echo(_with_flags(sample.note))
    return sample


def _answers(sample: Sample, options: dict[str, Any]) -> FileAnswers | None:
    if not _has_teacher(options):
        return None
    try:
        answers = read_answers(
            sample, options["teacher"], options["confidence"], options["class_columns"]
        )
    except Problem as problem:
        raise click.ClickException(_with_flags(str(problem))) from None
    click.echo(_with_flags("\n".join(answers.statement())))
    return answers


def _has_teacher(options: dict[str, Any]) -> bool:
    return bool(options["teacher"] or any(options["class_columns"]))


def _with_flags(message: str) -> str:
    """A message about a file names a query's parameters, which here are flags."""
    flags = {flag for parameter in simulate.params for flag in parameter.opts}

    def replacement(found: re.Match[str]) -> str:
        words = []
        for parameter in found[1].split("&"):
            name, has_value, value = parameter.partition("=")
            if (flag := "--" + name.replace("_", "-")) not in flags:
                return found[0]
            words += [flag, shlex.quote(unquote(value))] if has_value else [flag]
        return " ".join(words)

    return re.sub(r"`(\w+(?:=[^`\s]*)?)`", replacement, message)


def _own_vectors(sample: Sample, options: dict[str, Any]) -> dict[str, Floats]:
    """The file's, which every trial has, as a corpus would."""
    uses_vectors = PRESETS[options["preset"]].uses_vectors
    if sample.vectors is None:
        return {}
    if not any(sample.texts) and (options["encoders"] or not uses_vectors):
        needing = "--encoder" if uses_vectors else f"The {options['preset']} preset"
        raise click.UsageError(f"{needing} needs texts, and the file has only vectors.")
    if not uses_vectors:
        return {}
    click.echo(f"The file's vectors, of {sample.vectors.shape[1]:,} numbers, are used.")
    return {OWN_VECTORS: sample.vectors}


def _check(options: dict[str, Any]) -> None:
    """Before the work, rather than after it."""
    if options["plot"] and not find_spec("matplotlib"):
        raise click.UsageError('--plot needs an extra: pip install ".[plot]".')
    if options["json"] and not options["json"].parent.is_dir():
        raise click.UsageError("--json takes a file in a folder that exists.")
    if (path := options["plot"]) and not (path.suffix in (".png", ".svg") and path.parent.is_dir()):
        raise click.UsageError("--plot takes a .png or .svg file, in a folder that exists.")
    if options["encoders"] and not PRESETS[options["preset"]].uses_vectors:
        raise click.UsageError(f"The {options['preset']} preset uses no encoder.")
    if _has_teacher(options) and not PRESETS[options["preset"]].uses_teachers:
        raise click.UsageError(f"The {options['preset']} preset does not learn from teachers.")
    if options["confidence"] and not options["teacher"]:
        raise click.UsageError("--confidence-column goes with --teacher-column.")


def _check_task(kind: TaskKind, recipe: Recipe, strategies: tuple[str, ...]) -> None:
    able = serving(kind)
    if kind not in recipe.method.task_kinds or not set(strategies) <= set(able):
        raise click.UsageError(
            f"A multi-label file takes the default preset, and these strategies: {', '.join(able)}."
        )
