"""As in NELL: ask where the views of a text disagree, or where a prediction breaks a rule."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.models.model import Model
from nextlabel.learning.models.training import Examples, train
from nextlabel.learning.selection.strategies.base import Options
from nextlabel.learning.selection.strategies.committee import disagreement


@dataclass(frozen=True)
class Specialists:
    """For each view, a classifier that sees no other."""

    by_view: dict[str, Classifier]

    @classmethod
    def of(cls, model: Model) -> Self:
        def specialist(seen: Features) -> Classifier:
            return train([Examples(seen, model.labels.targets)], model.task, model.recipe)

        def make() -> Any:
            views = model.index.apart(model.index.features(model.labels.rows))
            return cls({view: specialist(seen) for view, seen in views.items()})

        return model.memory.get_or_compute("specialists", cls, make)


def opinions(model: Model, features: Features) -> dict[str, Floats]:
    """Each view's probabilities."""
    specialists, views = Specialists.of(model).by_view, model.index.apart(features)
    found = {v: model.task.probabilities(specialists[v].logits(seen)) for v, seen in views.items()}
    return found | {"graph": model.predict_new(features, propagate=True)}


def broken_rules(model: Model, features: Features) -> Mask:
    """Rows × rules: by the classifier, before its decisions are made to obey them."""
    return model.task.broken(model.choose(model.predict_new(features)))


def conflict(model: Model, features: Features, options: Options) -> Floats:
    """2 for a broken rule, 1 if the views decide differently, and up to 1 for their divergence."""
    views = np.array(list(opinions(model, features).values()))
    is_split = disagreement(model, views, "vote_entropy") > 0
    is_broken = broken_rules(model, features).any(axis=1)
    scores: Floats = np.tanh(disagreement(model, views, "kl")) + is_split + 2.0 * is_broken
    return scores
