"""The flags of `nextlabel connect` for a labelling platform."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from nextlabel.platforms.corpus import Filter


@dataclass(frozen=True)
class Options:
    corpus: str | None = None
    queue: int = 20
    strategy: str = "auto"
    target: str | None = None
    wanted: Filter = field(default_factory=Filter)  # what may be queued
    suggest: bool = False
    allow_mass_retraction: bool = False
    class_map: Mapping[str, str] = field(default_factory=dict)  # from a choice to a class
    add_classes: bool = False
    force: bool = False
    teacher: str | None = None  # for the project's pre-annotations
    model_version: str | None = None  # whose those are
