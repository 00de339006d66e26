"""The learning curve, in the coordinates of an SVG drawing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from nextlabel.learning.quality.curve import Point

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 616, 10, 206  # within a view of 640 × 240


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    top: float
    bottom: float
    labels: int
    value: float


@dataclass(frozen=True)
class Chart:
    is_accuracy: bool  # or else, with too few held-out labels, agreement with today's model
    dots: list[Dot]
    levels: dict[int, float]  # a percentage, and its height

    @staticmethod
    def of(curve: Sequence[Point]) -> "Chart | None":
        if len(curve) < 2:
            return None
        spans = [[*vars(p.accuracy).values()] if p.accuracy else [1 - p.changed] * 3 for p in curve]
        lowest, highest = 100 * min(map(min, spans)), 100 * max(map(max, spans))
        step = 5 if highest - lowest <= 25 else 10 if highest - lowest <= 50 else 20
        high = max(step, step * math.ceil(highest / step))
        low = min(high - step, step * math.floor(lowest / step))

        def height(percent: float) -> float:
            return round(_BOTTOM - (_BOTTOM - _TOP) * (percent - low) / (high - low), 1)

        dots = []
        for point, (value, under, over) in zip(curve, spans, strict=True):
            x = round(_LEFT + (_RIGHT - _LEFT) * point.labels / curve[-1].labels, 1)
            y = height(100 * value)
            top = height(100 * over)
            bottom = height(100 * under)
            dots.append(Dot(x, y, top, bottom, point.labels, value))
        levels = {percent: height(percent) for percent in range(low, high + 1, step)}
        return Chart(curve[-1].accuracy is not None, dots, levels)
