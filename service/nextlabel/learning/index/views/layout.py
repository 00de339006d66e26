"""How views are weighted and joined into features, and how they are taken apart again."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.views.base import Block, Blocks, Factored, side_by_side
from nextlabel.learning.index.views.vectors import Vectors

Part = Literal["terms", "words", "dense"]  # of `Features`


@dataclass(frozen=True)
class Span:
    """Where one view is among the features, and the factor on its columns."""

    opinion_name: str | None
    part: Part
    start: int
    stop: int
    scale: float


@dataclass(frozen=True)
class Layout:
    spans: list[Span]  # one for each view
    has_vectors: bool

    @classmethod
    def of(cls, blocks: Blocks) -> Self:
        """Work out each view's columns and weight. Only the blocks' types and widths are read."""
        has_vectors = Vectors in blocks
        shares = {view: view.SHARES[1 if has_vectors else 0] for view in blocks}
        widths: Counter[Part] = Counter()
        spans = []
        for view, block in blocks.items():
            part, width = _part_and_width(block)
            scale = (shares[view] / sum(shares.values())) ** 0.5
            spans.append(Span(view.OPINION_NAME, part, widths[part], widths[part] + width, scale))
            widths[part] += width
        return cls(spans, has_vectors)

    def join(self, blocks: Sequence[Block]) -> Features:
        """Weight the blocks and join them. There must be one for each view, in order."""
        pairs = zip(blocks, self.spans, strict=True)
        return side_by_side([_scaled(block, span.scale) for block, span in pairs])

    def apart(self, features: Features) -> dict[str, Features]:
        """Each independent view on its own, with the scaling undone."""
        return {
            span.opinion_name: _alone(features, span) if len(self.spans) > 1 else features
            for span in self.spans
            if span.opinion_name
        }


def _part_and_width(block: Block) -> tuple[Part, int]:
    if isinstance(block, Factored):
        return "words", block.spellings.shape[1]
    return "dense" if isinstance(block, np.ndarray) else "terms", block.shape[1]


def _scaled(block: Block, scale: float) -> Block:
    if isinstance(block, Factored):
        return block._replace(words=_scaled(block.words, scale))
    if isinstance(block, np.ndarray):
        return block * scale
    return arrays.with_data(block, block.data * scale)


def _alone(features: Features, span: Span) -> Features:
    columns = slice(span.start, span.stop)
    if span.part == "terms":
        return Features.of(features.terms[:, columns] / span.scale)
    nothing = Features.of(features.terms[:, :0])
    if span.part == "words":
        return replace(nothing, words=features.words / span.scale, spellings=features.spellings)
    return replace(nothing, dense=features.dense[:, columns] / span.scale)
