"""What a goal is: a strategy, a design for the audit, a rule for deciding, and advice."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import ClassVar, Literal, Self, TypeVar

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model, ModelCache
from nextlabel.learning.models.predictor import Cut
from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit import curve, totals
from nextlabel.learning.quality.audit import survey as surveys
from nextlabel.learning.quality.audit.curve import Curve
from nextlabel.learning.quality.audit.survey import CrossValidation, Design, Refit, Survey
from nextlabel.learning.quality.evaluation import Interval

T = TypeVar("T")

MIN_GAIN = 0.005
MIN_RECALL = 0.2


@dataclass(frozen=True)
class Project:
    """A project as of now. Whatever takes more fits is worked out only if it is asked for.

    Its figures are about the documents in `design.scope`. The model is the same for any scope.
    """

    model: Model
    refit: Refit
    design: Design
    times: Floats  # (labels,): when each was given, or leased. A batch shares one time
    class_names: list[str]
    open_rows: Mask  # (documents,): in the scope, selectable and unlabelled
    n_unbuilt: int  # such documents that the model has no rows for yet
    skipped_rows: Ints  # those of the open rows that someone has skipped
    propagate: bool = False
    min_recall: float = MIN_RECALL  # that `classify` asks of every class
    whole: "Project | None" = None  # if the scope is only part of the corpus
    _memory_of_part: ModelCache = field(default_factory=ModelCache)

    def part(self, design: Design, n_unbuilt: int) -> Self:
        """The same for the scope of another design."""
        return replace(
            self,
            design=design,
            open_rows=self.open_rows & design.scope,
            n_unbuilt=n_unbuilt,
            whole=self,
            _memory_of_part=ModelCache(),
        )

    @property
    def n_documents(self) -> int:
        return int(np.count_nonzero(self.design.scope))

    @property
    def is_own_label(self) -> Mask:
        """(labels,): which are of documents in the scope."""
        is_own: Mask = self.design.scope[self.model.labels.rows]
        return is_own

    @cached_property
    def unseen(self) -> Ints:
        """A sample of the rows that the model has not learnt from."""
        return evaluation.sample(self.model, np.flatnonzero(self.design.scope))

    @property
    def is_exhausted(self) -> bool:
        """Whether every document that can be offered has a label."""
        return bool(self.is_own_label.any()) and not (self.open_rows.any() or self.n_unbuilt)

    @cached_property
    def order(self) -> Ints:
        """The labels' positions, oldest first. Ties are shuffled: a file may be sorted by class."""
        return np.lexsort((self.model.index.digests[self.model.labels.rows], self.times))

    def cross_validate(self) -> CrossValidation:
        """The parts of a corpus share these fits."""
        given = self.model, self.refit, self.design
        cross = partial(CrossValidation.of, *given, propagate=self.propagate)
        return self.cached("cross_validation", CrossValidation, cross)

    @property
    def survey(self) -> Survey:
        crossed = (self.whole or self).cross_validate

        def take() -> Survey:
            return surveys.take(self.model, crossed, self.design, propagate=self.propagate)

        return self.cached("survey", Survey, take)

    @property
    def curve(self) -> list[curve.Point]:
        def make() -> Curve:
            given = self.model, self.refit, self.order, self.survey, self.unseen
            return curve.of(*given, propagate=self.propagate)

        return self.cached("curve", Curve, make).points

    @property
    def accuracy(self) -> Interval | None:
        """The model's accuracy on new texts."""
        if not self.model.has_opinion:
            return None
        return curve.accuracy_of(self.model, self.survey, self.survey.as_new, is_last=True)

    @property
    def baseline(self) -> Interval | None:
        """The accuracy of always giving the commonest label.

        Of classes that are about as common, one leads in a small audit by luck. So the model says
        which is commonest, unless a test set or a clear lead in the audit does.
        """
        survey = self.survey
        if not survey.is_enough:
            return None

        def accuracy_of(label: Mask) -> Interval:
            return evaluation.weighted_wilson((survey.truth == label).all(axis=1), survey.weights)

        by_labels = accuracy_of(evaluation.commonest(survey.truth, survey.weights))
        if survey.is_test.any() or not self.model.has_opinion:
            return by_labels
        predicted = self.model.decide(survey.pool)
        by_model = accuracy_of(evaluation.commonest(predicted, np.ones(len(predicted))))
        return by_labels if by_labels.low > by_model.high else by_model

    @cached_property
    def census(self) -> totals.Census:
        return totals.Census.of(self.model, self.design, self.survey, propagate=self.propagate)

    @property
    def shares(self) -> list[Interval]:
        """Of each class, in the corpus. Empty if the audit is too small."""

        def count() -> totals.Shares:
            return totals.Shares(totals.class_shares(self.model, self.census))

        return self.cached("shares", totals.Shares, count).of_classes

    def why_no_accuracy(self) -> str:
        if not self.model.has_opinion:
            return "Nothing is learnt yet: it takes labels of two classes."
        return self.design.why_too_small(takes_test_set=True)

    def cached(self, name: str, value_type: type[T], compute: Callable[[], T]) -> T:
        """Compute a value once for this model, with and without propagation apart."""
        key = f"propagated_{name}" if self.propagate else name
        # Callers can think up parts without end, so theirs last only as long as this object.
        memory = self._memory_of_part if self.whole else self.model.memory
        return memory.get_or_compute(key, value_type, compute)


@dataclass(frozen=True)
class Stopping:
    advice: Literal["too_early", "continue", "stop"]
    reason: str
    recent_labels: int | None = None
    changed: float | None = None
    gain: float | None = None


EXHAUSTED = Stopping("stop", "Every document that can be offered has a label.")


@dataclass(frozen=True)
class Assessment:
    stopping: Stopping
    figures: object = None  # a dataclass of the goal's own evidence


@dataclass(frozen=True)
class Goal(ABC):
    kind: ClassVar[str]
    has_target: ClassVar[bool] = False
    level_name: ClassVar[str | None] = None  # "precision", "recall" or "accuracy"
    usual_level: ClassVar[float | None] = None

    strategy: ClassVar[str] = "auto"  # the one that runs when a caller asks for `auto`
    audit_share: ClassVar[float] = 0.1  # the default of the setting `audit_share`
    favours_target: ClassVar[bool] = False  # whether `audit_rates` favours its class
    # Whether its figures are of the corpus's own documents, rather than of new texts. A test set
    # then cannot replace the audit, and the strategy must be free to take from the audit's pool.
    is_about_corpus: ClassVar[bool] = False
    # Whether labels are ordered by their leases. People may post one lease sorted by class.
    needs_lease_order: ClassVar[bool] = False

    target: int = 0  # the column of its class, if it has one
    level: float | None = None  # the wanted precision, recall or accuracy

    def audit_rates(self, model: Model, rows: Ints) -> Floats:
        """(rows,): in proportion to these, the audit draws from its pool."""
        return np.ones(len(rows))

    def cut(self, project: Project) -> Cut | None:
        """The rule for predictions, if it is not to give the likeliest label."""
        return None

    @abstractmethod
    def assess(self, project: Project, min_gain: float) -> Assessment:
        """The advice on stopping, and its evidence. The project's model already has the `cut`."""


def percent(level: float) -> str:
    """As a caller would write it, such as 95% or 99.5%."""
    return f"{100 * level:g}%"


def percent_rounded_down(bound: float) -> str:
    """To a tenth of a point, so that a lower bound never looks higher than it is."""
    return f"{math.floor(1000 * bound) / 10:g}%"
