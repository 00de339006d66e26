"""A file of a teacher's answers, as a list of them in the shape that the JSON API takes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

from nextlabel.errors import Invalid, listed, quoted
from nextlabel.formats import cells, shaping, spellings, uploads
from nextlabel.formats.columns import Columns, find, missing
from nextlabel.formats.dialects import own
from nextlabel.formats.dialects.plain import Plain
from nextlabel.formats.sources import Hints, Source, Target, loose
from nextlabel.formats.uploads import Upload
from nextlabel.formats.writers import exports

Row = Mapping[str, Any]

_KEYS = "id", "text"
_FIELDS = *_KEYS, "label", "confidence", "probabilities"
_NUMBER = re.compile(r"((?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,3})?)\s*(%?)", re.ASCII)
_NUMPY_NUMBER = re.compile(r"np\.float\d+\(([^()]*)\)")
_LONGEST_NUMBER = 50
# Not the bare word: that column is read, unless the user has turned it off.
_CONFIDENCE = re.compile(r".confidence|confidence.", re.I)
_HEADING = re.compile(r"(?:p|prob|proba|probability|probabilities)(?:[_.:](.+)|\((.+)\))", re.I)


def read(
    data: bytes, hints: Hints, target: Target, teacher: str, class_columns: Sequence[str] = ()
) -> Upload:
    """`class_columns` names the columns of probabilities. A row with no answer is None."""
    source = uploads.read_rows(data, hints, target)
    if uploads.is_api_shape(source, hints, target):
        return Upload(source.rows, source)
    asked = hints.columns
    if own.is_export(source.names()):
        source = _as_export(source)
        if "label" not in asked and not class_columns:  # its `label` is people's
            return _exported(source, teacher)
        asked = {"confidence": "", **asked}  # that column is about nextlabel's prediction

    plain = shaping.shaped(Plain(source, asked), hints, target)
    source, asked, names = plain.source, plain.asked, list(plain.source.names())
    layout = Layout.of(names, asked, class_columns, target)
    keys = {field: name for field, name in layout.columns.fields.items() if field in _KEYS}
    if not keys:
        raise missing("id", "id", names)
    answers: list[Any] = []
    source, rows = uploads.tidied(source, layout.columns, hints, target)
    try:
        for tidy in rows:
            answer = layout.answer(tidy, target)
            document = {field: tidy.get(name) for field, name in keys.items()}
            answers.append(answer | document if answer else None)
    except Invalid as problem:
        raise problem.at(source.where(len(answers))) from None
    return Upload(answers, source.noting(layout.note), layout.reported())


def _probability(value: Any, what: str) -> float:
    """From 0.85, "0,85" or "85%". A bare 85 is refused: a 1 beside it could be 1% or 100%."""
    number: float | None = value if type(value) in (int, float) else None
    is_short_text = isinstance(value, str) and len(value) <= _LONGEST_NUMBER
    if is_short_text and (found := _NUMBER.fullmatch(loose(value))):
        number = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
    if number is None or not 0 <= number <= cells.MOST_PROBABILITY:
        raise Invalid(
            f"{what} is {quoted(str(value))}. Write a number from 0 to 1, such as 0.85, or a "
            "percentage with its sign, such as 85%."
        )
    return number


@dataclass(frozen=True)
class Layout:
    """Which of a file's columns hold the answers."""

    columns: Columns
    classes: dict[str, str]  # the columns of probabilities, and the class of each

    @classmethod
    def of(
        cls,
        names: list[str],
        asked: Mapping[str, str],
        class_columns: Sequence[str],
        target: Target,
    ) -> Self:
        """Naming the labels' column, or those of probabilities, turns off the search for both."""
        is_named = bool(asked.get("label") or class_columns)
        turned_off = {"label": "", "probabilities": ""} if is_named else {}
        if class_columns and not asked.get("label"):
            turned_off["confidence"] = ""  # there is no label for it to be about
        columns = Columns.match(names, {**turned_off, **asked}, _FIELDS)
        if is_named:
            chosen = [find(names, "probability", name) for name in class_columns if name]
            classes = {name: _class_of(name, target) or _unprefixed(name) for name in chosen}
        elif "probabilities" in columns.fields:
            classes = {}
        else:
            classes = {name: c for name in columns.others if (c := _class_of(name, target))}
        if not classes and columns.fields.keys().isdisjoint(["label", "probabilities"]):
            raise Invalid(
                f"No column holds the answers; the columns are {listed(names)}. Name the one that "
                "has labels with `label_column`, or each that has a class's probabilities with "
                "`probability_column`."
            )
        if not is_named and classes and len(classes) < len(target.classes):
            _refuse_doubtful(classes, [name for name in columns.others if name not in classes])
        return cls(columns, classes)

    @property
    def note(self) -> str | None:
        """About confidences that may have been overlooked. Answers are worth more with them."""
        unread = [name for name in self.columns.others if _CONFIDENCE.search(name)]
        has_numbers = self.classes or self.columns.fields.keys() & {"confidence", "probabilities"}
        if has_numbers or not unread:
            return None
        return (
            f"Not read: {listed(unread)}. If this teacher's confidences are there, name the "
            "column with `confidence_column`."
        )

    def answer(self, row: Row, target: Target) -> dict[str, Any]:
        """Without the document's id or text. Empty if the row has no answer."""
        found = {field: row.get(name) for field, name in self.columns.fields.items()}
        answer = _labelled(found.get("label"), found.get("confidence"), target)
        cell = found.get("probabilities")
        if self.classes:
            cell = {self.classes[column]: row[column] for column in row if column in self.classes}
        if probabilities := _probabilities(cell):
            answer["probabilities"] = probabilities
        return answer

    def reported(self) -> Columns:
        used = {f"probabilities.{name}": column for column, name in self.classes.items()}
        others = [name for name in self.columns.others if name not in self.classes]
        return Columns(self.columns.fields | used, others)


def _labelled(cell: Any, confidence: Any, target: Target) -> dict[str, Any]:
    """From the cell of the teacher's class, which may instead hold an object of probabilities."""
    found = _structure(cell)
    if isinstance(found, dict) and "choices" not in found:  # those are Label Studio's labels
        probabilities = _probabilities(found)
        return {"probabilities": probabilities} if probabilities else {}
    answer = cells.answer(cell, target)
    if answer and confidence not in (None, ""):
        try:
            answer["confidence"] = _probability(confidence, "The confidence")
        except Invalid as problem:
            advice = "To leave confidences out, give `confidence_column` an empty value."
            raise Invalid(f"{problem} {advice}") from None
    return answer


def _structure(cell: Any) -> Any:
    """The object that a cell spells, in JSON or as pandas saves one; or else the cell."""
    if not (isinstance(cell, str) and cell.startswith("{")):
        return cell
    return spellings.structure(_NUMPY_NUMBER.sub(r"\1", cell))


def _probabilities(cell: Any) -> Any:
    """What is no object is left for the API to refuse."""
    found = _structure(cell)
    if not isinstance(found, dict):
        return found
    return {
        name: p if type(p) is float and 0 <= p <= 1 else _of_class(p, name)
        for name, p in found.items()
        if p not in (None, "") and not (isinstance(p, str) and p.strip() in spellings.MISSING)
    }


def _of_class(value: Any, name: str) -> float:
    return _probability(value, f"The probability of {quoted(name)}")


def _class_of(column: str, target: Target) -> str | None:
    """Of a column such as `spam`, `p_spam` or `P(spam)`, if that is a class or there are none."""
    if loose(column) in target.spellings:
        return column
    name = _unprefixed(column)
    is_class = loose(name) in target.spellings or not target.classes
    return name if name != column and is_class else None


def _unprefixed(column: str) -> str:
    found = _HEADING.fullmatch(column)
    return (found[1] or found[2]) if found else column


def _refuse_doubtful(classes: Mapping[str, str], others: list[str]) -> None:
    """Some class has no column, so one of the others may be that class's, misspelt."""
    if others:
        raise Invalid(
            f"Only some classes have a column of probabilities, {listed(classes)}, and "
            f"{listed(others)} would not be read. Name each column that is to be read with "
            "`probability_column`, or the column of labels with `label_column`."
        )


def _as_export(source: Source) -> Source:
    rows = source.rows
    if source.is_table:
        rows = [{name: exports.unguarded(cell or "") for name, cell in row.items()} for row in rows]
    return replace(source, rows=rows).reporting(tool="nextlabel")


def _exported(source: Source, teacher: str) -> Upload:
    every = list(map(own.teachers, source.rows))
    if teacher not in (present := dict.fromkeys(chain.from_iterable(every))):
        raise Invalid(
            f"The file is an export with no answers of {quoted(teacher)}. Its teachers are: "
            f"{listed(present)}. To take a column as the answers, name it with `label_column`."
        )
    columns = Columns.match(source.rows[0], {}, _KEYS)
    answers = [
        own_answers[teacher] | {field: row.get(name) for field, name in columns.fields.items()}
        if teacher in own_answers
        else None
        for row, own_answers in zip(source.rows, every, strict=True)
    ]
    return Upload(answers, source, replace(columns, fields=columns.fields | {"label": "teachers"}))
