"""The options of the strategies, as parameters of a query."""

from typing import Any, get_args

from marshmallow import Schema, ValidationError, fields, validate

from nextlabel.api.schemas.fields import Name, between, doc
from nextlabel.learning.selection.strategies import STRATEGIES, Options


def _choice(name: str, description: str) -> fields.String:
    choices = get_args(Options.__annotations__[name])
    default = getattr(Options, name)
    metadata = doc(f"{description} By default `{default}`.")
    return fields.String(validate=validate.OneOf(choices), metadata=metadata)


class CommitteeSchema(Schema):
    committee = _choice(
        "committee", "How `qbc` makes its members: from resampled labels, or drawn."
    )
    disagreement = _choice("disagreement", "How `qbc` measures their disagreement.")


class OptionsSchema(CommitteeSchema):
    loss = _choice("loss", "The loss that `eer` expects to lower.")
    beta = fields.Float(
        validate=between(0, 10),
        metadata=doc("The power of likeness to the pool in `density`. By default 1."),
    )
    target = Name(
        metadata=doc("The class that `relevant` seeks. By default the rarest.", type="string")
    )
    mu = fields.Float(
        validate=between(0, 1000),
        metadata=doc("The penalty on redundancy within the batch. By default the corpus's."),
    )


def gathered(query: dict[str, Any]) -> dict[str, Any]:
    """With the options under one key. One that the strategy would ignore is refused."""
    options = {name: query.pop(name) for name in Options.__annotations__ if name in query}
    for name in options:
        if name not in STRATEGIES[query["strategy"]].options:
            takers = [key for key, strategy in STRATEGIES.items() if name in strategy.options]
            raise ValidationError(f"Only for the strategies {', '.join(takers)}.", name)
    return query | {"options": options}
