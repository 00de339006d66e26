"""The parameters that narrow a route to some documents."""

from typing import Any

from marshmallow import Schema, fields, validate

from nextlabel.api.schemas.fields import doc
from nextlabel.loop.finding.query import Filter

MAX_CONDITIONS = 20


class FilterQuerySchema(Schema):
    where = fields.List(
        fields.String(validate=validate.Length(max=1000)),
        validate=validate.Length(max=MAX_CONDITIONS),
        metadata=doc(
            "A condition on `meta`, such as `channel=chat` or `date>=2026-11-01`. It can also have "
            "`!=`, `>`, `<` or `<=`. If there are several, all must hold."
        ),
    )
    q = fields.String(
        validate=validate.Length(max=500),
        metadata=doc("Words that the text must all have, in any case. `refund*` is any ending."),
    )


def with_filter(query: dict[str, Any]) -> dict[str, Any]:
    """With one `Filter`, under `where`, in place of both parameters."""
    rest = dict(query)
    where = Filter.parse(rest.pop("where", ()), rest.pop("q", ""))
    return rest | {"where": where}
