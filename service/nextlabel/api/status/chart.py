"""A line chart, whatever it shows. templates/chart.html draws it."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_MOST_STEPS = 5  # between an axis's ticks: more would collide on a phone


@dataclass(frozen=True)
class Axis:
    title: str
    is_share: bool = False  # or else a count, which starts at 0


@dataclass(frozen=True)
class Scale:
    """The stretch of an axis that is drawn, between round numbers."""

    low: float
    high: float
    ticks: dict[str, float]  # each one's text and value

    @classmethod
    def of(cls, axis: Axis, values: Iterable[float]) -> Self:
        factor, unit = (100, "%") if axis.is_share else (1, "")
        shown = [round(factor * value, 6) for value in values]
        ticks = _round_numbers(min(shown) if axis.is_share else 0, max(shown))
        named = {f"{tick:,}{unit}": tick / factor for tick in ticks}
        return cls(ticks[0] / factor, ticks[-1] / factor, named)

    def place(self, value: float) -> float:
        """From 0 at the low end to 100 at the high end."""
        return 100 * (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    band: tuple[float, float] | None = None  # the ends of an interval for y


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    line: list[Dot]
    level: float | None = None  # a y to compare with
    marker: Dot | None = None  # where the project stands

    @property
    def scales(self) -> tuple[Scale, Scale]:
        heights = [y for dot in self.line for y in (dot.y, *(dot.band or ()))]
        if self.level is not None:
            heights.append(self.level)
        return Scale.of(self.x, (dot.x for dot in self.line)), Scale.of(self.y, heights)


def _round_numbers(lowest: float, highest: float) -> range:
    """At least two, which span the values in steps of 1, 2, 5, 10, 20 and so on."""

    def in_steps_of(step: int) -> range:
        high = step * max(1, math.ceil(highest / step))
        low = min(high - step, step * math.floor(lowest / step))
        return range(low, high + 1, step)

    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return next(ticks for ticks in map(in_steps_of, steps) if len(ticks) <= _MOST_STEPS + 1)
