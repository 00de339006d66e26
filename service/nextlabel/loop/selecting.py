"""Which documents to label next."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nextlabel import learning
from nextlabel.errors import Invalid
from nextlabel.learning import selection
from nextlabel.learning.arrays import Floats, Ints, Mask, blocks
from nextlabel.learning.strategies import STRATEGIES, Options, conflict, relevance
from nextlabel.loop import classes, models, predicting, rules
from nextlabel.loop.models import Fit, Snapshot
from nextlabel.loop.predicting import Suggestion
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


@dataclass(frozen=True)
class Query:
    strategy: str
    n: int
    seed: int
    per_second: bool = False
    seconds: float | None = None  # a budget, within which `n` is only a cap
    options: Mapping[str, Any] = field(default_factory=dict)  # `Options`, with classes by name
    corpus: str | None = None
    annotator: str | None = None


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    meta: dict[str, Any]
    score: float
    seconds: float
    suggestion: Suggestion
    conflict: dict[str, Any] | None


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    corpus: str
    version: int
    strategy: str
    cold_start: bool
    target: str | None
    reason: str | None


def select(service: Service, corpus: Corpus, query: Query) -> Selection:
    check_strategy(corpus, query.strategy, list(STRATEGIES))
    while True:
        snapshot = models.current(service, corpus)
        pool = np.flatnonzero(_offered(snapshot, query.annotator))
        options, seconds = _options(snapshot, query), snapshot.seconds(query.annotator)
        batch = _choose(snapshot, query, options, pool, seconds)
        serials = snapshot.build.serials[batch.rows].tolist()
        documents = service.truth.documents(corpus, serials).values()
        if len(documents) == len(serials):
            break
        corpus = service.truth.refresh(corpus)  # one was deleted meanwhile
    fit, features = snapshot.fit, snapshot.build.index.features[batch.rows]
    is_conflict = batch.strategy == "conflict"
    details = zip(
        batch.scores.tolist(),
        seconds[batch.rows].tolist(),
        predicting.suggestions(snapshot, features),
        _conflicts(snapshot, batch.rows) if is_conflict else [None] * len(serials),
        strict=True,
    )
    return Selection(
        items=[
            Item(d.id, d.text, d.meta or {}, *more)
            for d, more in zip(documents, details, strict=True)
        ],
        corpus=corpus.name,
        version=fit.corpus.version,
        strategy=batch.strategy,
        cold_start=batch.strategy != query.strategy,
        target=None if options.target is None else [*fit.corpus.classes.values()][options.target],
        reason=_reason(fit, query, seconds[pool], len(serials)),
    )


def check_strategy(corpus: Corpus, strategy: str, among: list[str]) -> None:
    if corpus.multi_label and not STRATEGIES[strategy].multi_label:
        able = ", ".join(name for name in among if STRATEGIES[name].multi_label)
        raise Invalid(f"strategy: {strategy} cannot serve a multi-label corpus. These can: {able}.")


def _options(snapshot: Snapshot, query: Query) -> Options:
    options = dict(query.options)
    if "target" in options:
        options["target"] = classes.column(snapshot.fit.corpus, options["target"], "target")
    elif "target" in STRATEGIES[query.strategy].options and snapshot.model.has_opinion:
        options["target"] = relevance.rarest(snapshot.model)
    return Options(**options)


def _choose(
    snapshot: Snapshot, query: Query, options: Options, pool: Ints, seconds: Floats
) -> learning.Batch:
    def choose(rows: Ints, n: int) -> learning.Batch:
        costs = seconds if query.per_second else None
        return learning.select(snapshot.model, rows, n, query.strategy, options, query.seed, costs)

    if query.seconds is None:
        return choose(pool, query.n)
    return selection.fill(choose, pool, seconds, query.seconds, query.n)


def _conflicts(snapshot: Snapshot, rows: Ints) -> list[dict[str, Any]]:
    """What each view would say on its own, and which rules the classifier would break."""
    model, corpus, found = snapshot.model, snapshot.fit.corpus, []
    for part in blocks(len(rows), 4 * model.task.n_classes):
        features = model.index.features[rows[part]]
        views = {
            view: classes.answers(corpus, model.choose(probabilities))
            for view, probabilities in conflict.opinions(model, features).items()
        }
        for at, broken in enumerate(conflict.broken_rules(model, features)):
            found.append(
                {
                    "views": [
                        {"view": view, "answer": answers[at]} for view, answers in views.items()
                    ],
                    "rules": [rules.shown(corpus, corpus.rules[r]) for r in np.flatnonzero(broken)],
                }
            )
    return found


def _offered(snapshot: Snapshot, annotator: str | None) -> Mask:
    """A skip covers a text's copies. A caller who names no annotator is spared everyone's."""
    offered, digests = snapshot.fit.open_rows, snapshot.build.index.digests
    skipped = [rows for who, rows in snapshot.fit.skips.items() if annotator in (None, who)]
    return offered & ~np.isin(digests, digests[np.concatenate(skipped)]) if skipped else offered


def _reason(fit: Fit, query: Query, seconds: Floats, n_chosen: int) -> str | None:
    """Why a batch is short, if it is. `seconds` are those of the rows on offer."""
    left = len(seconds)
    if left and not n_chosen:
        return f"The quickest document left should take {seconds.min():,.1f} seconds."
    if n_chosen < left or n_chosen == query.n:
        return None
    others = {
        "labelled or held out": fit.corpus.documents - int(fit.open_rows.sum()) - fit.unbuilt,
        "skipped": int(fit.open_rows.sum()) - left,
        "still being indexed": fit.unbuilt,
    }
    counts = "".join(f"; {why}: {count:,}" for why, count in others.items() if count)
    return f"Documents left to offer: {left:,}{counts}."
