from marshmallow import Schema, fields

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas.fields import doc
from nextlabel.errors import Full, RedisDown
from nextlabel.store import connection

blueprint = Blueprint("health", "For load balancers and orchestrators.")


class HealthSchema(Schema):
    status = fields.String(required=True, metadata=doc("Always `ok`.", "ok"))


@blueprint.operation("GET", "/healthz", reply=HealthSchema, errors=())
def check_health() -> dict[str, str]:
    """Say that the process is alive, whatever the state of Redis"""
    return {"status": "ok"}


class ReadinessQuerySchema(Schema):
    writes = fields.Boolean(
        load_default=True, metadata=doc("False asks only whether Redis answers, as reads need.")
    )


@blueprint.operation(
    "GET", "/readyz", query=ReadinessQuerySchema, reply=HealthSchema, errors=(422, 503)
)
def check_readiness(query: dict[str, bool]) -> dict[str, str]:
    """Say whether labels can be written

    If not, `detail` says why.
    """
    check = service().truth.check_writable if query["writes"] else service().ping
    try:
        check()
    except connection.Failure as failure:
        raise RedisDown(str(connection.explain(failure))) from None
    except Full as problem:
        raise RedisDown(str(problem)) from None
    return {"status": "ok"}
