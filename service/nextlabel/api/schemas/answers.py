"""A label is `label`, or in a multi-label corpus the list `labels`: each field has one type."""

from typing import Any, get_args

from marshmallow import Schema, ValidationError, fields, post_load, validate

from nextlabel.api.schemas.fields import Many, Name, doc
from nextlabel.store.records import Purpose


def label(description: str, source: str = "answer") -> fields.String:
    """Of a reply. `source` is the path to an `Answer`, which has this key or the next one."""
    metadata = doc(description, "positive")
    return fields.String(attribute=f"{source}.label", allow_none=True, metadata=metadata)


def labels(source: str = "answer") -> fields.List[Any]:
    metadata = doc("The same, in its place, if the corpus is multi-label.")
    return fields.List(
        fields.String(), attribute=f"{source}.labels", allow_none=True, metadata=metadata
    )


def purpose() -> fields.String:
    description = "To `learn` from, for a second opinion (`overlap`), or to `audit` the model by."
    choices = validate.OneOf(get_args(Purpose))
    return fields.String(required=True, validate=choices, metadata=doc(description, "learn"))


def given_labels() -> Many:
    """Of a request, beside `label`."""
    metadata = doc("In place of `label`, in a multi-label corpus. Empty if no class applies.")
    return Many(Name(), allow_none=True, metadata=metadata)


def merged(data: dict[str, Any]) -> dict[str, Any]:
    """With `label` set to whichever of `label` and `labels` was given, or to None."""
    one = data.pop("label", None) or None
    several = data.pop("labels", None)
    if one and several is not None:
        raise ValidationError('Give "label" or "labels", not both.')
    return data | {"label": one or several}


def merged_or_skipped(data: dict[str, Any]) -> dict[str, Any]:
    is_skip = data.pop("skip", False)
    data = merged(data)
    if (data["label"] is None) != is_skip:
        raise ValidationError('Give either a label ("label" or "labels") or "skip": true.')
    return data


class SuggestedSchema(Schema):
    suggested_label = label(
        "For pre-annotation. Null until anything is learnt, and in an audit.", "suggestion.answer"
    )
    suggested_labels = labels("suggestion.answer")
    confidence = fields.Float(
        attribute="suggestion.confidence",
        required=True,
        allow_none=True,
        metadata=doc("The probability that the suggestion is right.", 0.55),
    )


class RuleSchema(Schema):
    """With one of `implies` and `excludes`."""

    cause = Name(data_key="if", attribute="if", required=True, metadata=doc("A class.", "refund"))
    implies = Name(metadata=doc("A class that its documents always have.", "complaint"))
    excludes = Name(metadata=doc("A class that they never have.", "praise"))

    @post_load
    def _make(self, data: dict[str, str], **kwargs: Any) -> tuple[str, str, bool]:
        if ("implies" in data) == ("excludes" in data):
            raise ValidationError('Give one of "implies" and "excludes".')
        return data["if"], data.get("implies") or data["excludes"], "implies" in data
