"""What has been learnt from one set of labels. It never changes: new labels make a new model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.learning.models.propagation import Propagation
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.models.training import Examples, train
from nextlabel.learning.task import Labels, Task

T = TypeVar("T")

_SAMPLE = 2000


class ModelCache:
    """Keeps costly values that many uses of a model never need, each under a name."""

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self.values = dict(values or {})

    def get_or_compute(self, name: str, value_type: type[T], compute: Callable[[], T]) -> T:
        if name not in self.values:
            self.values[name] = compute()
        value: T = self.values[name]
        return value


@dataclass(frozen=True)
class Model:
    index: Index
    recipe: Recipe
    labels: Labels
    classifier: TrainedClassifier
    word_priors: Callable[[], Floats | None]  # from `lexicon.word_priors`, if a word has any
    memory: ModelCache = field(default_factory=ModelCache)

    @classmethod
    def fit(
        cls,
        index: Index,
        recipe: Recipe,
        labels: Labels,
        priors: Floats | None = None,
        extra: Sequence[Examples] = (),
    ) -> Self:
        """`extra` are texts to learn from that are not rows of the index."""
        own = Examples(index.features(labels.rows), labels.targets)
        classifier = train([own, *extra], labels.task, recipe)
        if classifier.weights.any():
            sample = arrays.evenly_spaced(len(index), _SAMPLE)
            threshold = labels.task.kind.fit_threshold(
                lambda: classifier.logits(index.features(sample))
            )
            classifier = replace(classifier, threshold=threshold)
        return cls(index, recipe, labels, classifier, lambda: priors)

    @property
    def task(self) -> Task:
        return self.labels.task

    @property
    def is_informed(self) -> bool:
        """Whether two labels have differed. Until then there is nothing to doubt."""
        counts = self.classifier.counts
        return bool(((counts > 0) & (counts < self.classifier.n_labels)).any())

    @property
    def has_opinion(self) -> bool:
        """Whether anything, if only a word or a description, lets it tell texts apart."""
        return self.is_informed or bool(self.classifier.weights.any())

    def logits(self, rows: Ints) -> Floats:
        return self.classifier.logits(self.index.features(rows))

    def predict(self, rows: Ints, *, propagate: bool = False) -> Floats:
        """Rows × classes: the classifier's probabilities, or the propagated ones."""
        features = self.index.features(rows)
        if not propagate:
            return self.predict_new(features)
        positions = np.full(len(self.index), -1, np.int32)
        positions[self.labels.rows] = np.arange(len(self.labels.rows))
        labelled = np.flatnonzero(positions[rows] >= 0)
        known = Labels(self.task, labelled, self.labels.targets[positions[rows[labelled]]])
        return self.propagation().probabilities(
            self.task, self.index.graph, features, self.classifier.logits(features), known
        )

    def predict_new(self, features: Features, *, propagate: bool = False) -> Floats:
        """The same for any texts, from `Index.features_of`."""
        logits = self.classifier.logits(features)
        if not propagate:
            return self.task.probabilities(logits)
        return self.propagation().probabilities(self.task, self.index.graph, features, logits, None)

    def choose(self, probabilities: Floats) -> Mask:
        """Rows × classes: what these probabilities speak for, whatever the rules say."""
        return self.task.kind.choose(
            probabilities, self.classifier.threshold, allows_none=self.classifier.allows_none
        )

    def decide(self, probabilities: Floats) -> Mask:
        return self.task.mended(self.choose(probabilities), probabilities)

    def confidence(self, probabilities: Floats, chosen: Mask) -> Floats:
        """The probability that just these are each row's classes."""
        return self.task.kind.confidence(probabilities, chosen)

    def score(self, rows: Ints, measure: Callable[[Self, Features], Floats]) -> Floats:
        """Measure any number of rows, where they are and in bounded memory.

        `measure` is given a model that knows no documents and no labels. So it is first tried here
        on one row, and whatever it needs of those is then in the model's memory.
        """
        measure(self, self.index.features(rows[:1]))
        labels, memory = self.labels[rows[:0]], ModelCache(self.memory.values)
        light = type(self)(
            self.index.outline(), self.recipe, labels, self.classifier, _none, memory
        )

        def measured(shard: Shard, own: Ints | None) -> Floats:
            parts = arrays.blocks(len(shard if own is None else own), labels.task.n_classes)
            each = (shard.features[part if own is None else own[part]] for part in parts)
            return np.concatenate([measure(light, features) for features in each])

        return self.index.matrix.map_rows(rows, measured)

    def propagation(self) -> Propagation:
        kind = self.recipe.method.propagation
        return self.memory.get_or_compute(
            "propagation",
            kind,
            lambda: kind.fit(
                self.index, self.classifier, self.labels, self.word_priors(), self.recipe.alpha
            ),
        )


def _none() -> None:
    return None
