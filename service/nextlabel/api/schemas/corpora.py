"""A corpus in a request, and its description in a reply."""

from typing import Any, ClassVar

from marshmallow import Schema, ValidationError, fields, validate

from nextlabel.api.schemas.answers import RuleSchema
from nextlabel.api.schemas.documents import NewDocumentSchema, ReceiptSchema
from nextlabel.api.schemas.fields import (
    MAX_LEASE,
    Many,
    Name,
    between,
    count,
    doc,
    following,
    items,
    status,
    version,
)
from nextlabel.api.schemas.goals import GoalSchema
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.loop.classes import rules
from nextlabel.store.records import NAME, NAME_RULE


class SettingsSchema(Schema):
    """The method's settings, then the team's. docs/reference/settings.md says more."""

    min_frequency = fields.Integer(
        strict=True,
        allow_none=True,
        validate=between(1, 1_000_000),
        metadata=doc("How often a term must occur. Null leaves it to the preset.", None),
    )
    bigrams = fields.Boolean(metadata=doc("Whether the classifier sees pairs of words.", True))
    stop_words = fields.Boolean(metadata=doc("Whether English stop words are removed.", False))
    negation = fields.Boolean(metadata=doc("Whether words after a negation are marked.", True))
    edge_weight = fields.String(
        validate=validate.OneOf(["binary", "idf"]),
        metadata=doc("The weight of the graph's edges.", "idf"),
    )
    c = fields.Float(
        validate=between(0.0001, 1000),
        metadata=doc("The inverse strength of the classifier's L2 penalty.", 5),
    )
    alpha = fields.Float(
        validate=between(0, 0.99),
        metadata=doc("Propagation's weight on neighbours. Under `default`, the most it gets.", 0.7),
    )
    mu = fields.Float(
        validate=between(0, 1000),
        metadata=doc("The default penalty on redundancy in `bng` and `graph_cut`.", 1),
    )
    audit_share = fields.Float(
        validate=between(0, 1),
        metadata=doc("Of leased documents: drawn at random, to measure the model by.", 0.1),
    )
    overlap_share = fields.Float(
        validate=between(0, 1), metadata=doc("Of documents: leased to several annotators.", 0)
    )
    overlap_annotators = fields.Integer(
        strict=True, validate=between(2, 100), metadata=doc("How many label each of those.", 2)
    )
    lease_seconds = fields.Integer(
        strict=True, validate=between(1, MAX_LEASE), metadata=doc("How long a lease lasts.", 1800)
    )


class PolaritySchema(Schema):
    positive = Name(required=True, metadata=doc("The class of positive words.", "positive"))
    negative = Name(required=True, metadata=doc("The class of negative words.", "negative"))


def _is_model(value: object) -> None:
    if not isinstance(value, str | bool):
        raise ValidationError("Must be the name of a model, true or false.")


class _OptionsSchema(Schema):
    goal = fields.Nested(GoalSchema)
    classes = Many(
        Name(),
        metadata=doc("Every class, in order. If none is given, labels add them as they arrive."),
    )
    open_classes = fields.Boolean(
        metadata=doc("Whether labels may add classes. If left out, listing `classes` stops that.")
    )
    descriptions = fields.Dict(
        keys=Name(),
        values=fields.String(allow_none=True, validate=validate.Length(max=10_000)),
        metadata=doc("A sentence or two on each class, to predict from at once. Null removes one."),
    )
    rules = Many(
        fields.Nested(RuleSchema),
        limit=rules.MAX_RULES,
        metadata=doc("Every rule between the classes of a multi-label corpus."),
    )
    settings = fields.Nested(SettingsSchema)
    lexicon = fields.String(
        allow_none=True,
        validate=validate.OneOf(["vader"]),
        metadata=doc("Built-in priors for English sentiment words."),
    )
    polarity = fields.Nested(
        PolaritySchema,
        allow_none=True,
        metadata=doc("Needed with a lexicon, unless classes are named positive and negative."),
    )
    embeddings = fields.Raw(
        allow_none=True,
        validate=_is_model,
        metadata=doc(
            "One encoder of NEXTLABEL_EMBEDDING_MODELS, true for the first, or false for none.",
            type=["string", "boolean"],
        ),
    )
    encoders = Many(
        fields.String(),
        limit=100,
        allow_none=True,
        metadata=doc("In place of `embeddings`: every encoder, from NEXTLABEL_EMBEDDING_MODELS."),
    )


class CorpusChangeSchema(_OptionsSchema):
    EXAMPLE: ClassVar[Any] = {"classes": ["positive", "negative", "mixed"], "settings": {"c": 0.5}}

    rename = fields.Dict(
        keys=Name(), values=Name(), metadata=doc("A new name for each of these classes.")
    )
    merge = fields.Dict(
        keys=Name(),
        values=Name(),
        metadata=doc("For each of these classes, the one that it becomes. It cannot be undone."),
    )


class NewCorpusSchema(_OptionsSchema):
    EXAMPLE: ClassVar[Any] = {
        "name": "kettles",
        "classes": ["positive", "negative"],
        "lexicon": "vader",
        "documents": [
            {"id": "r1", "text": "Boils fast and looks lovely."},
            {"id": "r2", "text": "The lid broke within a week."},
        ],
    }

    name = fields.String(
        required=True,
        validate=validate.Regexp(NAME, error=NAME_RULE),
    )
    preset = fields.String(
        validate=validate.OneOf(PRESETS), metadata=doc("The method. If left out, `default`.")
    )
    multi_label = fields.Boolean(
        metadata=doc("Whether a document can have several classes, or none. It cannot be changed.")
    )
    documents = Many(fields.Nested(NewDocumentSchema))


class CountsSchema(Schema):
    documents = count("All documents.", 2000)
    selectable = count("Those that are not held out.", 1600)
    labelled = count("Those that have a label.", 250)
    skipped = count("Those that have only skips.", 3)
    words = count("Labelled or skipped words, apart from the built-in lexicon.", 0)


class BuildSchema(Schema):
    state = fields.String(
        required=True, validate=validate.OneOf(["queued", "running", "done", "failed"])
    )
    progress = fields.Float(required=True, metadata=doc("From 0 to 1.", 1))
    error = fields.String(
        required=True, allow_none=True, metadata=doc("Why it failed or cannot start.", None)
    )


class EncoderSchema(Schema):
    """All that decides a text's vector."""

    name = fields.String(required=True, metadata=doc("As listed.", "intfloat/e5-small-v2"))
    revision = fields.String(
        required=True, allow_none=True, metadata=doc("Its commit on the Hugging Face hub.", None)
    )
    weights = fields.String(
        required=True, metadata=doc("Its file, or a server's name for it.", "onnx/model.onnx")
    )
    digest = fields.String(
        required=True, metadata=doc("Of its files, or of a server's vector for a fixed text.")
    )
    dimensions = count("Of its vectors.", 384)
    runtime = fields.String(required=True, metadata=doc("What runs it.", "onnx"))
    pooling = fields.String(required=True, metadata=doc("Of a text's token vectors.", "mean"))
    prefix = fields.String(required=True, metadata=doc("Put before each text.", "query: "))
    window = count("The tokens that it reads at once.", 512)
    max_windows = count("The most that are read of one text.", 8)


class CorpusSchema(Schema):
    name = fields.String(required=True, metadata=doc("The name of the corpus.", "reviews"))
    status = status()
    build = fields.Nested(BuildSchema, required=True)
    version = version()
    created = fields.DateTime(required=True)
    goal = fields.Nested(GoalSchema, required=True)
    preset = fields.String(required=True, metadata=doc("The method.", "default"))
    settings = fields.Nested(SettingsSchema, required=True)
    classes = fields.List(
        fields.String(), required=True, metadata=doc("In order.", ["positive", "negative"])
    )
    aliases = fields.Dict(
        keys=fields.String(),
        values=fields.String(),
        required=True,
        metadata=doc("Former names, in lower case, and the classes that they now mean.", {}),
    )
    descriptions = fields.Dict(keys=fields.String(), values=fields.String(), required=True)
    embeddings = fields.String(
        required=True, allow_none=True, metadata=doc("The first of its `encoders`.", None)
    )
    encoders = fields.List(fields.String(), required=True, metadata=doc("Their names.", []))
    encoder_details = fields.List(
        fields.Nested(EncoderSchema),
        required=True,
        metadata=doc("What each is pinned to. Empty for a corpus that recorded only a name."),
    )
    dimensions = fields.Integer(
        required=True,
        allow_none=True,
        metadata=doc("Of the vectors its documents came with.", None),
    )
    open_classes = fields.Boolean(required=True, metadata=doc("Whether labels add classes.", False))
    multi_label = fields.Boolean(required=True, metadata=doc("Whether labels are lists.", False))
    rules = items(RuleSchema)
    lexicon = fields.String(required=True, allow_none=True, metadata=doc("If any.", "vader"))
    polarity = fields.Nested(
        PolaritySchema,
        required=True,
        allow_none=True,
        metadata=doc("The lexicon's classes. While this is null, the lexicon has no effect."),
    )
    round = count("The rounds that have ended.", 0)
    counts = fields.Nested(CountsSchema, required=True)


class RegisteredSchema(CorpusSchema):
    upload = fields.Nested(
        ReceiptSchema, allow_none=True, metadata=doc("Null if the request was a repeat.")
    )


class CorpusPageSchema(Schema):
    items = items(CorpusSchema)
    next = following()


class RoundSchema(Schema):
    ended = fields.Boolean(required=True, metadata=doc("False if no label was new.", True))
    round = count("The rounds that have ended.", 1)
    version = version()
