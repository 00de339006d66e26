"""The query and the reply of /progress."""

from marshmallow import Schema, fields, validate

from nextlabel.api.schemas.confusions import ModelConfusionsSchema
from nextlabel.api.schemas.fields import (
    PropagateQuerySchema,
    between,
    count,
    doc,
    figure,
    interval,
    items,
    version,
)
from nextlabel.api.schemas.filters import FilterQuerySchema
from nextlabel.api.schemas.goals import GoalFiguresSchema
from nextlabel.api.schemas.lag import lag
from nextlabel.learning.goals.base import MIN_GAIN, MIN_RECALL
from nextlabel.loop.reports.figures.breakdown import MOST_GROUPS
from nextlabel.loop.reports.figures.relies_on import FEWEST_ANSWERS


def _message(description: str) -> fields.String:
    """A field for a reason or a warning, which is null when there is nothing to say."""
    return fields.String(required=True, allow_none=True, metadata=doc(description, None))


class ProgressQuerySchema(FilterQuerySchema, PropagateQuerySchema):
    by = fields.String(metadata=doc("A field of `meta`, to get figures for each of its values."))
    min_gain = fields.Float(
        load_default=MIN_GAIN,
        validate=between(0, 1),
        metadata=doc(
            "For `classify` and `detect`, `stop` needs the last half of the labels to have added "
            "less than this to the accuracy or the F1."
        ),
    )
    min_recall = fields.Float(
        load_default=MIN_RECALL,
        validate=between(0, 1),
        metadata=doc("For `classify`, `stop` needs the model to find this share of every class."),
    )
    fresh = fields.Boolean(
        load_default=False,
        metadata=doc("Whether to wait for figures of every label, so that `lag` is null."),
    )


class ClassFiguresSchema(Schema):
    name = fields.String(required=True, metadata=doc("The class.", "positive"))
    labels = count("That the model learnt from.", 410)
    held_out = count("Of the audit and the test set.", 47)
    share = interval("Of the corpus, that truly has the class. If null, `share_reason` says why.")
    predicted_share = fields.Float(
        required=True,
        metadata=doc("Of the corpus, that the model gives it. That can be far from `share`.", 0.52),
    )
    precision = interval("On new texts. Null until the model gives it to a held-out document.")
    recall = interval("On new texts. Null until a held-out label has it.")
    words = fields.List(
        fields.String(), required=True, metadata=doc("That speak most for it.", ["love", "great"])
    )


class PointSchema(Schema):
    labels = count("The first so many.", 450)
    accuracy = interval("Of their model, on today's held-out labels.")
    changed = fields.Float(
        required=True, metadata=doc("The share of its predictions that have changed since.", 0.08)
    )


class StoppingSchema(Schema):
    advice = fields.String(
        required=True, validate=validate.OneOf(["too_early", "continue", "stop"])
    )
    reason = fields.String(required=True, metadata=doc("The evidence, in words."))
    recent_labels = fields.Integer(
        required=True, allow_none=True, metadata=doc("The last quarter of the labels.", 225)
    )
    changed = figure("The share of predictions that those changed.", 0.04)
    gain = figure("The accuracy that they added, by the model's own probabilities.", 0.008)


class ViewShareSchema(Schema):
    view = fields.String(
        required=True,
        metadata=doc("words, characters, topics, clusters, vectors or anchors.", "vectors"),
    )
    encoder = fields.String(
        required=True,
        allow_none=True,
        metadata=doc("That made the view's vectors, if one did.", "intfloat/e5-small-v2"),
    )
    share = fields.Float(required=True, metadata=doc("Its weight. The shares sum to 1.", 0.66))
    usual_share = fields.Float(required=True, metadata=doc("Its weight before any label.", 0.52))


class TeacherShareSchema(Schema):
    name = fields.String(required=True, metadata=doc("The teacher.", "gpt-4o-mini"))
    share = fields.Float(
        required=True, metadata=doc("Its part, from 0 to 1, in how documents' scores differ.", 0.8)
    )
    trust = fields.Dict(
        keys=fields.String(),
        values=fields.Float(),
        required=True,
        metadata=doc(
            "For each class, the weight of that answer: 1 is a label's, and 0 is none. A class is "
            f"left out until the teacher's probabilities for it add up to {FEWEST_ANSWERS}.",
            {"positive": 0.9, "negative": 0.7},
        ),
    )


class WithAnswersSchema(Schema):
    """How the model does on documents that a teacher has answered."""

    documents = count("That have an answer.", 5000)
    held_out = count("Those of them with a held-out label.", 100)
    accuracy = interval("On those. Null if it is too soon to tell.")
    reason = _message("Why there is no accuracy, if so.")


class RelianceSchema(Schema):
    """What the labels have taught the model to trust."""

    views = items(ViewShareSchema)
    propagation = figure("The graph's weight, from 0 to `alpha`. Null without `propagate`.", 0.45)
    teachers = items(TeacherShareSchema)


class LabelNoiseSchema(Schema):
    """How far wrong labels hold down the measured accuracy."""

    ceiling = interval("The share of the held-out labels that are right: a perfect model's score.")
    reason = _message("Why there is no ceiling, if so.")
    warning = _message("To show beside the accuracy, if any.")


class GroupSchema(Schema):
    value = fields.String(
        required=True,
        allow_none=True,
        metadata=doc("For dates, a month. Null for the documents that have none.", "chat"),
    )
    where = fields.String(
        required=True, metadata=doc("The condition that finds it.", "channel=chat")
    )
    documents = count("That have the value.", 1200)
    labelled = count("Those of them with a label.", 150)
    held_out = count("The labels that measure its accuracy.", 25)
    accuracy = interval("On new texts of this group. Null if it is too soon to tell.")
    reason = _message("Why there is no accuracy, if so.")


class BreakdownSchema(Schema):
    """Figures for each value of a field."""

    field = fields.String(required=True, metadata=doc("The one that `by` names.", "channel"))
    items = items(GroupSchema)
    left_out = count(f"Values that are not among the {MOST_GROUPS} commonest.", 0)


class ProgressSchema(Schema):
    corpus = fields.String(required=True, metadata=doc("The corpus.", "reviews"))
    version = version()
    lag = lag("If the estimates and the advice leave out the newest labels. The counts never do.")
    documents = count("That the figures are about: those indexed that pass any filter.", 5000)
    labels = count("Of those, the ones that the model learnt from, the audit's included.", 900)
    audit = count("Labels of the audit sample, each held out in turn.", 100)
    filtered_audit = count("More that were drawn under a filter, and are no fair sample here.", 0)
    test = count("Held-out labels of documents that are not selectable.", 0)
    accuracy = interval("On new texts, with no teacher's answer. Null if it is too soon to tell.")
    reason = _message("Why there is no accuracy, if so.")
    label_noise = fields.Nested(LabelNoiseSchema, required=True)
    baseline = figure("The accuracy of always answering the commonest class.", 0.52)
    goal = fields.Nested(GoalFiguresSchema, required=True)
    classes = items(ClassFiguresSchema)
    share_reason = _message("Why classes have no `share`, if so.")
    curve = items(PointSchema)
    stopping = fields.Nested(StoppingSchema, required=True)
    relies_on = fields.Nested(RelianceSchema, required=True)
    with_answers = fields.Nested(
        WithAnswersSchema, required=True, allow_none=True, metadata=doc("If it has teachers.", None)
    )
    confusions = fields.Nested(
        ModelConfusionsSchema,
        required=True,
        allow_none=True,
        metadata=doc("Null while there is no accuracy.", None),
    )
    breakdown = fields.Nested(
        BreakdownSchema, required=True, allow_none=True, metadata=doc("If `by` is given.", None)
    )
