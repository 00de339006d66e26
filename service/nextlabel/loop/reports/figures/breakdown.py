"""The model's accuracy for each value of a field, to show where it is weak."""

from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import mask
from nextlabel.learning.goals import Project
from nextlabel.learning.quality.evaluation import Interval
from nextlabel.loop.finding import groups
from nextlabel.loop.finding.query import Condition
from nextlabel.loop.models import projects
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.service import Service

MOST_GROUPS = 50


@dataclass(frozen=True)
class Group:
    value: str | None
    where: str
    documents: int
    labelled: int
    held_out: int
    accuracy: Interval | None
    reason: str | None


@dataclass(frozen=True)
class Breakdown:
    field: str
    items: list[Group]
    left_out: int


def report(service: Service, snapshot: Snapshot, project: Project, field: str) -> Breakdown:
    corpus, serials, scope = snapshot.fit.corpus, snapshot.build.serials, project.design.scope

    def figures(condition: Condition) -> Group:
        is_member = scope & groups.members(service, corpus, condition)[serials]
        part = projects.part(service, snapshot, project.whole or project, is_member)
        accuracy = part.accuracy
        return Group(
            value=condition.value or None,
            where=str(condition),
            documents=part.n_documents,
            labelled=int(np.count_nonzero(part.is_own_label)) + len(part.design.test.rows),
            held_out=int(np.count_nonzero(part.survey.is_held_out)),
            accuracy=accuracy,
            reason=None if accuracy else part.why_no_accuracy(),
        )

    found = groups.of(service, corpus, field, mask(serials[scope], corpus.next_serial), MOST_GROUPS)
    return Breakdown(field, list(map(figures, found.conditions)), found.n_left_out)
