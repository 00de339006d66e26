from typing import Any

from marshmallow import Schema, fields

from nextlabel.api import context
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import answers
from nextlabel.api.schemas.fields import CorpusQuerySchema, between, doc, items, version
from nextlabel.loop.selection import word_queries

blueprint = Blueprint("word-queries", "Which words to label next.")


class WordQuerySchema(CorpusQuerySchema):
    n = fields.Integer(load_default=10, validate=between(1, 1000), metadata=doc("How many words."))


class SnippetSchema(Schema):
    id = fields.String(required=True, metadata=doc("The document.", "r2"))
    text = fields.String(required=True, metadata=doc("Part of it.", "The lid broke within a week."))


class ProposedWordSchema(Schema):
    word = fields.String(required=True, metadata=doc("In lower case.", "broke"))
    suggested_label = answers.label("Its likeliest class. Null until anything is learnt.")
    suggested_labels = answers.labels()
    score = fields.Float(required=True, metadata=doc("Higher is more telling.", 0.002))
    snippets = items(SnippetSchema)


class WordSelectionSchema(Schema):
    items = items(ProposedWordSchema)
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    cold_start = fields.Boolean(
        required=True, metadata=doc("True if nothing is learnt yet, and these are topics.", False)
    )


@blueprint.operation("GET", "/select/words", query=WordQuerySchema, reply=WordSelectionSchema)
def select_words(query: dict[str, Any]) -> word_queries.WordSelection:
    """Choose words to label

    The classes take turns, each with its most telling word. Label or skip them with
    `POST /corpora/{name}/words`.
    """
    return word_queries.select(service(), context.corpus(query.get("corpus")), query["n"])
