"""The views of a text. Its features are these side by side, each scaled to its share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any, Self, get_args

from nextlabel.learning.index.views.base import View
from nextlabel.learning.index.views.clusters import Clusters
from nextlabel.learning.index.views.spellings import Spellings
from nextlabel.learning.index.views.terms import Presence, Terms
from nextlabel.learning.index.views.topics import Topics
from nextlabel.learning.index.views.vectors import Anchors, Vectors


@dataclass(frozen=True)
class Views:
    """An index's views. This is also the registry of their kinds, in the order of their columns.

    Each kind has a field of its own, so that the cache knows what to decode it as.
    """

    presence: list[Presence]
    terms: list[Terms]
    spellings: list[Spellings]
    topics: list[Topics]
    clusters: list[Clusters]
    vectors: list[Vectors]
    anchors: list[Anchors]

    @classmethod
    def kinds(cls) -> list[type[View]]:
        return [get_args(field.type)[0] for field in fields(cls)]

    @classmethod
    def of(cls, views: Sequence[View]) -> Self:
        by_kind: dict[type[View], list[Any]] = {kind: [] for kind in cls.kinds()}
        for view in views:
            by_kind[type(view)].append(view)
        return cls(*by_kind.values())

    def __iter__(self) -> Iterator[View]:
        return chain.from_iterable(getattr(self, field.name) for field in fields(self))
