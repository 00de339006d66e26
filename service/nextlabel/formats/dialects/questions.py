"""What the dialects share: choosing one of a file's questions, and making votes of its answers.

A tool can ask several things about each text, and a corpus holds the answers to only one.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from enum import Enum
from itertools import chain
from typing import Any

from nextlabel.errors import UnclearColumn, listed, quoted
from nextlabel.formats import cells, columns
from nextlabel.formats.dialects.plain import Plain, Row, voted
from nextlabel.formats.sources import Source, Target, loose


class Kind(Enum):
    """What the answers to a question are."""

    CHOICES = "choices"
    TAXONOMY = "a taxonomy"
    RATING = "ratings"
    UNSURE = "choices, or else data"
    SPANS = "spans within the texts"
    OTHER = "free text or other answers"


_PREFERRED = Kind.CHOICES, Kind.TAXONOMY, Kind.RATING  # in order, if the caller names none
_NOT_CLASSES = Kind.SPANS, Kind.OTHER
_NO_LABELS = "To read the texts with no labels, send an empty `label_column=`."


def choose(
    source: Source, questions: Mapping[str, Kind], asked: Mapping[str, str], target: Target
) -> tuple[Source, str | None]:
    """The question that gives the labels, if any, and the source with a note of the others."""
    if (wanted := asked.get("label")) == "":
        return source, None
    usable = _with_classes(questions)
    if wanted is None:
        fitting = _likeliest(questions, usable)
    else:
        fitting = [name for name in questions if loose(name) == loose(wanted)]
        fitting = [wanted] if wanted in fitting else fitting
    is_guess = wanted is None and len(questions) > 1 and Kind.UNSURE in questions.values()
    if len(fitting) > 1 or is_guess:
        raise _unclear(usable, target)
    chosen = fitting[0] if fitting else None
    if chosen is not None and chosen not in usable:
        raise _not_classes(chosen, questions[chosen], usable, target)
    if wanted is None and questions and not usable and target.kind == "labels":
        raise _not_classes(*next(iter(questions.items())), usable, target)

    notes = []
    if others := [name for name in usable if name != chosen]:
        notes.append(f"Not read as labels: {listed(others)}. `label_column` can name one.")
    for kind in _NOT_CLASSES:
        if names := [name for name in questions if questions[name] is kind]:
            notes.append(f"Not read as labels, since they are {kind.value}: {listed(names)}.")
    return source.noting(*notes), chosen


def settle(
    source: Source,
    rows: list[Row],
    questions: Mapping[str, Kind],
    votes: Callable[[str, "Tally"], Iterable[list[Row]]],
    asked: Mapping[str, str],
    target: Target,
) -> Plain:
    """`votes` gives each row's votes on a question. The caller can name a plain column instead."""
    source, question = choose(source, questions, asked, target)
    if question is not None:
        tally = Tally()
        settled = [{"votes": each} for each in votes(question, tally)]
        return voted(source.noting(*tally.notes()), rows, asked, settled, question)
    if not (wanted := asked.get("label")):
        return voted(source, rows, asked, [], None)
    names = set(map(loose, set(chain.from_iterable(rows))))
    if questions and names.isdisjoint([loose(wanted), loose(wanted.partition(".")[0])]):
        cause = f"Nothing in the file is called {quoted(wanted)}. "
        raise _unclear(_with_classes(questions), target, cause)
    return Plain(replace(source, rows=rows), asked)


class Tally:
    """Counts what is left out or changed, for the reply's note."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def add(self, what: str, count: int = 1) -> None:
        self._counts[what] = self._counts.get(what, 0) + count

    def notes(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self._counts.items() if count]


def label_of(chosen: Any, target: Target) -> Row:
    """A vote's label, from a class or a list. A tool's class is one, whatever signs it holds."""
    if isinstance(chosen, list):
        return cells.answer(chosen, target)
    return {} if chosen is None or chosen == "" else {"label": chosen}


def label_of_classes(classes: list[Any], target: Target) -> Row:
    """One class gives `label`, and any other number `labels`."""
    return label_of(classes[0] if len(classes) == 1 else classes, target)


def label_by_elimination(refused: Collection[str], in_file: Collection[str], target: Target) -> Row:
    """The label of a text that is known only not to have some classes, if that settles it.

    `in_file` are all the classes that the file asks about, each spelt loosely.
    """
    ruled_out = set(map(loose, refused))
    others = [name for name in target.classes if loose(name) not in ruled_out]
    if target.multi_label:
        is_complete = ruled_out and not others and len(ruled_out) >= len(in_file)
        return {"labels": []} if is_complete else {}
    if len(ruled_out) != 1:
        return {}
    if len(in_file) == 1 and not others:
        return {"label": f"not {next(iter(refused)).strip()}"}
    is_binary = len(target.classes) == 2 and len(in_file) <= 2
    return {"label": others[0]} if is_binary and len(others) == 1 else {}


def vote_columns(
    source: Source, asked: Mapping[str, str], **usual: str
) -> tuple[dict[str, str], dict[str, str]]:
    """Where a row is one vote: the column of each of its fields, and the rest of `asked`."""
    names = source.names()
    found = {field: name for field, name in usual.items() if name in names and field not in asked}
    rest = dict(asked)
    for field in "annotator", "seconds", "final", "comment":
        if wanted := rest.pop(field, None):
            found[field] = columns.find(names, field, wanted)
    return found, rest


def vote_fields(row: Row, fields: Mapping[str, str]) -> Row:
    """One row's values in the columns that `vote_columns` found."""
    return {field: row[name] for field, name in fields.items() if row.get(name) not in (None, "")}


def preferring_label_column(asked: Mapping[str, str], rows: Iterable[Row]) -> Mapping[str, str]:
    """A column `label` that someone has added to an export is taken before the tool's answers."""
    names = (name for row in rows for name, cell in row.items() if cell not in (None, ""))
    added = [name for name in dict.fromkeys(names) if loose(name) in ("label", "labels")]
    return {"label": added[0], **asked} if added else asked


def unnested(asked: Mapping[str, str], *parents: str) -> dict[str, str]:
    """Once the fields of `data` are columns, `data.body` is the column `body`."""
    paths = {field: name.partition(".") for field, name in asked.items()}
    return dict(asked) | {f: rest for f, (top, _, rest) in paths.items() if rest and top in parents}


def _with_classes(questions: Mapping[str, Kind]) -> list[str]:
    """The questions whose answers can be labels."""
    return [name for name, kind in questions.items() if kind not in _NOT_CLASSES]


def _likeliest(questions: Mapping[str, Kind], usable: list[str]) -> list[str]:
    for kind in _PREFERRED:
        if names := [name for name in usable if questions[name] is kind]:
            return names
    return usable


def _unclear(usable: list[str], target: Target, cause: str = "") -> UnclearColumn:
    return UnclearColumn(cause + _ways_out(usable, target))


def _not_classes(name: str, kind: Kind, usable: list[str], target: Target) -> UnclearColumn:
    cause = f"{quoted(name)} holds {kind.value}, and a label is a class of a whole text. "
    return _unclear(usable, target, cause)


def _ways_out(usable: list[str], target: Target) -> str:
    if usable:
        advice = f"Say with `label_column` which of {listed(usable)} holds the labels."
    else:
        advice = "The file has no such classes."
    return f"{advice} {_NO_LABELS}" if target.kind == "documents" else advice
