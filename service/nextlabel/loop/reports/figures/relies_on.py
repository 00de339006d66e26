"""How much the model relies on each view of a text, on the graph and on each teacher."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning import arrays
from nextlabel.learning.arrays import Floats
from nextlabel.learning.index.teachers import Teacher
from nextlabel.learning.models import reliance
from nextlabel.loop.models.snapshots import Snapshot

FEWEST_ANSWERS = 5  # the sum of a teacher's probabilities for a class, for its trust to be shown


@dataclass(frozen=True)
class ViewShare:
    view: str
    encoder: str | None
    share: float
    usual_share: float


@dataclass(frozen=True)
class TeacherShare:
    name: str
    share: float
    trust: dict[str, float]


@dataclass(frozen=True)
class Reliance:
    """What the labels have taught the model to trust."""

    views: list[ViewShare]
    propagation: float | None
    teachers: list[TeacherShare]


def report(snapshot: Snapshot, *, propagate: bool) -> Reliance:
    model = snapshot.model
    layout = model.index.layout
    # Without texts, the views of the text are the same for all documents, whatever their weight.
    is_only_vectors = layout.has_vectors and not snapshot.fit.corpus.characters
    is_shown = [span.source is not None or not is_only_vectors for span in layout.view_spans]
    shares = np.array([model.weighting.shares, layout.shares])[:, : len(is_shown)]
    learnt, usual = arrays.row_shares(shares * is_shown)
    views = [
        ViewShare(span.kind, span.source or None, float(learnt[at]), float(usual[at]))
        for at, span in enumerate(layout.view_spans)
        if is_shown[at]
    ]
    views.sort(key=lambda view: view.encoder or "")
    return Reliance(views, model.propagation().alpha if propagate else None, _teachers(snapshot))


def _teachers(snapshot: Snapshot) -> list[TeacherShare]:
    index, classifier = snapshot.model.index, snapshot.model.classifier
    names = list(snapshot.fit.corpus.classes.values())

    def figures(teacher: Teacher, share: float, trust: Floats) -> TeacherShare:
        # For a class that it hardly ever gives, the trust is only what the prior says.
        totals = teacher.answers_among(teacher.answered).probabilities.sum(axis=0)
        shown = np.flatnonzero(totals >= FEWEST_ANSWERS)
        return TeacherShare(teacher.name, share, {names[c]: float(trust[c]) for c in shown})

    shares, trusts = reliance.shares(index, classifier), reliance.trusts(index, classifier)
    return list(map(figures, index.teachers.each, shares.tolist(), trusts))
