"""One annotator's label of a document, in a request and in a reply."""

from datetime import UTC
from typing import Any

from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api.schemas import answers
from nextlabel.api.schemas.fields import Name, between, count, doc
from nextlabel.formats.comments import MAX_COMMENT_LENGTH
from nextlabel.loop.corpus.votes import NewVote


class NewVoteSchema(Schema):
    label = Name(allow_none=True, metadata=doc("Its class.", "positive"))
    labels = answers.given_labels()
    skip = fields.Boolean(metadata=doc("True, in place of a label, for “I can't tell”.", False))
    annotator = Name(allow_none=True, metadata=doc("Who says so.", "annotator-1"))
    seconds = fields.Float(
        allow_none=True, validate=between(0, 10**9), metadata=doc("How long it took.", 4.5)
    )
    final = fields.Boolean(
        metadata=doc("True for a lead's decision, which outweighs all votes. For admins.", False)
    )
    time = fields.AwareDateTime(
        default_timezone=UTC, allow_none=True, metadata=doc("When it was given, if not just now.")
    )
    source = Name(
        allow_none=True, metadata=doc("Any mark by which a tool will know its own labels.", None)
    )
    comment = fields.String(
        allow_none=True,
        validate=validate.Length(
            max=MAX_COMMENT_LENGTH,
            error=f"Longer than the limit of {MAX_COMMENT_LENGTH:,} characters.",
        ),
        metadata=doc("A note for whoever reads the label, such as why it was hard.", None),
    )
    exported_at = fields.AwareDateTime(
        default_timezone=UTC,
        allow_none=True,
        metadata=doc("As in the export that it was copied from or, with no `time`, typed into."),
    )

    @post_load
    def _make(self, data: dict[str, Any], **kwargs: Any) -> Any:
        return new_vote(data)


def new_vote(data: dict[str, Any]) -> NewVote:
    if not (data.get("comment") or "").strip():  # a form's empty box
        data.pop("comment", None)
    vote = NewVote(**answers.merged_or_skipped(data))
    if vote.final and vote.label is None:
        raise ValidationError("A final decision needs a label.", "final")
    for field, when in ("time", vote.time), ("exported_at", vote.exported_at):
        if when and not 1970 < when.year < 9000:
            raise ValidationError("Must be in a year from 1971 to 8999.", field)
    return vote


def outdated() -> fields.Integer:
    return count("Labels that were not taken, as their annotator has since said otherwise.", 0)


class VoteSchema(Schema):
    label = answers.label("Null for a skip.")
    labels = answers.labels()
    skip = fields.Boolean(required=True, metadata=doc("Whether it is a skip.", False))
    annotator = fields.String(required=True, allow_none=True, metadata=doc("If named.", None))
    seconds = fields.Float(required=True, allow_none=True, metadata=doc("If given.", 4.5))
    final = fields.Boolean(required=True, metadata=doc("Whether it is a lead's decision.", False))
    time = fields.DateTime(required=True, metadata=doc("When it was given."))
    source = fields.String(required=True, allow_none=True, metadata=doc("If given.", None))
    comment = fields.String(required=True, allow_none=True, metadata=doc("If given.", None))
