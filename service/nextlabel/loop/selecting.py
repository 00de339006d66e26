"""Which documents to label next."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nextlabel import learning
from nextlabel.learning.arrays import Mask
from nextlabel.learning.strategies import Options
from nextlabel.loop import models
from nextlabel.loop.models import Fit
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


@dataclass(frozen=True)
class Query:
    strategy: str
    n: int
    seed: int
    options: Options
    corpus: str | None = None
    annotator: str | None = None


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    score: float
    meta: dict[str, Any]


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    corpus: str
    version: int
    strategy: str
    cold_start: bool
    reason: str | None


def select(service: Service, corpus: Corpus, query: Query) -> Selection:
    while True:
        snapshot = models.current(service, corpus)
        fit = snapshot.fit
        offered = _offered(fit, query.annotator)
        pool = np.flatnonzero(offered)
        batch = learning.select(
            snapshot.model, pool, query.n, query.strategy, query.options, query.seed
        )
        serials = snapshot.build.serials[batch.rows].tolist()
        documents = service.truth.documents(corpus, serials).values()
        if len(documents) == len(serials):
            break
        corpus = service.truth.refresh(corpus)  # one was deleted meanwhile
    scored = zip(documents, batch.scores.tolist(), strict=True)
    return Selection(
        items=[Item(d.id, d.text, score, d.meta or {}) for d, score in scored],
        corpus=corpus.name,
        version=fit.corpus.version,
        strategy=batch.strategy,
        cold_start=batch.strategy != query.strategy,
        reason=_shortage(fit, len(pool)) if len(pool) < query.n else None,
    )


def _offered(fit: Fit, annotator: str | None) -> Mask:
    """A caller who names no annotator could be any of them, and so is spared every skip."""
    offered = fit.open_rows.copy()
    for who, rows in fit.skips.items():
        if annotator in (None, who):
            offered[rows[rows >= 0]] = False
    return offered


def _shortage(fit: Fit, left: int) -> str:
    if not fit.corpus.documents:
        return "The corpus has no documents."
    skipped = int(fit.open_rows.sum()) - left
    others = {"skipped": skipped, "still being indexed": fit.unbuilt}
    counts = "".join(f" {count:,} more: {why}." for why, count in others.items() if count)
    return f"Unlabelled documents left to offer: {left:,}.{counts}"
