"""How a report says that it leaves out the newest labels."""

from marshmallow import Schema, fields

from nextlabel.api.schemas.fields import count, doc


class LagSchema(Schema):
    """A figure that lags is of the reply's `version`, without its newest few labels."""

    labels = count("That it is of.", 1024)
    left_out = count("The newer ones: under a thirty-second of all.", 7)
    until = fields.DateTime(required=True, metadata=doc("When the last of `labels` was given."))


def lag(description: str) -> fields.Nested:
    return fields.Nested(LagSchema, required=True, allow_none=True, metadata=doc(description, None))
