"""Searching the version space: ask where classifiers that all fit the labels disagree."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, special

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats, Ints
from nextlabel.learning.index.features import Features
from nextlabel.learning.models import posterior
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.posterior import Posterior
from nextlabel.learning.models.training import Examples, train
from nextlabel.learning.selection.strategies.base import Options
from nextlabel.learning.selection.strategies.uncertainty import gaps

SAMPLE = 20_000  # of the candidates
BAGS, DRAWS = 8, 32
_MOST_WEIGHTS = 50_000_000  # in all the bags: with hundreds of classes there are fewer bags
BACKGROUND, BACKGROUND_WEIGHT = 500, 0.1  # documents, and the share of a label that each counts for


@dataclass(frozen=True)
class Bags:
    """Classifiers, each trained on as many labels as there are, drawn with replacement."""

    members: list[Classifier]

    @classmethod
    def of(cls, model: Model) -> Self:
        def member(seed: int) -> Classifier:
            bag = model.labels[resample(len(model.labels.rows), seed)]
            examples = Examples(model.index.features(bag.rows), bag.targets)
            return train([examples], model.task, model.recipe)

        size = min(BAGS, max(2, _MOST_WEIGHTS // (1 + model.classifier.weights.size)))
        return model.memory.get_or_compute(
            "bags", cls, lambda: cls([member(seed) for seed in range(size)])
        )


def resample(n: int, seed: int) -> Ints:
    return np.random.default_rng(seed).integers(max(1, n), size=n)


def opinions(model: Model, features: Features, options: Options) -> Floats:
    """Members × rows × classes: each member's probabilities."""
    if options.committee == "bagging":
        logits = [member.logits(features) for member in Bags.of(model).members]
    else:
        # Disagreement is measured a document at a time, so a member need not be drawn whole:
        # its logits for one document are Gaussian around the classifier's.
        deviations = np.sqrt(Posterior.of(model).variances(features))[:, None]
        deviations *= model.classifier.gaussian.amplitude
        half = np.random.default_rng(0).standard_normal((DRAWS // 2, model.task.n_classes), "f")
        own = model.classifier.logits(features)
        logits = [own + deviations * draw for draw in (*half, *-half)]
    return np.array([model.task.probabilities(each) for each in logits])


def disagreement(model: Model, probabilities: Floats, measure: str) -> Floats:
    """Among members × rows × classes, in nats."""
    if measure == "vote_entropy":
        probabilities = np.array([model.choose(each) for each in probabilities], np.float32)
    members = model.task.questions(probabilities)
    entropy: Floats = special.entr(members.mean(axis=0)).sum(axis=(1, 2))
    if measure == "kl":  # the mean divergence from the consensus is this difference
        entropy -= special.entr(members).sum(axis=(2, 3)).mean(axis=0)
    return entropy.clip(min=0)


def qbc(model: Model, features: Features, options: Options) -> Floats:
    parts = arrays.blocks(len(features), max(posterior.MOST_LABELS, DRAWS * model.task.n_classes))
    each = (opinions(model, features[part], options) for part in parts)
    return np.concatenate([disagreement(model, some, options.disagreement) for some in each])


@dataclass(frozen=True)
class Reach:
    """How far a class's logit can move while the labels still hold it.

    As in Cohn, Atlas and Ladner's SG-network, the most general hypothesis for a class is trained
    with a background of documents that are weakly taken to have it, and the most specific with
    the same taken to lack it. The fit is linear in its targets, so the two lie either side of the
    classifier by one regression, the same for every class: 1 on the background, 0 on the labels.
    """

    columns: Ints
    weights: Floats
    intercept: float

    @classmethod
    def of(cls, model: Model) -> Self:
        def make() -> Any:
            known, gaussian = posterior.conditions(model), model.classifier.gaussian
            background = model.index.features(arrays.evenly_spaced(len(model.index), BACKGROUND))
            both = Features.stack([known, background])
            both = both.keep_columns(columns := both.used_columns())
            is_background = np.arange(len(both)) >= len(known)
            noise = gaussian.noise / np.where(is_background, BACKGROUND_WEIGHT, 1)
            kernel = both.dot_products(both) + gaussian.intercept + np.diag(noise)
            duals = linalg.solve(kernel, gaussian.amplitude * is_background, assume_a="pos")
            weights = both.transpose_dot(duals[:, None].astype(np.float32))
            return cls(columns, weights, gaussian.intercept * float(duals.sum()))

        return model.memory.get_or_compute("reach", cls, make)


def qbd(model: Model, features: Features, options: Options) -> Floats:
    """Above ½ where the general hypothesis for one class outbids the specific one for the best."""
    reach = Reach.of(model)
    moves = features.dot_at(reach.columns, reach.weights)[:, 0] + reach.intercept
    scores: Floats = special.expit(2 * abs(moves) - gaps(model, features, options))
    return scores
