from typing import Any

from marshmallow import Schema, fields, post_load, validate

from nextlabel.api import answers, context, options
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.fields import CorpusQuerySchema, between, doc, following, items, version
from nextlabel.learning.strategies import DEFAULT, STRATEGIES
from nextlabel.loop import selecting, word_queries
from nextlabel.loop.selecting import Query, Selection

blueprint = Blueprint("select", "What to label next.")

MAX_BATCH = 50_000


class SelectQuerySchema(options.OptionsSchema, CorpusQuerySchema):
    strategy = fields.String(
        load_default=DEFAULT,
        validate=validate.OneOf(STRATEGIES),
        metadata=doc("`GET /strategies` says which to use when."),
    )
    n = fields.Integer(
        validate=between(1, MAX_BATCH),
        metadata=doc("The size of the batch: by default 10. With `seconds`, the most that it has."),
    )
    seconds = fields.Float(
        validate=between(0, 10**9),
        metadata=doc("In place of `n`: fill this much of an annotator's time."),
    )
    per_second = fields.Boolean(
        load_default=False,
        metadata=doc("Rank by gain per second of labelling, rather than per label."),
    )
    seed = fields.Integer(
        load_default=0,
        validate=between(0, 2**32 - 1),
        metadata=doc("Decides random choices and ties."),
    )
    annotator = fields.String(
        metadata=doc("Leave out only this person's skips, and go by their own pace.")
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> Query:
        data.setdefault("n", MAX_BATCH if "seconds" in data else 10)
        data["annotator"] = data.get("annotator", "").strip() or None
        return Query(**options.gathered(data))


class ViewSchema(Schema):
    view = fields.String(
        required=True, metadata=doc("`words`, `characters`, `graph` or `vectors`.", "words")
    )
    label = answers.label("What this view would say.")
    labels = answers.labels()


class ConflictSchema(Schema):
    views = items(ViewSchema)
    rules = fields.List(
        fields.Nested(answers.RuleSchema),
        required=True,
        metadata=doc("Those that the classifier would break, were it not held to them."),
    )


class SelectedSchema(answers.SuggestedSchema):
    id = fields.String(required=True, metadata=doc("The document.", "r2"))
    text = fields.String(required=True, metadata=doc("Its text.", "The lid broke within a week."))
    score = fields.Float(required=True, metadata=doc("On the strategy's own scale.", 0.61))
    seconds = fields.Float(required=True, metadata=doc("How long it should take to label.", 3.75))
    meta = fields.Dict(required=True)
    conflict = fields.Nested(
        ConflictSchema, required=True, allow_none=True, metadata=doc("If that strategy ran.", None)
    )


class SelectionSchema(Schema):
    items = items(SelectedSchema)
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    strategy = fields.String(required=True, metadata=doc("The strategy that ran.", "auto"))
    cold_start = fields.Boolean(
        required=True,
        metadata=doc("True if it ran in place of one that needs labels of two classes.", False),
    )
    target = fields.String(
        required=True, allow_none=True, metadata=doc("The class that `relevant` seeks.", None)
    )
    reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why the batch is short, if it is.", None)
    )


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


class OptionSchema(Schema):
    name = fields.String(required=True, metadata=doc("A parameter of `/select`.", "mu"))
    description = fields.String(required=True)


class StrategySchema(Schema):
    name = fields.String(required=True, metadata=doc("The value for `strategy`.", "bng"))
    default = fields.Boolean(required=True)
    summary = fields.String(required=True)
    when = fields.String(required=True, metadata=doc("When to use it."))
    source = fields.String(required=True)
    needs_labels = fields.Boolean(required=True)
    multi_label = fields.Boolean(required=True, metadata=doc("Whether it serves such a corpus."))
    stream = fields.Boolean(required=True, metadata=doc("Whether `/select/stream` takes it."))
    options = items(OptionSchema)


class StrategyListSchema(Schema):
    items = items(StrategySchema)
    next = following()


@blueprint.operation("GET", "/select", query=SelectQuerySchema, reply=SelectionSchema)
def select_documents(query: Query) -> Selection:
    """Choose the documents to label next, best first

    This reserves nothing: until labels arrive, the same request gets the same batch.
    """
    return selecting.select(service(), context.corpus(query.corpus), query)


@blueprint.operation("GET", "/select/words", query=WordQuerySchema, reply=WordSelectionSchema)
def select_words(query: dict[str, Any]) -> word_queries.Selection:
    """Choose words to label

    The classes take turns, each with its most telling word. Label or skip them with
    `POST /corpora/{name}/words`.
    """
    return word_queries.select(service(), context.corpus(query.get("corpus")), query["n"])


@blueprint.operation("GET", "/strategies", reply=StrategyListSchema, errors=())
def list_strategies() -> dict[str, Any]:
    """List the strategies, and when to use each"""
    parameters = SelectQuerySchema().fields
    described = [
        vars(strategy)
        | {
            "name": name,
            "default": name == DEFAULT,
            "needs_labels": strategy.needs is not None,
            "stream": strategy.stream is not None,
            "options": [{"name": each, **parameters[each].metadata} for each in strategy.options],
        }
        for name, strategy in STRATEGIES.items()
    ]
    return {"items": described, "next": None}
