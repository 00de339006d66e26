"""What learning leaves behind, under either preset: a linear classifier and its propagation."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats, Ints, Sparse
from nextlabel.learning.index.features import Features


@dataclass(frozen=True)
class Gaussian:
    """A fit, read as a Gaussian process whose weights have the prior variance 1."""

    intercept: float  # its prior variance
    noise: float  # the variance of a label
    amplitude: float  # logits for a standard deviation of 1
    step: float  # logits for a residual of 1


@dataclass(frozen=True)
class Classifier:
    # A term that is in no labelled text has weight zero and is left out, so the cost of a fit
    # follows the labels, not the corpus.
    columns: Ints
    weights: Floats  # (columns, then dense dimensions) × classes
    intercepts: Floats
    gaussian: Gaussian
    counts: Ints  # of the labels of each class that it learnt from
    n_labels: int
    allows_none: bool  # whether a label has shown that a document can have no class
    threshold: float = 0.5  # in a multi-label task, a class is predicted above this probability

    def logits(self, features: Features) -> Floats:
        """Laid out class by class, in which order NumPy is several times as quick across them."""
        return np.asfortranarray(features.dot_at(self.columns, self.weights)) + self.intercepts


@dataclass(frozen=True)
class Propagation:
    """A text scores `weight` · its terms · `scores` + `kept` · its own scores + `offsets`."""

    scores: Floats
    weight: float
    kept: float
    offsets: Floats

    def apply(self, terms: Sparse, own: Floats) -> Floats:
        combined: Floats = self.weight * (terms @ self.scores) + self.kept * own + self.offsets
        return combined
