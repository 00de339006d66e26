"""How much each teacher has answered, and how well, by people's held-out labels.

Other labels would not do: a strategy chooses the documents on which a teacher is likely wrong.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nextlabel.errors import Conflict, Unavailable
from nextlabel.learning.arrays import Floats, Mask
from nextlabel.learning.quality.audit.survey import FEWEST_HELD_OUT
from nextlabel.learning.quality.evaluation import Interval, weighted_wilson
from nextlabel.loop.classes import goal
from nextlabel.loop.corpus import consensus
from nextlabel.loop.models import projects, snapshots
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import answers
from nextlabel.store.records import Corpus, State

_MOST_CONFUSIONS = 5

Mistake = tuple[int | None, int | None]  # one class or none: by people, and by the teacher


class Check(NamedTuple):
    """One document's classes."""

    label: frozenset[int]
    answer: frozenset[int]
    weight: float


@dataclass(frozen=True)
class Confusion:
    """Of the `out_of` documents to which people gave `label`, `count` got `answer` instead."""

    label: str | None
    answer: str | None
    count: int
    out_of: int
    share: Interval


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

    checks: dict[str, list[Check]] = {name: [] for name in sorted(corpus.teachers)}
    for serial, label in labels.items():
        if label is not None:
            meant = consensus.meaning(corpus, label)
            for name, answer in teaching.of_document(serial).items():
                answered = consensus.meaning(corpus, answers.decide(corpus, answer))
                checks[name].append(Check(meant, answered, weights[serial]))

    items = [_figures(corpus, n, counts.get(n, 0), checks[n], len(labels)) for n in checks]
    return Teachers(items, corpus.version)


def _weights(service: Service, corpus: Corpus) -> dict[int, float]:
    """Of the labels to measure by, by serial number. Only an uneven audit needs a model."""
    is_uneven = corpus.favoured or goal.of(corpus).is_about_corpus
    if is_uneven and corpus.teamwork.audit_share:
        snapshot, project = projects.current(service, corpus, propagate=False)
        if project.survey.is_enough:
            serials = snapshot.build.serials[project.survey.rows]
            return dict(zip(serials.tolist(), project.survey.weights.tolist(), strict=True))
    states = service.truth.states(corpus)
    serials = np.flatnonzero(snapshots.held_out(corpus, states) & states.mask(State.LABELLED))
    return dict.fromkeys(serials.tolist(), 1.0)


def _figures(
    corpus: Corpus, name: str, n_answers: int, checks: list[Check], n_held_out: int
) -> TeacherFigures:
    if len(checks) < FEWEST_HELD_OUT:
        reason = _why_not(corpus, len(checks), n_held_out)
        return TeacherFigures(name, n_answers, len(checks), None, reason, [])
    is_right = np.array([check.label == check.answer for check in checks])
    accuracy = weighted_wilson(is_right, np.array([check.weight for check in checks]))
    return TeacherFigures(name, n_answers, len(checks), accuracy, None, _confusions(corpus, checks))


def _why_not(corpus: Corpus, n_answered: int, n_held_out: int) -> str:
    if n_held_out >= FEWEST_HELD_OUT:
        way = "Have it answer more documents."
    elif corpus.teamwork.audit_share:
        way = "Batches from POST /select bring them."
    else:
        way = "Raise `audit_share` so that leased batches bring them."
    others = (
        f" Other documents have {n_held_out - n_answered:,}." if n_held_out > n_answered else ""
    )
    return (
        f"Too little to tell: it takes {FEWEST_HELD_OUT} held-out labels of documents that it has "
        f"answered, and there are {n_answered}.{others} {way}"
    )


def _confusions(corpus: Corpus, checks: list[Check]) -> list[Confusion]:
    """The commonest first."""
    mistakes = [_mistakes(corpus, check.label, check.answer) for check in checks]
    counts = Counter(mistake for some in mistakes for mistake in some)
    weights = np.array([check.weight for check in checks])

    def name(number: int | None) -> str | None:
        return None if number is None else corpus.classes[number]

    def order(mistake: Mistake) -> tuple[int, str, str]:
        return -counts[mistake], name(mistake[0]) or "", name(mistake[1]) or ""

    def confusion(label: int | None, answer: int | None) -> Confusion:
        # A class can be wrongly added to the documents that lack it.
        could = [answer not in c.label if label is None else label in c.label for c in checks]
        is_made = np.array([(label, answer) in some for some in mistakes])
        share = _share(is_made[could], weights[could])
        return Confusion(name(label), name(answer), counts[label, answer], sum(could), share)

    return [confusion(*mistake) for mistake in sorted(counts, key=order)[:_MOST_CONFUSIONS]]


def _share(is_made: Mask, weights: Floats) -> Interval:
    """A mistake is listed because it was seen, so the lower end leaves out one sighting.

    Otherwise, of the many mistakes that are rare, each that turned up would seem common.
    """
    others = np.delete(np.arange(len(weights)), is_made.argmax())
    low = weighted_wilson(is_made[others], weights[others]).low if is_made.sum() > 1 else 0
    interval = weighted_wilson(is_made, weights)
    return replace(interval, low=min(low, interval.estimate))


def _mistakes(corpus: Corpus, label: frozenset[int], answer: frozenset[int]) -> list[Mistake]:
    """In a multi-label corpus, each class that is missed or added is a mistake of its own."""
    if corpus.multi_label:
        return [*((n, None) for n in label - answer), *((None, n) for n in answer - label)]
    return [] if label == answer else [(min(label), min(answer, default=None))]
