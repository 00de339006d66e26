"""The checks on an upload's rows, for the service and for `simulate` alike."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
from marshmallow import ValidationError, fields

from nextlabel.api import problems
from nextlabel.api.schemas.documents import NewDocumentSchema
from nextlabel.api.schemas.teachers import NewAnswerSchema
from nextlabel.errors import Invalid, quoted
from nextlabel.formats.uploads import Upload
from nextlabel.loop.corpus.new_documents import NewDocument

T = TypeVar("T")

_OPTIONAL = "id", "vector", "selectable", "annotator", "seconds", "skip", "final", "comment"


@contextmanager
def without_collecting() -> Iterator[None]:
    """While millions of rows are made, the garbage collector would scan them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@without_collecting()
def load(upload: Upload, check: Callable[[Any], T]) -> list[T]:
    loaded: list[T] = []
    try:
        for row in upload.documents:
            loaded.append(check(row))
    except ValidationError as error:
        raise _refusal(upload, error.messages, len(loaded)) from None
    return loaded


def documents(upload: Upload) -> list[NewDocument]:
    """With the answers that an export has for them."""
    given: list[NewDocument] = load(upload, NewDocumentSchema().load)
    if not (upload.teachers and any(upload.teachers)):
        return given
    by_teacher = fields.Dict(values=fields.Nested(NewAnswerSchema))
    every = load(replace(upload, documents=upload.teachers), by_teacher.deserialize)
    pairs = zip(given, every, strict=True)
    return [msgspec.structs.replace(document, teachers=answers) for document, answers in pairs]


def _refusal(upload: Upload, messages: Any, position: int) -> Invalid:
    """Of a file, it speaks of the file's own columns and values."""
    place = upload.source.where(position)
    if not (upload.columns and isinstance(messages, dict)):
        return problems.invalid(messages, place)
    row = upload.documents[position]
    if isinstance(of_votes := messages.get("votes"), dict) and len(row["votes"]) == 1:
        messages, row = of_votes[0], row["votes"][0]
    problem = problems.invalid(messages, place)
    field = next(iter(messages), "")
    column = upload.columns.fields.get("label" if field == "labels" else field)
    if column is None or not isinstance(row, dict) or field not in row:
        return problem
    advice = f"The column {quoted(column)} has {quoted(str(row[field]))} there."
    if field in _OPTIONAL:
        advice += f" To do without that column, add `{field}_column=`."
    return Invalid(f"{problem} {advice}", problem.fields)
