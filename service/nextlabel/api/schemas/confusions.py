"""The model's commonest mistakes, in a reply."""

from marshmallow import Schema, fields

from nextlabel.api.schemas.fields import IntervalSchema, count, doc
from nextlabel.loop.reports.figures.confusions import MOST


class ModelConfusionSchema(Schema):
    label = fields.String(
        required=True,
        allow_none=True,
        metadata=doc("People's class. Null for a class that the model adds.", "positive"),
    )
    predicted = fields.String(
        attribute="answer",
        required=True,
        allow_none=True,
        metadata=doc("The model's class. Null for a class that it misses.", "negative"),
    )
    count = count("How often this was seen.", 6)
    out_of = fields.Integer(
        required=True,
        metadata=doc("Labels with `label` or, if that is null, without the class.", 47),
    )
    share = fields.Nested(
        IntervalSchema, required=True, metadata=doc("Of such new texts. Labels are weighted.")
    )


class ModelConfusionsSchema(Schema):
    """Which classes the model mistakes for which, on new texts."""

    labels = count("The held-out labels, and any others in the audit's pool.", 104)
    items = fields.List(
        fields.Nested(ModelConfusionSchema),
        required=True,
        metadata=doc(f"The {MOST} commonest mistakes, in that order."),
    )
