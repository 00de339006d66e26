"""A goal, and the figures that `/progress` gives for it."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from nextlabel.api.schemas.fields import IntervalSchema, Name, doc
from nextlabel.learning.goals import GOALS


def _level(description: str, *, can_be_whole: bool = False) -> fields.Float:
    allowed = validate.Range(0, 1, min_inclusive=False, max_inclusive=can_be_whole)
    return fields.Float(validate=allowed, metadata=doc(description))


def _kind() -> fields.String:
    description = "What the project is for. See docs/how-to/goals.md."
    return fields.String(
        required=True, validate=validate.OneOf(GOALS), metadata=doc(description, "classify")
    )


class GoalSchema(Schema):
    """Selection by `auto`, the audit, predicted labels and the advice on stopping follow it."""

    class Meta:
        include = {"class": Name(metadata=doc("The class to `detect` or `find`."))}  # noqa: RUF012

    kind = _kind()
    precision = _level("For `detect`: the least precision. Without it, the aim is the best F1.")
    recall = _level("For `find`: the share to find. By default 0.95.", can_be_whole=True)
    accuracy = _level("For `complete`: the share to get right. By default 0.95.", can_be_whole=True)

    @validates_schema
    def _check(self, data: dict[str, Any], **kwargs: Any) -> None:
        goal = GOALS[data["kind"]]
        if goal.has_target and "class" not in data:
            raise ValidationError(f"Say which class to {goal.kind}.", "class")
        allowed = {"kind", goal.level_name, "class" if goal.has_target else None}
        for name in sorted(data.keys() - allowed):
            raise ValidationError(f"A `{goal.kind}` goal takes no `{name}`.", name)


def _interval(description: str) -> fields.Nested:
    return fields.Nested(IntervalSchema, allow_none=True, metadata=doc(description))


class GoalPointSchema(Schema):
    """A point on a goal's own curve. It has the fields of that kind of goal."""

    threshold = fields.Float(metadata=doc("`detect`: of the class's probability.", 0.31))
    precision = _interval("`detect`: at that threshold.")
    recall = _interval("`detect`: at that threshold.")
    read = fields.Integer(metadata=doc("`find`: when so many documents had been read.", 200))
    found = fields.Integer(metadata=doc("`find`: so many of them had the class.", 38))
    by_people = fields.Integer(metadata=doc("`complete`: if people labelled so many.", 1200))
    expected_accuracy = fields.Float(
        metadata=doc("`complete`: a forecast for the corpus, if the model got no better.", 0.93)
    )


class GoalFiguresSchema(Schema):
    """The evidence for the advice on stopping. It has the fields of the corpus's kind of goal."""

    class Meta:
        include = {"class": fields.String(metadata=doc("The goal's class.", "spam"))}  # noqa: RUF012

    kind = _kind()
    wanted = fields.Float(
        allow_none=True, metadata=doc("The goal's precision, recall or accuracy, if any.", 0.9)
    )
    doubling_gain = fields.Float(
        allow_none=True,
        metadata=doc("`classify`: the accuracy that the last half of the labels added.", 0.012),
    )
    weak_classes = fields.List(
        fields.String(), metadata=doc("`classify`: any that alone hold back `stop`.", ["refund"])
    )
    suggested = fields.Dict(
        keys=fields.String(),
        values=fields.String(),
        allow_none=True,
        metadata=doc("`classify`: a `goal` that may fit better.", {"kind": "find", "class": "a"}),
    )
    threshold = fields.Float(
        allow_none=True,
        metadata=doc("`detect`: the class is predicted from this probability on.", 0.31),
    )
    precision = _interval("`detect`: on new texts.")
    recall = _interval("`detect`: on new texts. `find`: in the corpus, and one-sided.")
    f1 = _interval("`detect`: on new texts.")
    found = fields.Integer(metadata=doc("`find`: documents labelled with the class.", 44))
    read = fields.Integer(metadata=doc("`find`: documents that have a label.", 732))
    unread = fields.Integer(metadata=doc("`find`: selectable documents that have none.", 970))
    screened = fields.Integer(metadata=doc("`find`: those read in the ranking's order.", 730))
    passed_over = fields.Integer(
        metadata=doc("`find`: the unread that count as missed, such as those skipped.", 0)
    )
    copies = fields.Integer(
        metadata=doc("`find`: the unread that are blank, or copies of a text that was read.", 0)
    )
    odds = fields.Float(
        metadata=doc("`find`: how much the test of recall credits the ranking. 1 is nothing.", 2.6)
    )
    by_people = fields.Integer(metadata=doc("`complete`: documents that have a label.", 900))
    by_model = fields.Integer(metadata=doc("`complete`: all the others.", 4100))
    unmeasured = fields.Integer(
        metadata=doc("`complete`: about how many of those the audit says nothing of.", 0)
    )
    accuracy = _interval("`complete`: of all the corpus's labels, people's and the model's.")
    certified = fields.Boolean(
        allow_none=True,
        metadata=doc("`detect`, `complete`: whether the interval's low end reaches `wanted`."),
    )
    more_labels = fields.Integer(
        allow_none=True,
        metadata=doc("`detect`, `complete`: about how many it would take until it does.", 300),
    )
    curve = fields.List(fields.Nested(GoalPointSchema))
    reason = fields.String(allow_none=True, metadata=doc("Why a figure is null, if so.", None))
