"""How sure the classifier is of its own logits, when it is read as a Gaussian process.

For ridge regression this reading is exact. For the paper's classifier it is Laplace's
approximation, with one curvature for all labels and classes.
"""

from dataclasses import dataclass

from scipy import linalg

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.views.layout import Weighting
from nextlabel.learning.models import kernel
from nextlabel.learning.models.model import Model

MOST_LABELS = 1000  # that it is conditioned on


@dataclass(frozen=True)
class Posterior:
    weighting: Weighting
    labelled: Features  # weighted
    intercept: float  # its prior variance
    cholesky: Floats  # (labelled, labelled): the lower factor of the labels' covariance

    @staticmethod
    def of(model: Model) -> "Posterior":
        return model.memory.get_or_compute("posterior", Posterior, lambda: _condition(model))

    def variances(self, features: Features) -> Floats:
        """(texts,)."""
        prior = self.weighting(features).squared_norms() + self.intercept
        variances: Floats = (prior - (self.explained(features) ** 2).sum(axis=0)).clip(min=0)
        return variances

    def covariances(self, some: Features, others: Features) -> Floats:
        """(some, others)."""
        explained = self.explained(some).T @ self.explained(others)
        covariances: Floats = self.prior(some, others) - explained
        return covariances

    def prior(self, some: Features, others: Features) -> Floats:
        """(some, others): their covariances before any label."""
        weighted = self.weighting(some)
        products = weighted.dot_products(weighted if others is some else self.weighting(others))
        return products + self.intercept

    def explained(self, features: Features) -> Floats:
        """(labelled, texts): E, such that the labels take Eᵀ·E from the prior covariances."""
        prior = self.labelled.dot_products(self.weighting(features)) + self.intercept
        explained: Floats = linalg.solve_triangular(
            self.cholesky, prior, lower=True, check_finite=False
        )
        return explained


def labelled_sample(model: Model) -> Features:
    rows = model.labels.rows
    return model.index.features(rows[arrays.evenly_spaced(len(rows), MOST_LABELS)])


def _condition(model: Model) -> Posterior:
    labelled = model.weighting(labelled_sample(model))
    gaussian = model.classifier.gaussian
    factor = kernel.cholesky(labelled.dot_products(labelled), gaussian.intercept, gaussian.noise)
    return Posterior(model.weighting, labelled, gaussian.intercept, factor)
