"""The part of a model that predicts. It holds no documents and no labels.

So it can be saved in a file, or sent to wherever the features are.
"""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.graph import Graph
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.models.propagation import Propagation
from nextlabel.learning.task import Labels, Task


@dataclass(frozen=True)
class Cut:
    """One class is predicted exactly where its probability reaches a threshold."""

    column: int
    threshold: float

    def apply(self, probabilities: Floats) -> Floats:
        """(texts, classes): scores in which that class comes first or last."""
        scores = probabilities.astype(float)
        scores[:, self.column] = np.where(scores[:, self.column] >= self.threshold, np.inf, -np.inf)
        return scores


@dataclass(frozen=True)
class Predictor:
    task: Task
    classifier: Classifier
    graph: Graph | None = None  # only propagation needs it
    propagation: Propagation | None = None
    cut: Cut | None = None

    def predict_new(
        self, features: Features, *, propagate: bool = False, known: Labels | None = None
    ) -> Floats:
        """(texts, classes): probabilities. `known` is as in `Propagation.probabilities`."""
        if not propagate:
            return self.task.probabilities(self.classifier.link(self.classifier.logits(features)))
        if self.graph is None or self.propagation is None:
            raise ValueError("This predictor was made without propagation.")
        return self.propagation.probabilities(
            self.task, self.graph, features, self.classifier, known
        )

    def choose(self, probabilities: Floats) -> Mask:
        """(texts, classes): the classes that these probabilities speak for, whatever the rules."""
        threshold, allows_none = self.classifier.threshold, self.classifier.allows_none
        scores = self.cut.apply(probabilities) if self.cut else probabilities
        return self.task.kind.choose(scores, threshold, allows_none=allows_none)

    def decide(self, probabilities: Floats) -> Mask:
        """(texts, classes): the same, obeying the rules."""
        return self.task.mended(self.choose(probabilities), probabilities)

    def confidence(self, probabilities: Floats, chosen: Mask) -> Floats:
        """(texts,): the probability that exactly the `chosen` classes are right."""
        return self.task.kind.confidence(probabilities, chosen)
