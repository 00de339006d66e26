"""Listing and searching documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from nextlabel.loop import paging
from nextlabel.loop.classes.names import Answer, class_column, named_answer
from nextlabel.loop.corpus import consensus, documents
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import EVERYTHING, Filter
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import answers
from nextlabel.loop.teachers.answers import AnswerView
from nextlabel.store.readings import States
from nextlabel.store.records import Corpus, Document, State

_STEP = 1000  # documents whose votes are read at a time

STATES = {  # for each, the flag that a document has and the one that it lacks
    "unlabelled": (State.PRESENT, State.VOTED),
    "labelled": (State.LABELLED, None),
    "skipped": (State.VOTED, State.LABELLED),
}


@dataclass(frozen=True)
class SearchQuery:
    limit: int
    cursor: str | None = None
    where: Filter = EVERYTHING
    id: Sequence[str] = ()
    label: str | None = None
    state: str | None = None


@dataclass(frozen=True)
class DocumentView:
    id: str
    text: str
    answer: Answer
    state: str
    selectable: bool
    audit: bool
    meta: dict[str, Any]
    teachers: dict[str, AnswerView]


def page(service: Service, name: str, query: SearchQuery) -> Page[DocumentView]:
    corpus = service.truth.corpus(name)
    states = service.truth.states(corpus)
    serials = list(islice(_matching(service, corpus, states, query), query.limit + 1))
    following = str(serials.pop()) if len(serials) > query.limit else None
    found = service.truth.documents(corpus, serials)

    votes, teaching = service.truth.said_of(corpus, list(found))
    corpus = teaching.corpus
    labels = consensus.labels(service, corpus, votes)
    is_audit = states.drawn()

    def view(serial: int, d: Document) -> DocumentView:
        classes = labels.get(serial)
        state = "unlabelled"
        if serial in votes:
            state = "skipped" if classes is None else "labelled"
        answer = named_answer(corpus, classes)
        audit = bool(is_audit[serial])
        taught = answers.views(teaching, serial)
        return DocumentView(d.id, d.text, answer, state, d.selectable, audit, d.meta or {}, taught)

    return Page([view(*pair) for pair in found.items()], following)


def _matching(
    service: Service, corpus: Corpus, states: States, query: SearchQuery
) -> Iterator[int]:
    """Serial numbers, found only as far as they are used. The cheapest tests come first."""
    wanted = states.mask(*STATES.get(query.state or "", (State.PRESENT, None)))
    wanted[: paging.number(query.cursor)] = False
    if query.id:
        named = list(documents.locate(service, corpus, query.id).values())
        wanted &= np.isin(np.arange(len(wanted)), named)
    number = None
    if query.label is not None:
        number = list(corpus.classes)[class_column(corpus, query.label, "label")]
        wanted &= states.mask(State.LABELLED)
    for passing in catalogue.scan(service, corpus, query.where, wanted):
        for start in range(0, len(passing), _STEP):
            some = passing[start : start + _STEP].tolist()
            yield from some if number is None else _with_class(service, corpus, some, number)


def _with_class(service: Service, corpus: Corpus, serials: list[int], number: int) -> list[int]:
    corpus, votes = service.truth.votes(corpus, serials)
    labels = consensus.labels(service, corpus, votes)
    return [
        serial for serial, label in labels.items() if number in consensus.meaning(corpus, label)
    ]
