"""Which documents to label next."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nextlabel import learning
from nextlabel.learning.arrays import Mask
from nextlabel.learning.strategies import Options
from nextlabel.loop import models
from nextlabel.loop.models import Fit, Snapshot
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
        offered = _offered(snapshot, query.annotator)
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


def _offered(snapshot: Snapshot, annotator: str | None) -> Mask:
    """A skip covers a text's copies. A caller who names no annotator is spared everyone's."""
    offered, digests = snapshot.fit.open_rows, snapshot.build.index.digests
    skipped = [rows for who, rows in snapshot.fit.skips.items() if annotator in (None, who)]
    return offered & ~np.isin(digests, digests[np.concatenate(skipped)]) if skipped else offered


def _shortage(fit: Fit, left: int) -> str:
    others = {
        "labelled or held out": fit.corpus.documents - int(fit.open_rows.sum()) - fit.unbuilt,
        "skipped": int(fit.open_rows.sum()) - left,
        "still being indexed": fit.unbuilt,
    }
    counts = "".join(f"; {why}: {count:,}" for why, count in others.items() if count)
    return f"Documents left to offer: {left:,}{counts}."
