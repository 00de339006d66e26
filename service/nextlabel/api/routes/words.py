from typing import Any, ClassVar

from marshmallow import Schema, fields, post_load

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import answers
from nextlabel.api.schemas.fields import (
    AcceptedSchema,
    DeletedSchema,
    Many,
    Name,
    PageQuerySchema,
    doc,
    following,
    items,
)
from nextlabel.loop.access import ANNOTATOR
from nextlabel.loop.corpus import words
from nextlabel.loop.corpus.words import Word, WordView
from nextlabel.loop.paging import Page

blueprint = Blueprint("words", "A lexicon: words that point to a class.")


class NewWordSchema(Schema):
    word = Name(required=True, metadata=doc("A word or a short phrase.", "lovely"))
    label = Name(allow_none=True, metadata=doc("The class that it points to.", "positive"))
    labels = answers.given_labels()
    skip = fields.Boolean(metadata=doc("True, in place of a label, if it points to none.", False))

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> Word:
        return Word(**answers.merged_or_skipped(data))


class NewWordsSchema(Schema):
    EXAMPLE: ClassVar[Any] = {
        "words": [{"word": "lovely", "label": "positive"}, {"word": "broke", "label": "negative"}]
    }

    words = Many(fields.Nested(NewWordSchema), required=True)


class WordSchema(Schema):
    word = fields.String(required=True, metadata=doc("In lower case.", "lovely"))
    label = answers.label("The class that it points to. Null for a skip.")
    labels = answers.labels()
    skip = fields.Boolean(required=True, metadata=doc("Whether it is a skip.", False))


class WordPageSchema(Schema):
    items = items(WordSchema)
    next = following()


class WordListSchema(Schema):
    EXAMPLE: ClassVar[Any] = {"words": ["broke"]}

    words = Many(Name(), required=True)


@blueprint.operation(
    "POST", "/corpora/<name>/words", body=NewWordsSchema, reply=AcceptedSchema, role=ANNOTATOR
)
def add_words(body: dict[str, Any], name: str) -> dict[str, int]:
    """Label or skip words

    Under `paper` they are priors for propagation only. A word listed twice in one request is
    shared between its classes; a later request replaces them. A skipped word teaches nothing, and
    is not proposed again.
    """
    corpus = words.post(service(), name, body["words"])
    return {"accepted": len(body["words"]), "version": corpus.version}


@blueprint.operation("GET", "/corpora/<name>/words", query=PageQuerySchema, reply=WordPageSchema)
def list_words(query: dict[str, Any], name: str) -> Page[WordView]:
    """List the labelled words

    `limit` counts words: unless the corpus is multi-label, one that has two classes is two items.
    """
    return words.page(service(), name, **query)


@blueprint.operation(
    "POST", "/corpora/<name>/words/delete", body=WordListSchema, reply=DeletedSchema, role=ANNOTATOR
)
def delete_words(body: dict[str, Any], name: str) -> dict[str, int]:
    """Remove labelled words"""
    corpus, deleted = words.remove(service(), name, body["words"])
    return {"deleted": deleted, "version": corpus.version}
