"""What has been learnt from one set of labels. It never changes: new labels make a new model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.views.layout import Weighting
from nextlabel.learning.models import reliance
from nextlabel.learning.models.classifier import Classifier, TrainedClassifier
from nextlabel.learning.models.predictor import Cut, Predictor
from nextlabel.learning.models.propagation import Propagation
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.models.training import Examples, train
from nextlabel.learning.task import Labels, Task

T = TypeVar("T")

_THRESHOLD_SAMPLE = 2000
_CALIBRATION_SAMPLE = 200
_FEW_LABELS = 25  # with fewer, a teacher is believed that a document can have no class


class ModelCache:
    """Keeps costly values that many uses of a model never need, each under a name."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get_or_compute(self, name: str, value_type: type[T], compute: Callable[[], T]) -> T:
        """A cache that is shared between processes needs the `value_type` to decode a value."""
        if name not in self._values:
            self._values[name] = compute()
        value: T = self._values[name]
        return value


@dataclass(frozen=True)
class Model:
    index: Index
    recipe: Recipe
    labels: Labels
    classifier: TrainedClassifier
    word_priors: Callable[[], Floats | None]  # called only if propagation is needed
    memory: ModelCache = field(default_factory=ModelCache)
    cut: Cut | None = None  # which a goal may set

    @classmethod
    def fit(
        cls,
        index: Index,
        recipe: Recipe,
        labels: Labels,
        priors: Floats | None = None,
        extra: Sequence[Examples] = (),
    ) -> Self:
        """`priors` is (unigrams, classes). `extra` are examples that are not rows of the index."""
        labelled = Examples(index.features(labels.rows), labels.targets)
        pool = (
            index.features(_unlabelled_sample(index, labels))
            if recipe.method.is_calibrated
            else None
        )
        classifier = train([labelled, *extra], labels.task, recipe, index.layout, pool)

        if len(labels.rows) < _FEW_LABELS and any(t.gives_no_class for t in index.teachers.each):
            classifier = replace(classifier, allows_none=True)

        def sample_logits() -> Floats:
            sample = arrays.evenly_spaced(len(index), _THRESHOLD_SAMPLE)
            return classifier.logits(index.features(sample))

        if classifier.weights.any():
            threshold = labels.task.kind.fit_threshold(sample_logits)
            classifier = replace(classifier, threshold=threshold)
        return cls(index, recipe, labels, classifier, lambda: priors)

    @property
    def task(self) -> Task:
        return self.labels.task

    @property
    def weighting(self) -> Weighting:
        """How much the labels have shown each view to be worth."""
        return Weighting(self.index.layout, self.classifier.gaussian.view_factors)

    @property
    def weighted_index(self) -> Index:
        """The index whose `profiles` compare documents by the views that are worth most."""
        return replace(self.index, weighting=self.weighting)

    @property
    def labels_differ(self) -> bool:
        counts = self.classifier.counts
        return bool(((counts > 0) & (counts < self.classifier.n_labels)).any())

    @property
    def is_informed(self) -> bool:
        """Whether two labels differ, or a teacher has answered. Until then nothing is in doubt."""
        is_taught = any(len(teacher.answers) for teacher in self.index.teachers.each)
        return self.labels_differ or (is_taught and self.task.n_classes > 1)

    @property
    def has_opinion(self) -> bool:
        """Whether anything, if only a word or a description, lets it tell texts apart."""
        return self.is_informed or bool(self.classifier.weights.any())

    def propagation(self) -> Propagation:
        kind = self.recipe.method.propagation

        def refit(labels: Labels) -> Classifier:
            examples = Examples(self.index.features(labels.rows), labels.targets)
            return train([examples], self.task, self.recipe, self.index.layout)

        def fit() -> Propagation:
            priors = self.word_priors()
            alpha = self.recipe.alpha * reliance.room_for_graph(self.index, self.classifier)
            index = self.index.without_withheld()
            return kind.fit(index, self.classifier, self.labels, priors, alpha, refit)

        return self.memory.get_or_compute("propagation", kind, fit)

    def predictor(self, *, propagate: bool = False) -> Predictor:
        """With `propagate`, it can also give propagated probabilities."""
        if propagate:
            graph = self.index.graph
            return Predictor(self.task, self.classifier, graph, self.propagation(), self.cut)
        return Predictor(self.task, self.classifier, cut=self.cut)

    def logits(self, rows: Ints) -> Floats:
        """(rows, classes)."""
        return self.classifier.logits(self.index.features(rows))

    def predict(self, rows: Ints, *, propagate: bool = False) -> Floats:
        """(rows, classes): the classifier's probabilities, or the propagated ones."""
        reads_known = propagate and self.recipe.method.propagation.READS_KNOWN
        known = self._labels_among(rows) if reads_known else None
        predictor = self.predictor(propagate=propagate)
        return predictor.predict_new(self.index.features(rows), propagate=propagate, known=known)

    def predict_new(self, features: Features, *, propagate: bool = False) -> Floats:
        """(texts, classes): the same for any texts, from `Index.features_of`."""
        return self.predictor(propagate=propagate).predict_new(features, propagate=propagate)

    def choose(self, probabilities: Floats) -> Mask:
        """(rows, classes): the classes that these probabilities speak for, whatever the rules."""
        return self.predictor().choose(probabilities)

    def decide(self, probabilities: Floats) -> Mask:
        """(rows, classes): the same, obeying the rules."""
        return self.predictor().decide(probabilities)

    def confidence(self, probabilities: Floats, chosen: Mask) -> Floats:
        """(rows,): the probability that exactly the `chosen` classes are right."""
        return self.predictor().confidence(probabilities, chosen)

    def score(self, rows: Ints, measure: Callable[[Self, Features], Floats]) -> Floats:
        """(rows,): `measure` of any number of rows, a block at a time.

        This is for users' programs. A strategy's scorer takes a predictor in place of the whole
        model, since it may be sent to other machines.
        """
        return self.index.map_features(rows, partial(measure, self), width=self.task.n_classes)

    def _labels_among(self, rows: Ints) -> Labels:
        """The labels of those of `rows` that have one, each with its position in `rows`."""
        label_of_row = np.full(len(self.index), -1, np.int32)
        label_of_row[self.labels.rows] = np.arange(len(self.labels.rows))
        positions = np.flatnonzero(label_of_row[rows] >= 0)
        return Labels(self.task, positions, self.labels.targets[label_of_row[rows[positions]]])


def _unlabelled_sample(index: Index, labels: Labels) -> Ints:
    unlabelled = np.flatnonzero(~arrays.mask(labels.rows, len(index)))
    return unlabelled[arrays.evenly_spaced(len(unlabelled), _CALIBRATION_SAMPLE)]
