"""Fields that several schemas use."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import msgspec
from marshmallow import Schema, ValidationError, fields, validate

from nextlabel.formats.json_files import MAX_NESTING

MAX_NAME_LENGTH = 500
MAX_PAGE = 10_000
MAX_LEASE = 366 * 24 * 3600
_NUMBER = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]  # squares must fit single precision
_VECTOR = Annotated[list[_NUMBER], msgspec.Meta(min_length=1, max_length=8192)]


def doc(description: str, *examples: object, **more: object) -> dict[str, object]:
    """A field's entry in the OpenAPI file."""
    shown = {"examples": list(examples)} if examples else {}
    return {"description": description, **shown, **more}


def between(low: float, high: float) -> validate.Range:
    return validate.Range(low, high, error=f"Must be from {low:,} to {high:,}.")


class Id(fields.Field[str]):
    """Any string. An integer is taken as its decimal string, even if written as `7.0`."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs["metadata"] = {"type": ["string", "integer"], **kwargs.get("metadata", {})}
        super().__init__(**kwargs)

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        if isinstance(value, str):
            return value
        if type(value) is int or (type(value) is float and value % 1 == 0 and abs(value) < 2**53):
            return str(int(value))
        raise ValidationError("Must be a string or an integer.")


class Name(Id):
    """A class, a word or an annotator, without the spaces around it."""

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> str:
        name = str(value).lower() if isinstance(value, bool) else super()._deserialize(value)
        if len(name) > MAX_NAME_LENGTH:
            raise ValidationError(f"Longer than the limit of {MAX_NAME_LENGTH} characters.")
        if not (name.strip() or self.allow_none):
            raise ValidationError("Must not be blank.")
        return name.strip()


class Many(fields.List[Any]):
    """A list that is refused at its first bad item, so a million bad ones cost no more."""

    def __init__(self, inner: Any, *, limit: int | None = None, **kwargs: Any) -> None:
        kwargs["metadata"] = kwargs.get("metadata", {}) | ({"maxItems": limit} if limit else {})
        super().__init__(inner, **kwargs)
        self.limit = limit

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        if not isinstance(value, list):
            raise self.make_error("invalid")
        if self.limit and len(value) > self.limit:
            raise ValidationError(f"More than the limit of {self.limit:,} items a request.")
        return load_each(value, self.inner.deserialize)


class Vector(fields.Field[Sequence[float]]):
    """Checked in one step, since an upload has tens of millions of these numbers."""

    def __init__(self, **kwargs: Any) -> None:
        shape = {"type": "array", "items": {"type": "number"}, "minItems": 1, "maxItems": 8192}
        super().__init__(**kwargs | {"metadata": shape | kwargs.get("metadata", {})})

    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> Sequence[float]:
        try:
            vector: Sequence[float] = msgspec.convert(value, _VECTOR)
        except msgspec.ValidationError:
            raise ValidationError("Must be a list of 1 to 8,192 numbers within ±1e15.") from None
        return vector


def load_each(values: list[Any], load: Callable[[Any], Any]) -> list[Any]:
    loaded: list[Any] = []
    try:
        for value in values:
            loaded.append(load(value))
    except ValidationError as error:
        raise ValidationError({len(loaded): error.messages}) from None
    return loaded


def shallow(value: object) -> None:
    """Refuse JSON that is nested too deeply to be sure of writing it out again."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        lists = (each.values() if isinstance(each, dict) else each for each in _containers(level))
        if not (level := [inner for each in lists for inner in each]):
            return
    raise ValidationError(f"Nested more deeply than the limit of {MAX_NESTING} levels.")


def _containers(values: list[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, dict | list)]


def version() -> fields.Integer:
    description = "The version of the corpus that this reflects. Each change advances it."
    return fields.Integer(required=True, metadata=doc(description, 12))


def status() -> fields.String:
    return fields.String(
        required=True,
        validate=validate.OneOf(["building", "ready", "failed"]),
        metadata=doc("`ready` when selections take every document into account.", "ready"),
    )


def count(description: str, example: int) -> fields.Integer:
    return fields.Integer(required=True, metadata=doc(description, example))


def figure(description: str, example: float) -> fields.Float:
    """One that is null while it cannot be worked out."""
    return fields.Float(required=True, allow_none=True, metadata=doc(description, example))


class IntervalSchema(Schema):
    """A share, with its 90% interval."""

    estimate = fields.Float(required=True, metadata=doc("From 0 to 1.", 0.84))
    low = fields.Float(required=True, metadata=doc("The interval's lower end.", 0.77))
    high = fields.Float(required=True, metadata=doc("Its upper end.", 0.89))


def interval(description: str) -> fields.Nested:
    return fields.Nested(IntervalSchema, required=True, allow_none=True, metadata=doc(description))


def items(schema: type[Schema]) -> fields.List[Any]:
    return fields.List(fields.Nested(schema), required=True)


def following() -> fields.String:
    description = "The `cursor` of the next page, if there is one."
    return fields.String(required=True, allow_none=True, metadata=doc(description, None))


class PageQuerySchema(Schema):
    limit = fields.Integer(
        load_default=100, validate=between(1, MAX_PAGE), metadata=doc("Items on a page.")
    )
    cursor = fields.String(metadata=doc("The `next` of the page before."))


class CorpusQuerySchema(Schema):
    corpus = fields.String(
        metadata=doc(
            "By default NEXTLABEL_DEFAULT_CORPUS, or else the only corpus there is.",
            example="kettles",
        )
    )


class PropagateQuerySchema(Schema):
    propagate = fields.Boolean(
        load_default=False,
        metadata=doc("Whether to refine the classifier's answers by propagation over the graph."),
    )


class AcceptedSchema(Schema):
    accepted = count("The items in the request, all of which are now stored.", 2)
    version = version()


class DeletedSchema(Schema):
    deleted = count("How many there were to remove.", 1)
    version = version()
