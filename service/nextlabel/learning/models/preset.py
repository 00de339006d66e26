"""What a preset is: a whole method, from features to propagation, and what it supports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.views.base import View
from nextlabel.learning.index.views.layout import Advice, Layout
from nextlabel.learning.link import Link
from nextlabel.learning.models.classifier import Gaussian, Slopes
from nextlabel.learning.models.propagation import Propagation
from nextlabel.learning.task import Task
from nextlabel.learning.task_kinds import TaskKind

MOST_WEIGHTS = 25_000_000  # of a regression, which take 100 MB


@dataclass(frozen=True)
class TrainingSet:
    features: Features
    layout: Layout | None  # without it, the views are not weighed
    targets: Floats  # (examples, classes)
    is_label: Mask  # (examples,): the others are hints
    task: Task
    pool: Features  # a sample of the unlabelled documents, to calibrate on

    def part(self, rows: Ints) -> Self:
        """With only these examples, which are ascending."""
        if len(rows) == len(self.targets):
            return self
        features, targets, is_label = self.features[rows], self.targets[rows], self.is_label[rows]
        return replace(self, features=features, targets=targets, is_label=is_label)

    @property
    def advice(self) -> list[Advice]:
        return self.layout.advice if self.layout else []

    def advised(self, features: Features, trusts: Floats) -> Floats | float:
        """(texts, classes): the teachers' scores together, with `trusts` from (teachers,)."""
        pairs = zip(self.advice, trusts, strict=True)
        total: Floats | float = sum(trust * each.scores(features) for each, trust in pairs)
        return total

    def basis(self, factors: Floats) -> Features:
        """The rows that dual weights refer to: the examples, with their views weighted."""
        return self.scaled(self.features, factors)

    def scaled(self, features: Features, factors: Floats) -> Features:
        """Features like its own, with each view's multiplied by its factor."""
        return self.layout.scaled(features, factors) if self.layout else features


class Fitted(NamedTuple):
    weights: Floats  # (columns, classes)
    intercepts: Floats  # (classes,)
    gaussian: Gaussian
    link: Link
    slopes: Slopes  # only beside dual weights


Trainer: TypeAlias = Callable[[TrainingSet, float], Fitted]  # the number is `c`


@dataclass(frozen=True, kw_only=True)
class Preset:
    defaults: Mapping[str, Any]  # of the settings in which presets differ

    views: tuple[type[View], ...]
    usual_min_frequency: int  # this and the next two are as in `IndexSettings`
    words_only: bool
    compares_by_graph: bool

    trainer: Trainer
    dual_trainer: Trainer | None  # the same, but it gives dual weights, (labels, classes)
    # From logits (rows, classes): what the trainer's loss compares with the targets.
    fitted_values: Callable[[Floats, Gaussian], Floats]
    propagation: type[Propagation]

    task_kinds: tuple[TaskKind, ...]
    uses_vectors: bool
    uses_teachers: bool
    uses_hints: bool  # whether its classifier learns from descriptions and labelled words
    is_calibrated: bool  # whether its trainer looks at a sample of the pool
    is_regression: bool  # whether a fit can be updated exactly, as a Gaussian process
    has_rounds: bool  # whether the words' posteriors become their priors when a round is ended
