"""What a goal assesses: a model, its labels and its audit, and the figures that follow."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.models.model import Model, ModelCache
from nextlabel.learning.quality import evaluation
from nextlabel.learning.quality.audit import curve, totals
from nextlabel.learning.quality.audit.cross_validation import CrossValidation, Refit
from nextlabel.learning.quality.audit.curve import Curve
from nextlabel.learning.quality.audit.survey import Design, Survey
from nextlabel.learning.quality.evaluation import Interval

T = TypeVar("T")


@dataclass(frozen=True)
class Project:
    """Whatever takes more fits is worked out only if it is asked for.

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

        def validate() -> CrossValidation:
            is_wanted = np.isin(self.model.labels.rows, self.design.rows_to_validate())
            positions = np.flatnonzero(is_wanted)
            return CrossValidation.of(self.model, self.refit, positions, propagate=self.propagate)

        return self.cached("cross_validation", CrossValidation, validate)

    @property
    def survey(self) -> Survey:
        def make() -> Survey:
            cross_validate = (self.whole or self).cross_validate
            return Survey.of(self.model, self.design, cross_validate, propagate=self.propagate)

        return self.cached("survey", Survey, make)

    @property
    def curve(self) -> list[curve.Point]:
        def make() -> Curve:
            return curve.of(
                self.model,
                self.refit,
                self.order,
                self.survey,
                self.unseen,
                propagate=self.propagate,
            )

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
