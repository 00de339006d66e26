"""How much each teacher has answered, and how well, by people's held-out labels.

Other labels would not do: a strategy chooses the documents on which a teacher is likely wrong.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextlabel.errors import Conflict, Unavailable
from nextlabel.learning.quality.audit import confusion
from nextlabel.learning.quality.audit.confusion import Check, Confusion
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT, too_few
from nextlabel.learning.quality.evaluation import Interval, weighted_wilson
from nextlabel.loop.classes import goal
from nextlabel.loop.corpus import consensus
from nextlabel.loop.models import fits, projects
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import answers
from nextlabel.store.records import Corpus, State

_MOST_CONFUSIONS = 5


@dataclass(frozen=True)
class TeacherFigures:
    name: str
    answers: int
    held_out: int
    accuracy: Interval | None
    reason: str | None
    confusions: list[Confusion]


@dataclass(frozen=True)
class Teachers:
    items: list[TeacherFigures]
    version: int


def report(service: Service, corpus: Corpus) -> Teachers:
    if not corpus.teachers:
        return Teachers([], corpus.version)
    counts = service.truth.count_answers(corpus)
    try:
        weights = _weights(service, corpus)
    except (Conflict, Unavailable) as problem:
        items = [TeacherFigures(n, counts[n], 0, None, str(problem), []) for n in sorted(counts)]
        return Teachers(items, corpus.version)
    votes, teaching = service.truth.said_of(corpus, list(weights))
    corpus = teaching.corpus
    labels = consensus.labels(service, corpus, votes)

    def meaning(classes: Sequence[int] | None) -> frozenset[str]:
        return frozenset(corpus.classes[n] for n in consensus.meaning(corpus, classes))

    checks: dict[str, list[Check]] = {name: [] for name in sorted(corpus.teachers)}
    for serial, label in labels.items():
        if label is not None:
            meant = meaning(label)
            for name, answer in teaching.of_document(serial).items():
                answered = meaning(answers.decide(corpus, answer))
                checks[name].append(Check(meant, answered, weights[serial]))

    items = [_figures(corpus, n, counts.get(n, 0), checks[n], len(labels)) for n in checks]
    return Teachers(items, corpus.version)


def _weights(service: Service, corpus: Corpus) -> dict[int, float]:
    """Of the labels to measure by, by serial number. Only an uneven audit needs a model."""
    states = service.truth.states(corpus)
    is_filtered = states.count(State.FILTERED_AUDIT)
    is_uneven = corpus.favoured or goal.of(corpus).is_about_corpus or is_filtered
    if is_uneven and corpus.teamwork.audit_share:
        snapshot, project = projects.current(service, corpus, propagate=False)
        if project.survey.is_enough:
            serials = snapshot.build.serials[project.survey.rows]
            return dict(zip(serials.tolist(), project.survey.weights.tolist(), strict=True))
    # What was drawn under a filter could all be of a part on which the teacher does well.
    is_fair = ~states.mask(State.FILTERED_AUDIT | State.SELECTABLE, lacking=State.AUDIT)
    is_held_out = fits.held_out(corpus, states) & is_fair
    serials = np.flatnonzero(is_held_out & states.mask(State.LABELLED))
    return dict.fromkeys(serials.tolist(), 1.0)


def _figures(
    corpus: Corpus, name: str, n_answers: int, checks: list[Check], n_held_out: int
) -> TeacherFigures:
    if len(checks) < FEWEST_HELD_OUT:
        reason = _why_not(corpus, len(checks), n_held_out)
        return TeacherFigures(name, n_answers, len(checks), None, reason, [])
    is_right = np.array([check.label == check.answer for check in checks])
    accuracy = weighted_wilson(is_right, np.array([check.weight for check in checks]))
    confusions = confusion.commonest(checks, _MOST_CONFUSIONS, multi_label=corpus.multi_label)
    return TeacherFigures(name, n_answers, len(checks), accuracy, None, confusions)


def _why_not(corpus: Corpus, n_answered: int, n_held_out: int) -> str:
    if n_held_out >= FEWEST_HELD_OUT:
        way = "Have it answer more documents."
    elif corpus.teamwork.audit_share:
        way = "Batches from POST /select bring them, if filters leave out no part of the corpus."
    else:
        way = "Raise `audit_share` so that leased batches bring them."
    others = (
        f" Other documents have {n_held_out - n_answered:,}." if n_held_out > n_answered else ""
    )
    lack = too_few("held-out labels of documents that it has answered", n_answered)
    return f"{lack}{others} {way}"
