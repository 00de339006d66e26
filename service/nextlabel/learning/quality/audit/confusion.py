"""Which classes are mistaken for which, by a model or a teacher, from weighted labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.quality.evaluation import Interval, weighted_wilson

Mistake = tuple[str | None, str | None]  # one class or none: in the label, and in the answer


class Check(NamedTuple):
    """One document's classes: by people, and by whatever is being measured."""

    label: frozenset[str]
    answer: frozenset[str]
    weight: float


@dataclass(frozen=True)
class Confusion:
    """Of the `out_of` documents to which people gave `label`, `count` got `answer` instead.

    With no `answer` the class was missed. With no `label` it was added, to documents that lack it.
    """

    label: str | None
    answer: str | None
    count: int
    out_of: int
    share: Interval  # weighted, and so not always count / out_of


def commonest(checks: Sequence[Check], most: int, *, multi_label: bool) -> list[Confusion]:
    """The `most` mistakes that were seen most often, in that order."""
    positions: defaultdict[Mistake, list[int]] = defaultdict(list)
    for position, check in enumerate(checks):
        for mistake in _mistakes(check, multi_label):
            positions[mistake].append(position)
    weights = np.array([check.weight for check in checks])

    def order(mistake: Mistake) -> tuple[int, str, str]:
        return -len(positions[mistake]), mistake[0] or "", mistake[1] or ""

    def confusion(label: str | None, answer: str | None) -> Confusion:
        could = [answer not in c.label if label is None else label in c.label for c in checks]
        is_made = arrays.mask(np.array(positions[label, answer]), len(checks))
        share = _share(is_made[could], weights[could])
        return Confusion(label, answer, int(is_made.sum()), sum(could), share)

    return [confusion(*mistake) for mistake in sorted(positions, key=order)[:most]]


def _mistakes(check: Check, multi_label: bool) -> list[Mistake]:
    """In a multi-label corpus, each class that is missed or added is a mistake of its own."""
    label, answer, _ = check
    if multi_label:
        missed = [(name, None) for name in label - answer]
        added = [(None, name) for name in answer - label]
        return [*missed, *added]
    return [] if label == answer else [(min(label), min(answer, default=None))]


def _share(is_made: Mask, weights: Floats) -> Interval:
    """A mistake is listed because it was seen, so the lower end leaves out one sighting.

    Otherwise, of the many mistakes that are rare, each that turned up would seem common.
    """
    others = np.delete(np.arange(len(weights)), is_made.argmax())
    low = weighted_wilson(is_made[others], weights[others]).low if is_made.sum() > 1 else 0
    interval = weighted_wilson(is_made, weights)
    return replace(interval, low=min(low, interval.estimate))
