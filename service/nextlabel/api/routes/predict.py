from typing import Any, ClassVar

import msgspec
from marshmallow import Schema, fields

from nextlabel.api import context
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import answers, teachers
from nextlabel.api.schemas.fields import (
    MAX_PAGE,
    CorpusQuerySchema,
    Id,
    Many,
    PageQuerySchema,
    PropagateQuerySchema,
    Vector,
    between,
    doc,
    figure,
    following,
    items,
    version,
)
from nextlabel.errors import Invalid
from nextlabel.loop.access import READER
from nextlabel.loop.models import predicting
from nextlabel.loop.models.predicting import Prediction, Predictions, PredictOptions
from nextlabel.store.records import Corpus

blueprint = Blueprint("predict", "What the model makes of a text.")


class PredictQuerySchema(CorpusQuerySchema, PropagateQuerySchema):
    explain = fields.Boolean(
        load_default=False, metadata=doc("Whether to add the words that drove each, for up to 100.")
    )
    min_confidence = fields.Float(
        load_default=0,
        validate=between(0, 1),
        metadata=doc("Give no label where the `confidence` is below this."),
    )
    top_k = fields.Integer(
        validate=between(1, 1_000_000),
        metadata=doc("Give only this many `probabilities`: the highest, and the highest first."),
    )


class PredictPageQuerySchema(PredictQuerySchema, PageQuerySchema):
    id = fields.List(fields.String(), metadata=doc("Just these documents, in place of a page."))
    text = fields.List(fields.String(), metadata=doc("These new texts, in place of a page."))


class QuestionSchema(Schema):
    """One of `ids`, `texts` and `text`, or `vectors` alone."""

    EXAMPLE: ClassVar[Any] = {"texts": ["Quiet, quick and lovely."]}

    ids = Many(Id(), limit=MAX_PAGE, metadata=doc("Documents of the corpus."))
    texts = Many(fields.String(), limit=MAX_PAGE, metadata=doc("New texts. They are not stored."))
    text = fields.String(metadata=doc("One new text."))
    vectors = Many(
        Vector(), metadata=doc("If the documents came with theirs: one for each text, or alone.")
    )
    answers = teachers.sent_answers()


class TellingWordSchema(Schema):
    word = fields.String(required=True, metadata=doc("In lower case.", "lovely"))
    weight = fields.Float(required=True, metadata=doc("The log-odds lost without it.", 0.9))


def _probabilities(prediction: Prediction) -> msgspec.Raw:
    """Encoded at once: as dictionaries, millions of probabilities would take gigabytes."""
    named = zip(prediction.classes, prediction.probabilities.tolist(), strict=True)
    return msgspec.Raw(msgspec.json.encode(dict(named)))


class PredictionSchema(Schema):
    id = fields.String(required=True, allow_none=True, metadata=doc("Null for a new text.", "r1"))
    label = answers.label("The likeliest class; null if `abstained`, or the corpus has none.")
    labels = answers.labels()
    confidence = figure(
        "The probability that the label is right, also if it is withheld. Null in a cold start.",
        0.8,
    )
    abstained = fields.Boolean(
        required=True, metadata=doc("Whether the label is withheld, for `min_confidence`.", False)
    )
    unfamiliar = fields.Boolean(
        required=True,
        allow_none=True,
        metadata=doc(
            "Whether a new text is unlike the corpus, so that its confidence means little. "
            "Null for a document of the corpus, and if the corpus is too small to tell.",
            False,
        ),
    )
    probabilities = fields.Function(
        _probabilities,
        required=True,
        metadata=doc(
            "For every class, or the `top_k`. All sum to 1, unless the corpus is multi-label.",
            {"positive": 0.8, "negative": 0.2},
            type="object",
            additionalProperties={"type": "number", "minimum": 0, "maximum": 1},
        ),
    )
    words = fields.List(
        fields.Nested(TellingWordSchema),
        required=True,
        allow_none=True,
        metadata=doc("With `explain`, up to five words that speak for the likeliest class."),
    )


class PredictionsSchema(Schema):
    items = items(PredictionSchema)
    next = following()
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    cold_start = fields.Boolean(
        required=True, metadata=doc("True while nothing is learnt, and texts score alike.", False)
    )


@blueprint.operation(
    "GET",
    "/predict",
    query=PredictPageQuerySchema,
    reply=PredictionsSchema,
    errors=(404, 409, 413),
)
def list_predictions(query: dict[str, Any]) -> Predictions:
    """Predict the documents of the corpus, a page at a time"""
    if "id" in query and "text" in query:
        raise Invalid("Give `id` or `text`, not both.")
    corpus, options = _setting(query)
    if "id" in query:
        return predicting.for_ids(service(), corpus, query["id"], options)
    if "text" in query:
        return predicting.for_texts(service(), corpus, query["text"], options)
    return predicting.page(service(), corpus, options, query["limit"], query.get("cursor"))


@blueprint.operation(
    "POST",
    "/predict",
    query=PredictQuerySchema,
    body=QuestionSchema,
    reply=PredictionsSchema,
    role=READER,
)
def predict(query: dict[str, Any], body: dict[str, Any]) -> Predictions:
    """Predict documents by id, or new texts, in the order asked"""
    sent = body.pop("answers", None)
    if sent and "ids" in body:
        raise Invalid('"answers" go with new texts. For documents, post them to the teacher.')
    if body.keys() == {"vectors"}:
        if len(body["vectors"]) > MAX_PAGE:
            raise Invalid(f"vectors: More than the limit of {MAX_PAGE:,} items a request.")
        body["texts"] = [""] * len(body["vectors"])
    if len(body.keys() - {"vectors"}) != 1 or body.keys() == {"ids", "vectors"}:
        raise Invalid('Give one of "ids", "texts" and "text". "vectors" go with texts, or alone.')
    corpus, options = _setting(query)
    if "ids" in body:
        return predicting.for_ids(service(), corpus, body["ids"], options)
    texts = body["texts"] if "texts" in body else [body["text"]]
    return predicting.for_texts(service(), corpus, texts, options, body.get("vectors", ()), sent)


def _setting(query: dict[str, Any]) -> tuple[Corpus, PredictOptions]:
    options = PredictOptions(
        query["propagate"], query["explain"], query["min_confidence"], query.get("top_k")
    )
    return context.corpus(query.get("corpus")), options
