"""How sure the classifier is of its own logits, when it is read as a Gaussian process.

For ridge regression this reading is exact. For the paper's classifier it is Laplace's
approximation, with one curvature for all labels and classes.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.model import Model

MOST_LABELS = 1000  # that it is conditioned on


@dataclass(frozen=True)
class Posterior:
    known: Features
    intercept: float
    root: Floats  # the Cholesky factor of the labels' covariance

    @classmethod
    def of(cls, model: Model) -> Self:
        def make() -> Any:
            known, gaussian = conditions(model), model.classifier.gaussian
            kernel = (
                known.dot_products(known) + gaussian.intercept + gaussian.noise * np.eye(len(known))
            )
            root = linalg.cholesky(kernel, lower=True).astype(np.float32)
            return cls(known, gaussian.intercept, root)

        return model.memory.get_or_compute("posterior", cls, make)

    def variances(self, features: Features) -> Floats:
        explained = (self._explained(features) ** 2).sum(axis=0)
        variances: Floats = (features.squared_norms() + self.intercept - explained).clip(min=0)
        return variances

    def covariances(self, some: Features, others: Features) -> Floats:
        explained = self._explained(some).T @ self._explained(others)
        covariances: Floats = some.dot_products(others) + self.intercept - explained
        return covariances

    def _explained(self, features: Features) -> Floats:
        prior = self.known.dot_products(features) + self.intercept
        explained: Floats = linalg.solve_triangular(self.root, prior, lower=True)
        return explained


def conditions(model: Model) -> Features:
    rows = model.labels.rows
    return model.index.features(rows[arrays.evenly_spaced(len(rows), MOST_LABELS)])
