from dataclasses import asdict
from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api import answers, bodies, problems
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.fields import (
    DeletedSchema,
    Id,
    Many,
    Name,
    PageQuerySchema,
    Vector,
    count,
    doc,
    following,
    items,
    shallow,
    status,
    version,
)
from nextlabel.formats import uploads
from nextlabel.loop import corpora, documents
from nextlabel.loop.documents import DocumentView, NewDocument
from nextlabel.loop.paging import Page

blueprint = Blueprint("documents", "The texts of a corpus.")


class NewDocumentSchema(Schema):
    id = Id(allow_none=True, metadata=doc("Yours. If left out, it is derived from the text.", "r1"))
    text = fields.String(required=True, metadata=doc("The text.", "Boils fast and looks lovely."))
    label = Name(allow_none=True, metadata=doc("Its class, if that is known.", "positive"))
    labels = answers.given_labels()
    selectable = fields.Boolean(
        allow_none=True,
        metadata=doc("False holds it out as a test set: never offered, never trained on.", True),
    )
    meta = fields.Dict(
        allow_none=True, validate=shallow, metadata=doc("Anything, to be handed back.", {})
    )
    vector = Vector(
        allow_none=True, metadata=doc("Your own embedding: for all documents, or none.", None)
    )

    def load(self, data: Any, **kwargs: Any) -> Any:
        match data:
            case {"text": str(text), "id": str(id_)} if len(data) == 2:
                return NewDocument(text, id_)  # nothing to check, and uploads have millions
        return super().load(data, **kwargs)

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> NewDocument:
        return NewDocument(**answers.merged(data))


class NewDocumentsSchema(Schema):
    documents = Many(fields.Nested(NewDocumentSchema), required=True)


class UploadQuerySchema(Schema):
    text_column = fields.String(metadata=doc("The column that holds the text, if not `text`."))
    id_column = fields.String(
        metadata=doc("The column that holds the id, if not `id`. Empty for none.")
    )
    label_column = fields.String(
        metadata=doc("The column that holds the class, if not `label` or `labels`. Empty for none.")
    )
    encoding = fields.String(metadata=doc("The file's encoding, if not UTF-8 or UTF-16."))


class ReceiptSchema(Schema):
    added = count("New documents.", 2)
    known = count("Rows whose id was known, with the same text.", 0)
    labelled = count("Labels taken. One that an earlier upload gave is not taken again.", 0)
    blank = count(
        "Rows whose text has no letter, digit or emoji. They are kept, and offered last.", 0
    )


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
        metadata=doc("The other columns, which were kept in `meta`.", ["stars"]),
    )


class UploadedSchema(ReceiptSchema):
    columns = fields.Nested(
        ColumnsSchema, required=True, allow_none=True, metadata=doc("How a file was read.")
    )
    classes = fields.List(
        fields.String(), required=True, metadata=doc("The corpus's, now.", ["positive", "negative"])
    )
    status = status()
    version = version()


class DocumentSchema(Schema):
    id = fields.String(required=True, metadata=doc("Its id.", "r1"))
    text = fields.String(required=True, metadata=doc("Its text.", "Boils fast and looks lovely."))
    label = answers.label(
        "By the most votes, or among equals the latest. Null while there is none."
    )
    labels = answers.labels()
    state = fields.String(
        required=True, validate=validate.OneOf(["unlabelled", "labelled", "skipped"])
    )
    selectable = fields.Boolean(required=True)
    meta = fields.Dict(required=True)


class DocumentPageSchema(Schema):
    items = items(DocumentSchema)
    next = following()


class IdsSchema(Schema):
    EXAMPLE: ClassVar[Any] = {"ids": ["r3"]}

    ids = Many(Id(), required=True)


_FILE = {"type": "string", "format": "binary"}
_UPLOAD = {
    "required": True,
    "content": {
        "application/json": {
            "schema": NewDocumentsSchema,
            "example": {"documents": [{"id": "r3", "text": "Not as quiet as promised."}]},
        },
        "application/octet-stream": {"schema": _FILE},
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
        },
    },
}


@blueprint.operation(
    "POST",
    "/corpora/<name>/documents",
    query=UploadQuerySchema,
    reply=UploadedSchema,
    requestBody=_UPLOAD,
)
def add_documents(query: dict[str, str], name: str) -> dict[str, Any]:
    """Add documents

    Send `{"documents": [...]}`, or a file that holds a JSON array or JSON Lines, plain or
    gzipped. A known id must come with the same text, and its other fields are then updated.
    """
    service().truth.corpus(name)  # a wrong name should not have to wait for the file to be read
    encoding = query.pop("encoding", None)
    asked = {parameter.removesuffix("_column"): column for parameter, column in query.items()}
    upload = uploads.read(bodies.raw(), asked, encoding, service().settings.max_documents)
    corpus, receipt = documents.add(service(), name, _load(upload), upload.place)
    now = corpora.describe(service(), corpus)
    return vars(now) | asdict(receipt) | {"columns": upload.columns}


def _load(upload: uploads.Upload) -> list[NewDocument]:
    schema, loaded = NewDocumentSchema(), []
    for position, row in enumerate(upload.documents):
        try:
            loaded.append(schema.load(row))
        except ValidationError as error:
            raise problems.invalid(error.messages, upload.place(position)) from None
    return loaded


@blueprint.operation(
    "GET", "/corpora/<name>/documents", query=PageQuerySchema, reply=DocumentPageSchema
)
def list_documents(query: dict[str, Any], name: str) -> Page[DocumentView]:
    """List the documents, in the order they were added"""
    return documents.page(service(), name, **query)


@blueprint.operation(
    "POST", "/corpora/<name>/documents/delete", body=IdsSchema, reply=DeletedSchema
)
def delete_documents(body: dict[str, Any], name: str) -> dict[str, int]:
    """Remove documents, with their labels"""
    corpus, deleted = documents.remove(service(), name, body["ids"])
    return {"deleted": deleted, "version": corpus.version}
