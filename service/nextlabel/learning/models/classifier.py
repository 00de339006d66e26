"""A linear classifier, which is what every preset's trainer gives."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, blocks
from nextlabel.learning.index.features import Features
from nextlabel.learning.link import Link

# For each teacher, by the first of its dense columns: the weight of each of its columns in the
# logit of that column's own class.
Slopes = dict[int, float]


@dataclass(frozen=True)
class Classifier:
    # A term that is in no labelled text has weight zero and is left out, so the cost of a fit
    # follows the labels, not the corpus.
    columns: Ints  # the sparse columns that have weights, ascending
    weights: Floats  # (those columns and then the dense ones, classes)
    intercepts: Floats  # (classes,)
    allows_none: bool  # whether a label has shown that a document can have no class
    threshold: float  # in a multi-label task, a class is predicted above this probability
    link: Link

    def logits(self, features: Features) -> Floats:
        """(texts, classes), stored class by class, which makes sums over classes much quicker."""
        logits = np.asfortranarray(features.dot_at(self.columns, self.weights))
        logits += self.intercepts
        return logits


@dataclass(frozen=True)
class Gaussian:
    """A fit, read as a Gaussian process. A weight's prior variance is its view's factor."""

    intercept: float  # its prior variance
    noise: float  # the variance of a label
    amplitude: float  # logits for a standard deviation of 1
    step: float  # logits for a residual of 1
    view_factors: Floats  # (views,): on each view's part in the kernel
    origin: float = 0  # the logit of a regression's score of 0


@dataclass(frozen=True)
class TrainedClassifier(Classifier):
    """With what strategies need to know of its training, which a model file leaves out.

    With thousands of classes, columns × classes can take gigabytes. The classifier then keeps its
    training `examples`, and `weights` holds dual weights, (examples, classes). The weights of the
    columns are examplesᵀ · those, plus the teachers' `slopes`.
    """

    gaussian: Gaussian
    counts: Ints  # (classes,): how many labels of each it learnt from
    n_labels: int
    examples: Features | None = None  # with only the classifier's columns
    slopes: Slopes = field(default_factory=dict)

    def logits(self, features: Features) -> Floats:
        if self.examples is None:
            return super().logits(features)
        features = features.keep_columns(self.columns)
        logits = np.empty((len(features), len(self.intercepts)), np.float32, "F")
        for part in blocks(len(features), len(self.examples)):
            products = features[part].dot_products(self.examples)
            logits[part] = products @ self.weights + self.intercepts
        for start, slope in self.slopes.items():
            logits += slope * features.dense[:, start : start + len(self.intercepts)]
        return logits

    def teacher_weights(self, columns: slice) -> Floats:
        """(classes, classes): for one teacher's `columns`, among the dense ones."""
        if self.examples is None:
            return self.weights[len(self.columns) :][columns]
        weights: Floats = self.examples.dense[:, columns].T @ self.weights
        weights[np.diag_indices_from(weights)] += self.slopes[columns.start]
        return weights

    def multiplied_out(self) -> Self:
        """With weights for its columns, as a model file has them, and never dual ones."""
        if self.examples is None:
            return self
        n_columns = len(self.columns) + self.examples.dense.shape[1]
        weights = np.empty((n_columns, len(self.intercepts)), np.float32)
        for classes in blocks(len(self.intercepts), n_columns):
            weights[:, classes] = self.examples.transpose_dot(self.weights[:, classes])
        add_slopes(weights, self.examples, self.slopes)
        return replace(self, weights=weights, examples=None, slopes={})


def add_slopes(weights: Floats, examples: Features, slopes: Slopes) -> None:
    """In place. `weights` is (columns, classes), for the columns of the `examples`."""
    first_dense = len(weights) - examples.dense.shape[1]
    classes = np.arange(weights.shape[1])
    for start, slope in slopes.items():
        weights[first_dense + start + classes, classes] += slope
