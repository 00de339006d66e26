"""A request whose body is a user's file: its parameters, and the reply's account of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from flask import request
from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api import bodies, problems
from nextlabel.api.context import service
from nextlabel.api.schemas.fields import between, doc
from nextlabel.formats import uploads
from nextlabel.formats.readers import FORMATS
from nextlabel.formats.sources import MAX_HEADER_ROW, Hints, Target
from nextlabel.formats.uploads import Upload
from nextlabel.settings import MB

T = TypeVar("T")
Reader = Callable[[bytes, Hints, Target], Upload]

_FILE = {"type": "string", "format": "binary"}


def column(content: str) -> fields.String:
    return fields.String(metadata=doc(f"The column that holds {content}. Empty for none."))


class ReadingQuerySchema(Schema):
    """For a file of any kind."""

    text_column = column("the text, if not `text`")
    id_column = column("the id, if not `id`")
    label_column = column("the class, if not `label` or `labels`")
    format = fields.String(validate=validate.OneOf(FORMATS), metadata=doc("If it is not evident."))
    encoding = fields.String(metadata=doc("If not UTF-8, UTF-16 or Windows-1252."))
    delimiter = fields.String(metadata=doc("If not a comma, semicolon, tab or bar."))
    quotes = fields.Boolean(metadata=doc("False if a quote in a table is just a character."))
    sheet = fields.String(metadata=doc("Of a workbook, if several have the right columns."))
    header_row = fields.Integer(
        validate=between(1, MAX_HEADER_ROW), metadata=doc("Counted from 1, if it is not evident.")
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        names = [name for name in data if name.endswith("_column") and isinstance(data[name], str)]
        return {"columns": {name.removesuffix("_column"): data.pop(name) for name in names}} | data


class FileQuerySchema(ReadingQuerySchema):
    vector_column = column("the document's own vector, if not `vector`")
    annotator_column = column("who gave the label, if not `annotator`")
    seconds_column = column("how long the label took, if not `seconds`")
    skip_column = column("whether it is a skip, if not `skip`")
    final_column = column("whether it is a lead's decision, if not `final`")
    comment_column = column("a comment on the label. In a file of labels, by default `comment`")
    restore = fields.Boolean(metadata=doc("True also takes labels that have been retracted since."))


class ColumnsSchema(Schema):
    used = fields.Dict(
        keys=fields.String(),
        values=fields.String(),
        attribute="fields",
        required=True,
        metadata=doc("The column that each field was read from.", {"text": "Review"}),
    )
    meta = fields.List(
        fields.String(),
        attribute="others",
        required=True,
        metadata=doc("The other columns. Those of documents were kept in `meta`.", ["stars"]),
    )


def _finding(description: str, example: str | None) -> fields.String:
    return fields.String(required=True, allow_none=True, metadata=doc(description, example))


class FileSchema(Schema):
    format = fields.String(required=True, validate=validate.OneOf(FORMATS))
    tool = _finding(
        "`label-studio`, `doccano`, `prodigy` or `nextlabel`, if it made the file.", None
    )
    encoding = _finding("Of a text file.", "utf-8")
    delimiter = _finding("Between a table's cells.", ";")
    sheet = _finding("Of a workbook.", None)
    header_row = fields.Integer(
        required=True, allow_none=True, metadata=doc("Rows above it were skipped.", 1)
    )
    ignored_columns = fields.List(
        fields.Integer(), required=True, metadata=doc("Those with no header, counted from 1.", [])
    )
    rows = fields.Integer(required=True, metadata=doc("That were read.", 2))
    note = _finding("Anything else that is worth a look.", None)


class ReadSchema(Schema):
    file = fields.Nested(
        FileSchema, required=True, allow_none=True, metadata=doc("How a file was read.")
    )
    columns = fields.Nested(ColumnsSchema, required=True, allow_none=True)


def body(schema: type[Schema], example: object) -> dict[str, Any]:
    """For the OpenAPI file: JSON in this shape, or a file."""
    form = {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
    content = {
        "application/json": {"schema": schema, "example": example},
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {"schema": form},
    }
    return {"required": True, "content": content}


def read(kind: str, name: str, query: dict[str, Any], reader: Reader = uploads.read) -> Upload:
    corpus = service().truth.corpus(name)
    limits = service().settings
    classes = list(corpus.classes.values())
    data = bodies.raw()
    part = request.files.get("file") if request.mimetype == "multipart/form-data" else None
    declared = [part.filename or "", part.mimetype] if part else [request.mimetype]
    most_bytes = limits.max_body_mb * MB
    target = Target(kind, limits.max_documents, most_bytes, corpus.multi_label, classes)
    if kind == "answers":
        target = replace(target, former_names=list(corpus.aliases))
    return reader(data, Hints(**query, declared=declared), target)


def load(upload: Upload, check: Callable[[Any], T]) -> list[T]:
    loaded: list[T] = []
    try:
        for row in upload.documents:
            loaded.append(check(row))
    except ValidationError as error:
        raise problems.invalid(error.messages, upload.source.where(len(loaded))) from None
    return loaded


def account(upload: Upload) -> dict[str, Any]:
    file = vars(upload.source.report) | {"rows": len(upload.documents)}
    return {"file": upload.columns and file, "columns": upload.columns}
