"""The JSON at the head of a model file. The names of these fields are part of its format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypedDict, TypeVar

from nextlabel.encoder_identity import Identity

T = TypeVar("T")

FORMAT = 2  # the latest. A file has the earliest format that holds all of it


@dataclass(frozen=True, kw_only=True)
class About:
    # `save` chooses the format, and what is loaded should equal what was saved.
    format: int = field(default=FORMAT, compare=False)
    corpus: str
    version: int
    classes: list[str]
    embeddings: str | None  # the name of the first encoder
    propagate: bool
    encoders: list[Identity] = field(default_factory=list)


class RuleRecord(TypedDict):
    cause: int
    effect: int
    implies: bool


class TaskRecord(TypedDict):
    n_classes: int
    multi_label: bool
    rules: list[RuleRecord]


class CutRecord(TypedDict):
    column: int
    threshold: float


@dataclass(frozen=True)
class ViewRecord:
    kind: str
    source: str | None
    share: float


@dataclass(frozen=True, kw_only=True)
class Header(About):
    recipe: dict[str, Any]
    task: TaskRecord
    words: list[str]
    threshold: float
    allows_none: bool
    link_gain: float = 1
    link_bend: float = 0
    cut: CutRecord | None = None
    views: list[ViewRecord] = field(default_factory=list)  # format 1 has none

    @property
    def about(self) -> About:
        return from_fields(About, vars(self))

    def to_json(self) -> bytes:
        return json.dumps(self, default=vars, ensure_ascii=False, separators=(",", ":")).encode()

    @classmethod
    def from_json(cls, data: bytes) -> Self:
        given = json.loads(data)
        if given["format"] > FORMAT:
            raise ValueError(f"The model is in format {given['format']}. Upgrade nextlabel.")
        encoders = [from_fields(Identity, each) for each in given.get("encoders", [])]
        views = [from_fields(ViewRecord, each) for each in given.get("views", [])]
        return from_fields(cls, given | {"encoders": encoders, "views": views})


def from_fields(kind: type[T], given: Mapping[str, Any]) -> T:
    """Make a dataclass. Other fields are ignored, as a later release may add some to a format."""
    names = {each.name for each in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in given.items() if name in names})
