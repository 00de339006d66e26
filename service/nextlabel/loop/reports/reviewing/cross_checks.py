"""Which of the current labels a model that has not seen them would not give.

The last checkpoint's labels are cross-validated once. Each newer label is checked as soon as it is
stored, by a model of the checkpoint's labels.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from nextlabel.learning import Labels, Model
from nextlabel.learning.arrays import Ints, Mask, Sparse, indicators
from nextlabel.learning.models.classifier import TrainedClassifier
from nextlabel.learning.quality.labels import label_errors
from nextlabel.learning.quality.labels.label_errors import Checks, Doubts, Origins
from nextlabel.loop.classes.names import class_columns
from nextlabel.loop.models import snapshots
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.reports.checkpoints import Checkpoint
from nextlabel.store.readings import Labelling


def of(checkpoint: Checkpoint, labelling: Labelling) -> Doubts:
    model = checkpoint.snapshot.model

    def find() -> Doubts:
        origins = _origins(checkpoint.snapshot, labelling)
        checks = _checks(checkpoint, origins.tested(model.labels))
        return label_errors.doubts(model.labels, checks, origins, model.recipe)

    return model.memory.get_or_compute("doubts", Doubts, find)


def _checks(checkpoint: Checkpoint, tested: Mask) -> Checks:
    model, older, newer = checkpoint.snapshot.model, checkpoint.positions, checkpoint.newer
    refit = snapshots.refitter(checkpoint.service, checkpoint.snapshot)
    recipe = label_errors.cautious(model.recipe)
    memory = checkpoint.cache(Sparse(tested[older]))  # a sparse mask is quicker to hash

    def fit(positions: Ints) -> Model:
        return refit(older[positions], recipe)

    cross_check = partial(label_errors.cross_check, checkpoint.labels, tested[older], fit)
    of_older = memory.get_or_compute("checks", Checks, cross_check)
    if not len(newer):
        return of_older
    classifier = memory.get_or_compute(
        "checker", TrainedClassifier, lambda: refit(older, recipe).classifier
    )
    checker = replace(model, recipe=recipe, labels=checkpoint.labels, classifier=classifier)
    of_newer = Checks.of(checker, model.labels[newer], tested[newer])
    return Checks.joined([of_older, of_newer], [older, newer])


def _origins(snapshot: Snapshot, labelling: Labelling) -> Origins:
    """The votes may be newer than the model. Where they no longer fit it, its own label stands."""
    labels = snapshot.model.labels
    columns = class_columns(snapshot.fit.corpus)
    numbers: dict[str | None, int] = {None: 0}  # None has the labels that only a lead has given
    first, voters, is_decided = [], [], []
    for position, serial in enumerate(snapshot.build.serials[labels.rows].tolist()):
        cast = [vote for vote in labelling.votes.get(serial, ()) if vote.classes is not None]
        ordinary = [vote for vote in cast if not vote.final]
        if ordinary and all(number in columns for number in ordinary[0].classes or ()):
            first.append([columns[number] for number in ordinary[0].classes or ()])
        else:
            start, end = labels.targets.indptr[position : position + 2]
            first.append(labels.targets.indices[start:end].tolist())
        voters.append([numbers.setdefault(v.annotator, len(numbers)) for v in ordinary] or [0])
        is_decided.append(len(ordinary) < len(cast))
    return Origins(
        first=Labels(labels.task, labels.rows, indicators(first, len(columns))),
        annotators=np.array([each[0] for each in voters], int),
        seconders=indicators([each[1:] for each in voters], len(numbers)),
        is_decided=np.array(is_decided, bool),
    )
