from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api import context
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import caller, service
from nextlabel.api.schemas import answers, options, teachers
from nextlabel.api.schemas.documents import NewDocumentSchema
from nextlabel.api.schemas.fields import (
    MAX_PAGE,
    CorpusQuerySchema,
    Many,
    between,
    doc,
    items,
    version,
)
from nextlabel.learning.selection import streams
from nextlabel.loop.access import ADMIN, ANNOTATOR
from nextlabel.loop.corpus.new_documents import NewDocument
from nextlabel.loop.selection import streaming
from nextlabel.loop.selection.streaming import StreamDecisions, StreamQuery

blueprint = Blueprint("stream", "Whether to ask about each text as it arrives.")


class StreamQuerySchema(options.CommitteeSchema, CorpusQuerySchema):
    strategy = fields.String(
        load_default=streams.DEFAULT,
        validate=validate.OneOf(streams.STRATEGY_NAMES),
        metadata=doc("The measure of doubt or of disagreement."),
    )
    threshold = fields.Float(
        validate=between(0, 1000),
        metadata=doc(
            "The least score to ask about. By default the measure's own, or 0 on a budget."
        ),
    )
    budget = fields.Float(
        validate=between(0.0001, 1),
        metadata=doc("The share of texts to ask about, such as 0.1, over all requests."),
    )
    add = fields.Boolean(
        load_default=False,
        metadata=doc("Whether those to ask about join the corpus. It takes an admin's key."),
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> StreamQuery:
        return StreamQuery(**options.gathered(data))


class ArrivalsSchema(Schema):
    """One of `texts`, `text` and `documents`."""

    EXAMPLE: ClassVar[Any] = {"texts": ["Quiet, quick and lovely.", "It came on a Tuesday."]}

    texts = Many(fields.String(), limit=MAX_PAGE, metadata=doc("In order of arrival."))
    text = fields.String(metadata=doc("One text."))
    documents = Many(
        fields.Nested(NewDocumentSchema),
        limit=MAX_PAGE,
        metadata=doc("Texts with ids, `meta` or vectors."),
    )
    answers = teachers.sent_answers()

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        sent = data.pop("answers", {})
        if len(data) != 1:
            raise ValidationError('Give one of "texts", "text" and "documents".')
        if any(each.votes for each in data.get("documents", [])):
            raise ValidationError("A stream takes no labels. Post them afterwards.", "documents")
        texts = [data["text"]] if "text" in data else data.get("texts", [])
        return {"arrivals": data.get("documents") or list(map(NewDocument, texts)), "sent": sent}


class VerdictSchema(answers.SuggestedSchema):
    id = fields.String(
        required=True, allow_none=True, metadata=doc("If it came with one, or was added.", None)
    )
    ask = fields.Boolean(required=True, metadata=doc("Whether to ask for its label.", True))
    repeat = fields.Boolean(
        required=True, metadata=doc("Whether a budget had decided on it before.", False)
    )
    score = fields.Float(required=True, metadata=doc("On the measure's own scale.", 0.45))


class VerdictsSchema(Schema):
    items = items(VerdictSchema)
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    strategy = fields.String(required=True, metadata=doc("The one asked for.", streams.DEFAULT))
    cold_start = fields.Boolean(
        required=True,
        metadata=doc("True until it has learnt enough: all texts score alike.", False),
    )
    threshold = fields.Float(required=True, metadata=doc("The one that applied.", 0.2))


@blueprint.operation(
    "POST",
    "/select/stream",
    query=StreamQuerySchema,
    body=ArrivalsSchema,
    reply=VerdictsSchema,
    role=ANNOTATOR,
)
def select_from_stream(query: StreamQuery, body: dict[str, Any]) -> StreamDecisions:
    """Say of each text whether to ask for its label

    It never asks about a blank, or a copy of a text that is labelled, skipped or not selectable.
    """
    if query.add:
        caller().require_role(ADMIN)
    return streaming.judge(service(), context.corpus(query.corpus), query=query, **body)
