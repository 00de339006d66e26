"""Documents in a request, and the receipt for them."""

from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, post_load

from nextlabel.api.schemas import answers
from nextlabel.api.schemas.fields import (
    MAX_NAME_LENGTH,
    Id,
    Many,
    Name,
    Vector,
    count,
    doc,
    shallow,
)
from nextlabel.api.schemas.votes import NewVoteSchema, outdated
from nextlabel.loop.corpus.new_documents import NewDocument
from nextlabel.loop.corpus.updating import DocumentChange
from nextlabel.loop.corpus.votes import NewVote

_PLAIN_FIELDS = {"text", "id", "label", "meta"}
_PLAIN_VALUES = {str, int, float, bool, type(None)}
_NO_VOTES: list[NewVote] = []  # shared, which spares each row a list


def _if_plain(data: Any) -> NewDocument | None:
    """The usual kind of row has little to check, and there can be millions."""
    if not (type(data) is dict and data.keys() <= _PLAIN_FIELDS):
        return None
    text, id_, label, meta = data.get("text"), data.get("id"), data.get("label"), data.get("meta")
    if type(text) is not str or not (id_ is None or type(id_) in (str, int)):
        return None
    if meta is not None and not (
        type(meta) is dict and _PLAIN_VALUES.issuperset(map(type, meta.values()))
    ):
        return None
    if label is not None and not (
        type(label) is str and 0 < len(label) <= MAX_NAME_LENGTH and label == label.strip()
    ):
        return None
    votes = _NO_VOTES if label is None else [NewVote(label)]
    return NewDocument(text, None if id_ is None else str(id_), votes, meta=meta)


class NewDocumentSchema(Schema):
    id = Id(
        allow_none=True,
        metadata=doc("Yours. If left out, it is derived from the text, or else the vector.", "r1"),
    )
    text = fields.String(
        allow_none=True,
        metadata=doc("Required, unless it has a `vector`.", "Boils fast and looks lovely."),
    )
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
        return _if_plain(data) or super().load(data, **kwargs)

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> NewDocument:
        if data.get("text") is None:
            if not data.get("vector"):
                raise ValidationError("Missing. A document needs a text or a `vector`.", "text")
            data["text"] = ""
        data = answers.merged(data)
        if (label := data.pop("label")) is not None:
            data["votes"] = [*data.get("votes", []), NewVote(label)]
        return NewDocument(**data)


class DocumentChangeSchema(Schema):
    """A field that is left out, or null, stays as it is."""

    id = Id(required=True, metadata=doc("The document.", "r1"))
    selectable = fields.Boolean(
        allow_none=True, metadata=doc("False moves it, with any label, to the test set.", True)
    )
    meta = fields.Dict(
        allow_none=True,
        validate=shallow,
        metadata=doc("Merged into its `meta`, where null removes a field.", {"channel": "chat"}),
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> DocumentChange:
        return DocumentChange(**data)


def warnings() -> fields.List[str]:
    description = "How many labels this moved to or from the test set, and how to undo that."
    return fields.List(fields.String(), required=True, metadata=doc(description, []))


class ReceiptSchema(Schema):
    added = count("New documents.", 2)
    known = count("Rows whose id was known, with the same text.", 0)
    labelled = count("Labels taken. One that an earlier upload gave is not taken again.", 0)
    outdated = outdated()
    blank = count(
        "Rows with no vector and no letter, digit or emoji. They are kept, and offered last.", 0
    )
    warnings = warnings()


class IdsSchema(Schema):
    EXAMPLE: ClassVar[Any] = {"ids": ["r3"]}

    ids = Many(Id(), required=True)
