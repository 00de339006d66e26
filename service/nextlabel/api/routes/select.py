import dataclasses
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api import context
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.fields import CorpusQuerySchema, between, doc, following, items, version
from nextlabel.learning.strategies import DEFAULT, STRATEGIES, Options
from nextlabel.loop import selecting
from nextlabel.loop.selecting import Query, Selection

blueprint = Blueprint("select", "Which documents to label next.")

MAX_BATCH = 50_000


class SelectQuerySchema(CorpusQuerySchema):
    strategy = fields.String(
        load_default=DEFAULT,
        validate=validate.OneOf(STRATEGIES),
        metadata=doc("`GET /strategies` says which to use when."),
    )
    n = fields.Integer(
        load_default=10, validate=between(1, MAX_BATCH), metadata=doc("The size of the batch.")
    )
    seed = fields.Integer(
        load_default=0,
        validate=between(0, 2**32 - 1),
        metadata=doc("Decides random choices and ties."),
    )
    annotator = fields.String(
        metadata=doc("Leave out only this person's skips, rather than everyone's.")
    )
    mu = fields.Float(
        validate=between(0, 1000),
        metadata=doc("The penalty on redundancy within the batch. By default the corpus's."),
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> Query:
        names = [option.name for option in dataclasses.fields(Options) if option.name in data]
        for name in names:
            if name not in STRATEGIES[data["strategy"]].options:
                takers = [key for key, strategy in STRATEGIES.items() if name in strategy.options]
                raise ValidationError(f"Only for the strategies {', '.join(takers)}.", name)
        options = Options(**{name: data.pop(name) for name in names})
        annotator = data.pop("annotator", "").strip() or None
        return Query(**data, annotator=annotator, options=options)


class SelectedSchema(Schema):
    id = fields.String(required=True, metadata=doc("The document.", "r2"))
    text = fields.String(required=True, metadata=doc("Its text.", "The lid broke within a week."))
    score = fields.Float(required=True, metadata=doc("On the strategy's own scale.", 0.61))
    meta = fields.Dict(required=True)


class SelectionSchema(Schema):
    items = items(SelectedSchema)
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    strategy = fields.String(required=True, metadata=doc("The strategy that ran.", "auto"))
    cold_start = fields.Boolean(
        required=True,
        metadata=doc("True if it ran in place of one that needs labels of two classes.", False),
    )
    reason = fields.String(
        required=True, allow_none=True, metadata=doc("Why there are fewer than `n` items.", None)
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


@blueprint.operation("GET", "/strategies", reply=StrategyListSchema, errors=())
def list_strategies() -> dict[str, Any]:
    """List the strategies, and when to use each"""
    parameters = SelectQuerySchema().fields
    described = [
        vars(strategy)
        | {
            "name": name,
            "default": name == DEFAULT,
            "options": [{"name": each, **parameters[each].metadata} for each in strategy.options],
        }
        for name, strategy in STRATEGIES.items()
    ]
    return {"items": described, "next": None}
