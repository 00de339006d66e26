from typing import Any

from flask import Response, jsonify
from marshmallow import Schema, ValidationError, fields, post_load, validate, validates_schema

from nextlabel.api import context
from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import answers, options
from nextlabel.api.schemas.fields import (
    MAX_LEASE,
    CorpusQuerySchema,
    Name,
    between,
    doc,
    items,
    version,
)
from nextlabel.api.schemas.filters import FilterQuerySchema, with_filter
from nextlabel.learning.selection.strategies import DEFAULT, STRATEGIES
from nextlabel.loop.access import ANNOTATOR
from nextlabel.loop.selection import leasing, selecting
from nextlabel.loop.selection.leasing import LeaseOptions
from nextlabel.loop.selection.presenting import Selection
from nextlabel.loop.selection.request import SelectQuery
from nextlabel.loop.teachers import roster

blueprint = Blueprint("select", "What to label next.")

MAX_BATCH = 50_000


class SelectQuerySchema(options.OptionsSchema, FilterQuerySchema, CorpusQuerySchema):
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
    annotator = Name(
        allow_none=True,
        metadata=doc("Who will label: their own skips, leases and pace count.", type="string"),
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> SelectQuery:
        data.setdefault("n", MAX_BATCH if "seconds" in data else 10)
        data["annotator"] = data.get("annotator") or None
        return SelectQuery(**options.gathered(with_filter(data)))


class LookQuerySchema(SelectQuerySchema):
    teacher = fields.String(
        metadata=doc("Choose for this teacher, among the documents that it has not answered.")
    )

    @validates_schema
    def _check(self, data: dict[str, Any], **kwargs: Any) -> None:
        if "teacher" not in data:
            return
        roster.check_name(data["teacher"])
        if data.get("annotator") or "seconds" in data or data["per_second"]:
            message = (
                "It does not go with `annotator`, `seconds` or `per_second`, which are for people."
            )
            raise ValidationError(message, "teacher")


class LeaseQuerySchema(SelectQuerySchema):
    top_up = fields.Boolean(metadata=doc("Whether to fill an open lease up to `n` again."))
    lease_seconds = fields.Integer(
        validate=between(1, MAX_LEASE), metadata=doc("How long it lasts. By default the corpus's.")
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> Any:
        lease = LeaseOptions(data.pop("top_up", False), data.pop("lease_seconds", None))
        return {"query": super()._make(data), "options": lease}


class ViewSchema(Schema):
    view = fields.String(
        required=True,
        metadata=doc("`words`, `characters`, `graph`, `vectors` or `teacher:NAME`.", "words"),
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
    purpose = answers.purpose()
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
    expires = fields.DateTime(
        required=True, allow_none=True, metadata=doc("When the lease ends, if there is one.", None)
    )


_SELECTION = SelectionSchema()


@blueprint.operation("GET", "/select", query=LookQuerySchema, reply=SelectionSchema)
def select_documents(query: SelectQuery) -> Response:
    """Choose the documents to label next, best first

    This reserves nothing, and leaves out what others have leased. Until labels, answers or leases
    change, the same request gets the same batch.
    """
    reply = selecting.select(service(), context.corpus(query.corpus), query, _encode)
    return Response(reply, mimetype="application/json")


def _encode(selection: Selection) -> bytes:
    return jsonify(_SELECTION.dump(selection)).get_data()


@blueprint.operation(
    "POST", "/select", query=LeaseQuerySchema, reply=SelectionSchema, role=ANNOTATOR
)
def lease_documents(asked: dict[str, Any]) -> Selection:
    """Choose documents, and lease them to one annotator

    Nobody else is offered them until they are labelled, skipped or released, or the lease expires.
    A repeat renews the lease, and returns what is left of it. A batch includes its share of the
    audit and of second opinions.
    """
    return leasing.reserve(service(), context.corpus(asked["query"].corpus), **asked)
