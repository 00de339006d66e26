"""Predictions for documents of a corpus, and for new texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextlabel.learning.arrays import Floats
from nextlabel.loop import documents, models, paging
from nextlabel.loop.models import Snapshot
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Document, State


@dataclass(frozen=True)
class Prediction:
    id: str | None
    label: str | None  # None while the corpus has no class
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Predictions:
    items: list[Prediction]
    corpus: str
    version: int
    next: str | None = None


def for_texts(
    service: Service, corpus: Corpus, texts: Sequence[str], propagate: bool
) -> Predictions:
    for position, text in enumerate(texts):
        documents.check_length(service, text, f"texts[{position}]")
    snapshot = models.current(service, corpus)
    probabilities = snapshot.model.predict_texts(texts, propagate=propagate)
    return _named(snapshot, [None] * len(texts), probabilities)


def for_ids(service: Service, corpus: Corpus, ids: Sequence[str], propagate: bool) -> Predictions:
    while True:
        serials = documents.locate(service, corpus, ids)
        found = service.truth.documents(corpus, list(serials.values()))
        if len(found) == len(serials):  # or else one was deleted meanwhile
            asked = [(serials[id_], found[serials[id_]]) for id_ in ids]
            return _for_documents(models.current(service, corpus), asked, propagate)


def page(
    service: Service, corpus: Corpus, propagate: bool, limit: int, cursor: str | None
) -> Predictions:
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
    corpus, items = snapshot.fit.corpus, []
    exact = matrix.astype(float)
    exact /= exact.sum(axis=1, keepdims=True)  # the model's single precision can be 1e-7 off
    for id_, row in zip(ids, exact.tolist(), strict=True):
        probabilities = dict(zip(corpus.classes.values(), row, strict=True))
        label = max(probabilities, key=probabilities.__getitem__, default=None)
        items.append(Prediction(id_, label, probabilities))
    return Predictions(items, corpus.name, corpus.version, following)
