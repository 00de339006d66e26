"""How much each teacher has answered, and how well, by people's held-out labels.

Other labels would not do: a strategy chooses the documents on which a teacher is likely wrong.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextlabel.learning.quality.evaluation import Interval, wilson
from nextlabel.learning.quality.survey import FEWEST_LABELS
from nextlabel.loop.classes import rules
from nextlabel.loop.corpus import consensus
from nextlabel.loop.models import snapshots
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import answers
from nextlabel.store.records import Corpus, State

_MOST_CONFUSIONS = 5

Check = tuple[frozenset[int], frozenset[int]]  # a document's classes: by people, by the teacher
Mistake = tuple[int | None, int | None]  # likewise, one class or none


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
    states = service.truth.states(corpus)
    serials = np.flatnonzero(snapshots.held_out(corpus, states) & states.mask(State.LABELLED))
    votes, teaching = service.truth.said_of(corpus, serials.tolist())
    corpus = teaching.corpus
    labels = consensus.labels(service, corpus, votes)

    def meant(classes: Sequence[int] | None) -> frozenset[int]:
        return frozenset(rules.completed(corpus, classes or ()))

    checks: dict[str, list[Check]] = {name: [] for name in sorted(corpus.teachers)}
    for serial, label in labels.items():
        if label is not None:
            for name, answer in teaching.of_document(serial).items():
                checks[name].append((meant(label), meant(answers.decide(corpus, answer))))

    counts = service.truth.count_answers(corpus)
    items = [_figures(corpus, name, counts[name], checks[name], len(labels)) for name in checks]
    return Teachers(items, corpus.version)


def _figures(
    corpus: Corpus, name: str, n_answers: int, checks: list[Check], n_held_out: int
) -> TeacherFigures:
    if len(checks) < FEWEST_LABELS:
        reason = _why_not(corpus, len(checks), n_held_out)
        return TeacherFigures(name, n_answers, len(checks), None, reason, [])
    accuracy = wilson(sum(label == answer for label, answer in checks), len(checks))
    return TeacherFigures(name, n_answers, len(checks), accuracy, None, _confusions(corpus, checks))


def _why_not(corpus: Corpus, n_answered: int, n_held_out: int) -> str:
    if n_held_out >= FEWEST_LABELS:
        way = "Have it answer more documents."
    elif corpus.teamwork.audit_share:
        way = "Batches from POST /select bring them."
    else:
        way = "Raise `audit_share` so that leased batches bring them."
    others = (
        f" Other documents have {n_held_out - n_answered:,}." if n_held_out > n_answered else ""
    )
    return (
        f"Too little to tell: it takes {FEWEST_LABELS} held-out labels of documents that it has "
        f"answered, and there are {n_answered}.{others} {way}"
    )


def _confusions(corpus: Corpus, checks: list[Check]) -> list[Confusion]:
    """The commonest first."""
    mistakes = Counter(mistake for check in checks for mistake in _mistakes(corpus, *check))
    n_labelled: Counter[int | None] = Counter(number for label, _ in checks for number in label)

    def name(number: int | None) -> str | None:
        return None if number is None else corpus.classes[number]

    def confusion(label: int | None, answer: int | None, count: int) -> Confusion:
        # A class can be wrongly added to the documents that lack it.
        out_of = len(checks) - n_labelled[answer] if label is None else n_labelled[label]
        return Confusion(name(label), name(answer), count, out_of, _share(count, out_of))

    found = [confusion(*mistake, count) for mistake, count in mistakes.items()]
    found.sort(key=lambda each: (-each.count, each.label or "", each.answer or ""))
    return found[:_MOST_CONFUSIONS]


def _share(count: int, out_of: int) -> Interval:
    """A mistake is listed because it was seen, so the lower end leaves out one sighting.

    Otherwise, of the many mistakes that are rare, each that turned up would seem common.
    """
    low = wilson(count - 1, out_of - 1).low if count > 1 else 0
    return replace(wilson(count, out_of), low=low)


def _mistakes(corpus: Corpus, label: frozenset[int], answer: frozenset[int]) -> list[Mistake]:
    """In a multi-label corpus, each class that is missed or added is a mistake of its own."""
    if corpus.multi_label:
        return [*((n, None) for n in label - answer), *((None, n) for n in answer - label)]
    return [] if label == answer else [(min(label), min(answer, default=None))]
