"""A linear classifier, which is what every preset's trainer gives."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.features import Features


@dataclass(frozen=True)
class Classifier:
    # A term that is in no labelled text has weight zero and is left out, so the cost of a fit
    # follows the labels, not the corpus.
    columns: Ints  # the sparse columns that have weights, ascending
    weights: Floats  # (those columns and then the dense ones, classes)
    intercepts: Floats  # (classes,)
    allows_none: bool  # whether a label has shown that a document can have no class
    threshold: float  # in a multi-label task, a class is predicted above this probability

    def logits(self, features: Features) -> Floats:
        """(texts, classes), stored class by class, which makes sums over classes much quicker."""
        return np.asfortranarray(features.dot_at(self.columns, self.weights)) + self.intercepts


@dataclass(frozen=True)
class Gaussian:
    """A fit, read as a Gaussian process whose weights have the prior variance 1."""

    intercept: float  # its prior variance
    noise: float  # the variance of a label
    amplitude: float  # logits for a standard deviation of 1
    step: float  # logits for a residual of 1


@dataclass(frozen=True)
class TrainedClassifier(Classifier):
    """With what strategies need to know of its training, which a model file leaves out."""

    gaussian: Gaussian
    counts: Ints  # (classes,): how many labels of each it learnt from
    n_labels: int
