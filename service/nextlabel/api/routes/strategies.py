from typing import Any

from marshmallow import Schema, fields

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.schemas import options
from nextlabel.api.schemas.fields import doc, following, items
from nextlabel.learning.selection.strategies import DEFAULT, STRATEGIES
from nextlabel.learning.task_kinds import MULTI_LABEL

blueprint = Blueprint("strategies", "The ways to choose documents.")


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


@blueprint.operation("GET", "/strategies", reply=StrategyListSchema, errors=())
def list_strategies() -> dict[str, Any]:
    """List the strategies, and when to use each"""
    parameters = options.OptionsSchema().fields
    described = [
        vars(strategy)
        | {
            "name": name,
            "default": name == DEFAULT,
            "needs_labels": strategy.needs is not None,
            "multi_label": MULTI_LABEL in strategy.task_kinds,
            "stream": strategy.stream is not None,
            "options": [{"name": each, **parameters[each].metadata} for each in strategy.options],
        }
        for name, strategy in STRATEGIES.items()
    ]
    return {"items": described, "next": None}
