from typing import Any, ClassVar

from marshmallow import Schema, fields, validate

from nextlabel.api.blueprint import Blueprint
from nextlabel.api.context import service
from nextlabel.api.schemas import answers
from nextlabel.api.schemas.fields import (
    MAX_LEASE,
    MAX_PAGE,
    DeletedSchema,
    Id,
    Many,
    Name,
    PageQuerySchema,
    between,
    count,
    doc,
    figure,
    following,
    interval,
    items,
    version,
)
from nextlabel.api.schemas.filters import FilterQuerySchema, with_filter
from nextlabel.api.schemas.lag import lag
from nextlabel.api.schemas.votes import VoteSchema
from nextlabel.errors import Invalid
from nextlabel.loop.access import ANNOTATOR
from nextlabel.loop.paging import Page
from nextlabel.loop.reports import annotators
from nextlabel.loop.reports.reviewing import review, review_leases
from nextlabel.loop.selection import leasing
from nextlabel.loop.selection.leasing import LeaseView

blueprint = Blueprint("team", "Who holds what, how far they agree, and which labels to check.")


def _annotator() -> fields.String:
    return fields.String(required=True, allow_none=True, metadata=doc("If named.", "annotator-1"))


def _reason(description: str) -> fields.String:
    return fields.String(required=True, allow_none=True, metadata=doc(description, None))


class LeaseSchema(Schema):
    id = fields.String(required=True, metadata=doc("The document.", "r1"))
    annotator = _annotator()
    purpose = answers.purpose()
    review = fields.Boolean(
        required=True, metadata=doc("Whether it was leased from `/review`, as an `overlap`.", False)
    )
    expires = fields.DateTime(required=True)


class LeasePageSchema(Schema):
    items = items(LeaseSchema)
    next = following()


class ReleaseSchema(Schema):
    """With one of these, or both."""

    EXAMPLE: ClassVar[Any] = {"annotator": "annotator-1"}

    annotator = Name(allow_none=True, metadata=doc("Whose leases go: null for the unnamed one."))
    ids = Many(Id(), metadata=doc("Only those on these documents."))


class AnnotatorSchema(Schema):
    annotator = _annotator()
    labels = count("Their labels, final decisions aside.", 240)
    skips = count("Their skips.", 3)
    decisions = count("Their final decisions.", 0)
    leased = count("Documents that they hold now.", 10)
    median_seconds = figure("Of their labels that have `seconds`.", 4.5)
    shared = count("Their labels of documents that someone else labelled too.", 48)
    agreement = figure("On those, the share of the others who agree with them.", 0.88)
    reliability = figure("How often they are estimated to be right.", 0.93)
    reliability_interval = interval("The same, with its interval.")
    reason = _reason("Why `reliability` is null, if it is.")


class AgreementSchema(Schema):
    documents = count("With labels from two or more annotators.", 120)
    conflicts = count("Of those, where they differ and no lead has decided.", 14)
    observed = figure("The share of pairs of labels that agree.", 0.88)
    alpha = figure("Krippendorff's: 1 is full agreement, and 0 is that of chance.", 0.76)


class TeamSchema(Schema):
    items = items(AnnotatorSchema)
    next = following()
    agreement = fields.Nested(AgreementSchema, required=True)
    version = version()


class ReviewFilterSchema(FilterQuerySchema):
    kind = fields.String(validate=validate.OneOf(review.KINDS), metadata=doc("Only these."))
    min_chance = fields.Float(
        load_default=review.MIN_CHANCE,
        validate=between(0, 1),
        metadata=doc("Leave out suspects whose `chance_wrong` is below this."),
    )


class ReviewQuerySchema(ReviewFilterSchema, PageQuerySchema):
    pass


class ReviewLeaseQuerySchema(ReviewFilterSchema):
    annotator = Name(allow_none=True, metadata=doc("Who will review.", type="string"))
    n = fields.Integer(
        load_default=10, validate=between(1, MAX_PAGE), metadata=doc("How many they should hold.")
    )
    include_own = fields.Boolean(
        load_default=False,
        metadata=doc("Whether to fill the batch with their own labels, if nothing else is left."),
    )
    lease_seconds = fields.Integer(
        validate=between(1, MAX_LEASE), metadata=doc("How long it lasts. By default the corpus's.")
    )


class ReviewedSchema(answers.SuggestedSchema):
    id = fields.String(required=True, metadata=doc("The document.", "r2"))
    text = fields.String(required=True, metadata=doc("Its text.", "The lid broke within a week."))
    kind = fields.String(required=True, validate=validate.OneOf(review.KINDS))
    score = figure("One less the model's probability of the label. Null if it agrees.", 0.9)
    chance_wrong = figure(
        "The probability that a suspect's label is wrong. Null in a conflict.", 0.6
    )
    label = answers.label("The consensus of its votes.")
    labels = answers.labels()
    votes = items(VoteSchema)


class ReviewSchema(Schema):
    items = items(ReviewedSchema)
    next = following()
    conflicts = count("In all: documents on which annotators differ.", 14)
    suspects = count("In all: others whose chance of being wrong is `min_chance` or more.", 31)
    version = version()
    lag = lag("If the models that check the labels lack the newest. Those are checked too.")


class ReviewBatchSchema(Schema):
    items = items(ReviewedSchema)
    reason = _reason("Why the batch is short, if it is.")
    expires = fields.DateTime(
        required=True, allow_none=True, metadata=doc("When the lease ends, if there is one.", None)
    )
    version = version()


@blueprint.operation("GET", "/corpora/<name>/leases", query=PageQuerySchema, reply=LeasePageSchema)
def list_leases(query: dict[str, Any], name: str) -> Page[LeaseView]:
    """List the documents that are leased"""
    return leasing.page(service(), name, **query)


@blueprint.operation(
    "POST", "/corpora/<name>/leases/delete", body=ReleaseSchema, reply=DeletedSchema, role=ANNOTATOR
)
def delete_leases(body: dict[str, Any], name: str) -> dict[str, int]:
    """Release leased documents, so that others are offered them"""
    if not body:
        raise Invalid('Give "annotator", "ids" or both.')
    whose = (body["annotator"] or "") if "annotator" in body else None
    corpus, deleted = leasing.release(service(), name, whose, body.get("ids"))
    return {"deleted": deleted, "version": corpus.version}


@blueprint.operation("GET", "/corpora/<name>/annotators", query=PageQuerySchema, reply=TeamSchema)
def list_annotators(query: dict[str, Any], name: str) -> annotators.Team:
    """Report each annotator's work, and how far they agree"""
    return annotators.report(service(), service().truth.corpus(name), **query)


@blueprint.operation("GET", "/corpora/<name>/review", query=ReviewQuerySchema, reply=ReviewSchema)
def review_labels(query: dict[str, Any], name: str) -> review.Review:
    """List conflicts, then the labels that are likeliest to be wrong

    To settle one, post a label with `"final": true`. It then leaves the list.
    """
    return review.page(service(), service().truth.corpus(name), **with_filter(query))


@blueprint.operation(
    "POST",
    "/corpora/<name>/review",
    query=ReviewLeaseQuerySchema,
    reply=ReviewBatchSchema,
    role=ANNOTATOR,
)
def lease_reviews(query: dict[str, Any], name: str) -> review_leases.Batch:
    """Lease the top of the review list to one reviewer

    Nobody else is given these documents until they get a vote or a decision, are released, or the
    lease expires. A repeat renews the lease, and fills it up to `n` again.
    """
    return review_leases.reserve(
        service(), service().truth.corpus(name), review_leases.Query(**with_filter(query))
    )
