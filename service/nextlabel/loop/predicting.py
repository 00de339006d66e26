"""Predictions for documents of a corpus, and for new texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextlabel.errors import TooLarge
from nextlabel.learning.arrays import Floats
from nextlabel.loop import documents, models, paging
from nextlabel.loop.models import Snapshot
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Document, State

MAX_PROBABILITIES = 10_000_000


@dataclass(frozen=True)
class Prediction:
    id: str | None
    label: str | None  # None while the corpus has no class
    classes: list[str]
    probabilities: Floats


@dataclass(frozen=True)
class Predictions:
    items: list[Prediction]
    corpus: str
    version: int
    next: str | None = None


def for_texts(
    service: Service, corpus: Corpus, texts: Sequence[str], propagate: bool
) -> Predictions:
    _check_size(corpus, len(texts))
    for position, text in enumerate(texts):
        documents.check_length(service, text, f"texts[{position}]")
    snapshot = models.current(service, corpus)
    probabilities = snapshot.model.predict_texts(texts, propagate=propagate)
    return _named(snapshot, [None] * len(texts), probabilities)


def for_ids(service: Service, corpus: Corpus, ids: Sequence[str], propagate: bool) -> Predictions:
    _check_size(corpus, len(ids))
    while True:
        serials = documents.locate(service, corpus, ids)
        found = service.truth.documents(corpus, list(serials.values()))
        if len(found) == len(serials):  # or else one was deleted meanwhile
            asked = [(serials[id_], found[serials[id_]]) for id_ in ids]
            return _for_documents(models.current(service, corpus), asked, propagate)


def page(
    service: Service, corpus: Corpus, propagate: bool, limit: int, cursor: str | None
) -> Predictions:
    limit = min(limit, MAX_PROBABILITIES // 10 // max(1, len(corpus.classes)))
    serials = paging.by_serial(service, corpus, State.PRESENT, limit, cursor)
    found = list(service.truth.documents(corpus, serials.items).items())
    return _for_documents(models.current(service, corpus), found, propagate, serials.next)


def _for_documents(
    snapshot: Snapshot,
    asked: Sequence[tuple[int, Document]],
    propagate: bool,
    following: str | None = None,
) -> Predictions:
    model, rows = snapshot.model, snapshot.build.rows(np.array([at for at, _ in asked], int))
    probabilities = np.empty((len(rows), model.labels.n_classes))
    probabilities[rows >= 0] = model.predict(rows[rows >= 0], propagate=propagate)
    if late := [document.text for (_, document), row in zip(asked, rows, strict=True) if row < 0]:
        probabilities[rows < 0] = model.predict_texts(late, propagate=propagate)
    return _named(snapshot, [document.id for _, document in asked], probabilities, following)


def _named(
    snapshot: Snapshot, ids: Sequence[str | None], matrix: Floats, following: str | None = None
) -> Predictions:
    corpus = snapshot.fit.corpus
    exact = matrix.astype(float)
    exact /= exact.sum(axis=1, keepdims=True)  # the model's single precision can be 1e-7 off
    classes = list(corpus.classes.values())
    items = [
        Prediction(id_, classes[row.argmax()] if classes else None, classes, row)
        for id_, row in zip(ids, exact, strict=True)
    ]
    return Predictions(items, corpus.name, corpus.version, following)


def _check_size(corpus: Corpus, n: int) -> None:
    if n * len(corpus.classes) > MAX_PROBABILITIES:
        raise TooLarge(
            f"With {len(corpus.classes):,} classes, {n:,} predictions would pass the limit of "
            f"{MAX_PROBABILITIES:,} probabilities a request. Ask for fewer at a time."
        )
