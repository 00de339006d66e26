"""From examples to a classifier, under either preset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Sparse
from nextlabel.learning.index.features import Features
from nextlabel.learning.models.classifier import Classifier
from nextlabel.learning.models.default import ridge
from nextlabel.learning.models.paper import maxent
from nextlabel.learning.models.recipe import Recipe
from nextlabel.learning.task import Task


@dataclass(frozen=True)
class Examples:
    features: Features
    targets: Sparse  # as in `Labels`
    are_labels: bool = True  # or else hints, such as the descriptions of classes


def train(parts: Sequence[Examples], task: Task, recipe: Recipe) -> Classifier:
    features = Features.stack([part.features for part in parts]) if parts[1:] else parts[0].features
    chosen = np.vstack([task.meant(part.targets) for part in parts])
    columns = features.used_columns()
    fit = maxent.fit if recipe.is_paper else ridge.fit
    fitted = fit(features.keep_columns(columns), chosen.astype(np.float32), task, recipe.c)
    labelled = chosen[np.repeat([p.are_labels for p in parts], [len(p.features) for p in parts])]
    allows_none = not labelled.any(axis=1).all()
    return Classifier(columns, *fitted, labelled.sum(axis=0), len(labelled), allows_none)
