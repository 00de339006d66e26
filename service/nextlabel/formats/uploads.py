"""An uploaded file as a list of documents, each in the shape that the JSON API takes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from nextlabel.errors import Invalid, listed
from nextlabel.formats import advice, cells, comments, dialects, shaping, sizes, spellings
from nextlabel.formats.columns import FIELDS, VOTE_FIELDS, Columns
from nextlabel.formats.dialects.plain import CLASS_COLUMNS, Plain
from nextlabel.formats.readers import choosing
from nextlabel.formats.sources import Hints, Source, Target, loose

SAMPLE = 50  # rows of the source that an upload keeps, for notes

_NO_TEXT = "There is no `text` column, so only vectors were read. `text_column` can name one."


@dataclass(frozen=True)
class Upload:
    documents: list[Any]
    source: Source
    columns: Columns | None = None  # None for the API's own shape, which is taken as it is
    teachers: list[dict[str, Any]] | None = None  # of an export: each document's answers


def read(data: bytes, hints: Hints, target: Target) -> Upload:
    source = read_rows(data, hints, target)
    if is_api_shape(source, hints, target):
        return Upload(source.rows, source)
    return of_source(source, hints, target)


def of_source(source: Source, hints: Hints, target: Target) -> Upload:
    """It uses the source up: each row makes way for its document, as there can be millions."""
    # Several columns of labels are the caller's own, and never a tool's.
    asked = {**hints.columns, **CLASS_COLUMNS} if "label" in hints.several else hints.columns
    plain = shaping.shaped(dialects.translate(source, source.names(), asked, target), hints, target)
    names = plain.source.names()
    columns = Columns.match(names, plain.asked, _fields(names, plain, target))
    columns, note = comments.match(plain, columns, target)
    source = plain.source.noting(note)
    rows: Iterable[Any] = source.rows
    if not plain.is_verbatim:
        source, rows = tidied(source, columns, hints, target)
    to_document = cells.Documents(columns, target).of

    columns = replace(columns, fields={**columns.fields, **plain.used})
    if target.kind == "labels":
        columns.require("id", "text")
        columns.require("label", "skip")
    elif "text" not in columns.fields:
        if "vector" not in columns.fields:
            raise advice.no_text(source)
        source = source.noting(_NO_TEXT)
    sample = replace(source, rows=source.rows[:SAMPLE])

    documents = source.rows
    for position, row in enumerate(rows):
        documents[position] = to_document(row)
    if plain.settled:
        documents = [own | more for own, more in zip(documents, plain.settled, strict=True)]
    return Upload(documents, sample, columns, plain.teachers)


def tidied(
    source: Source, columns: Columns, hints: Hints, target: Target
) -> tuple[Source, Iterable[Any]]:
    """The rows without their empty cells and missing values, and a note of the latter."""
    missing: dict[str, set[str]] = {}
    for field in (each for each in ("label", "annotator") if each in columns.fields):
        cells_there = (row.get(columns.fields[field]) for row in source.rows)
        found = Counter(cell.strip() for cell in cells_there if isinstance(cell, str))
        if hints.missing is not None:
            missing[field] = set(hints.missing)
        elif source.is_table and not source.marks_missing:
            names = {n for n in spellings.missing_names(found) if loose(n) not in target.spellings}
            missing[field] = names
            if names:
                source = source.noting(
                    f"Rows with {listed(sorted(names))}, which was taken for no {field}: "
                    f"{sum(found[name] for name in names):,}. If it is a name, add `missing=`."
                )
    if source.is_table:
        return source, map(cells.Tidier(columns, missing).tidied, source.rows)
    for name, values in ((columns.fields[each], missing[each]) for each in missing):
        for row in source.rows if values else ():
            if isinstance(cell := row.get(name), str) and cell.strip() in values:
                row[name] = None
    return source, source.rows


def read_rows(data: bytes, hints: Hints, target: Target) -> Source:
    """Of a file in any format. Unless they are in the API's own shape, all are objects."""
    source = choosing.read(data, hints, target)
    sizes.check_count(len(source.rows), target.most_rows)
    if not is_api_shape(source, hints, target):
        check_objects(source)
    return source


def check_objects(source: Source) -> None:
    for position, row in enumerate(source.rows):
        if not isinstance(row, dict):
            where = source.where(position)
            raise Invalid(f'{where}: Expected an object, such as {{"text": "…"}}.')


def is_api_shape(source: Source, hints: Hints, target: Target) -> bool:
    return not source.rows or (source.place.startswith(target.kind) and not hints.columns)


def _fields(names: dict[str, None], plain: Plain, target: Target) -> tuple[str, ...]:
    """Among documents, a column such as `seconds` is about a label only if there is one."""
    if target.kind == "labels":
        return "id", "text", "label", *VOTE_FIELDS
    spelt = set(map(loose, names))
    if not plain.asked.get("label", {"label", "labels"} & spelt):
        return FIELDS
    if plain.asked.get("annotator", "annotator" in spelt):
        return *FIELDS, *VOTE_FIELDS
    return *FIELDS, "annotator", "seconds"
