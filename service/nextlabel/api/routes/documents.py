from dataclasses import asdict
from typing import Any, ClassVar

from marshmallow import Schema, fields, post_load, validate

from nextlabel.api import answers, files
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
from nextlabel.api.votes import NewVoteSchema
from nextlabel.loop import browsing, corpora, documents
from nextlabel.loop.browsing import DocumentView
from nextlabel.loop.documents import NewDocument
from nextlabel.loop.paging import Page
from nextlabel.loop.votes import NewVote

blueprint = Blueprint("documents", "The texts of a corpus.")


class NewDocumentSchema(Schema):
    id = Id(allow_none=True, metadata=doc("Yours. If left out, it is derived from the text.", "r1"))
    text = fields.String(required=True, metadata=doc("The text.", "Boils fast and looks lovely."))
    label = Name(allow_none=True, metadata=doc("Its class, if that is known.", "positive"))
    labels = answers.given_labels()
    votes = Many(fields.Nested(NewVoteSchema), metadata=doc("Labels that say whose they are."))
    audit = fields.Boolean(
        allow_none=True, metadata=doc("As in an export: whether it is of the audit sample.", None)
    )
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
        is_pair = type(data) is dict and len(data) == 2
        if is_pair and type(data.get("text")) is type(data.get("id")) is str:
            return NewDocument(data["text"], data["id"])  # nothing to check, and there are millions
        return super().load(data, **kwargs)

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> NewDocument:
        label, votes = (data := answers.merged(data)).pop("label"), data.pop("votes", [])
        return NewDocument(**data, votes=votes + [NewVote(label)] * (label is not None))


class NewDocumentsSchema(Schema):
    documents = Many(fields.Nested(NewDocumentSchema), required=True)


class ReceiptSchema(Schema):
    added = count("New documents.", 2)
    known = count("Rows whose id was known, with the same text.", 0)
    labelled = count("Labels taken. One that an earlier upload gave is not taken again.", 0)
    blank = count(
        "Rows whose text has no letter, digit or emoji. They are kept, and offered last.", 0
    )


class UploadedSchema(ReceiptSchema, files.ReadSchema):
    classes = fields.List(
        fields.String(), required=True, metadata=doc("The corpus's, now.", ["positive", "negative"])
    )
    status = status()
    version = version()


class DocumentQuerySchema(PageQuerySchema):
    q = fields.String(
        validate=validate.Length(max=500),
        metadata=doc("Words that the text must all have, in any case. `refund*` is any ending."),
    )
    state = fields.String(validate=validate.OneOf(browsing.STATES), metadata=doc("Only these."))


class DocumentSchema(Schema):
    id = fields.String(required=True, metadata=doc("Its id.", "r1"))
    text = fields.String(required=True, metadata=doc("Its text.", "Boils fast and looks lovely."))
    label = answers.label("The consensus of its votes. Null while there is none.")
    labels = answers.labels()
    state = fields.String(required=True, validate=validate.OneOf(browsing.STATES))
    selectable = fields.Boolean(required=True)
    audit = fields.Boolean(
        required=True, metadata=doc("Whether it was drawn to measure by.", False)
    )
    meta = fields.Dict(required=True)


class DocumentPageSchema(Schema):
    items = items(DocumentSchema)
    next = following()


class IdsSchema(Schema):
    EXAMPLE: ClassVar[Any] = {"ids": ["r3"]}

    ids = Many(Id(), required=True)


_EXAMPLE = {"documents": [{"id": "r3", "text": "Not as quiet as promised."}]}


@blueprint.operation(
    "POST",
    "/corpora/<name>/documents",
    query=files.FileQuerySchema,
    reply=UploadedSchema,
    requestBody=files.body(NewDocumentsSchema, _EXAMPLE),
)
def add_documents(query: dict[str, Any], name: str) -> dict[str, Any]:
    """Add documents

    Send `{"documents": [...]}` or a file, plain or gzipped: CSV, TSV, xlsx, JSON, JSON Lines, a
    text on each line, or an export of Label Studio, doccano or Prodigy. A known id must come with
    the same text, and its other fields are then updated.
    """
    upload = files.read("documents", name, query)
    given = files.load(upload, NewDocumentSchema().load)
    corpus, receipt = documents.add(service(), name, given, upload.source.where)
    return vars(corpora.describe(service(), corpus)) | asdict(receipt) | files.account(upload)


@blueprint.operation(
    "GET", "/corpora/<name>/documents", query=DocumentQuerySchema, reply=DocumentPageSchema
)
def list_documents(query: dict[str, Any], name: str) -> Page[DocumentView]:
    """List or search the documents, in the order they were added"""
    return browsing.page(service(), name, browsing.Query(**query))


@blueprint.operation(
    "POST", "/corpora/<name>/documents/delete", body=IdsSchema, reply=DeletedSchema
)
def delete_documents(body: dict[str, Any], name: str) -> dict[str, int]:
    """Remove documents, with their labels"""
    corpus, deleted = documents.remove(service(), name, body["ids"])
    return {"deleted": deleted, "version": corpus.version}
