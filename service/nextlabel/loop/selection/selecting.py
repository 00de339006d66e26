"""Which documents to label next."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from nextlabel import learning
from nextlabel.errors import Invalid
from nextlabel.learning.arrays import Ints, blocks
from nextlabel.learning.selection.batch import fill_time
from nextlabel.learning.selection.strategies import (
    COLD_START,
    STRATEGIES,
    Options,
    conflict,
    relevance,
)
from nextlabel.loop.classes import rules
from nextlabel.loop.classes.names import class_column, named_answers
from nextlabel.loop.models import predicting, snapshots
from nextlabel.loop.models.predicting import Suggestion
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.selection.candidates import Offer
from nextlabel.loop.service import Service
from nextlabel.store.readings import States
from nextlabel.store.records import Corpus, Lease, Purpose, State


@dataclass(frozen=True)
class SelectQuery:
    strategy: str
    n: int
    seed: int = 0
    per_second: bool = False
    seconds: float | None = None  # a budget, within which `n` is only a cap
    options: Mapping[str, Any] = field(default_factory=dict)  # `Options`, with classes by name
    corpus: str | None = None
    annotator: str | None = None


class Pick(NamedTuple):
    row: int
    score: float
    purpose: Purpose


@dataclass(frozen=True)
class Item:
    id: str
    text: str
    meta: dict[str, Any]
    score: float
    purpose: Purpose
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
    reason: str | None = None
    expires: datetime | None = None


def select(
    service: Service, corpus: Corpus, query: SelectQuery, encode: Callable[[Selection], bytes]
) -> bytes:
    """Encoded here, so that a repeat costs nothing."""
    check_strategy(corpus, query.strategy, list(STRATEGIES))
    while True:
        snapshot = snapshots.current(service, corpus)
        if known := service.replies.get(_key(snapshot, query, service.leases.open(corpus))):
            return known
        holdings = service.leases.holdings(corpus)
        others = {at: x for at, x in holdings.leases.items() if x.annotator != query.annotator}
        offer = Offer.of(snapshot, replace(holdings, leases=others), query.annotator)
        picks, strategy = choose(snapshot, query, offer)
        if found := present(service, snapshot, query, picks, strategy, holdings.states):
            reply = encode(replace(found, reason=reason(snapshot, query, offer, len(picks))))
            return service.replies.put(_key(snapshot, query, holdings.leases), reply)
        corpus = service.truth.refresh(corpus)


def _key(snapshot: Snapshot, query: SelectQuery, leases: Mapping[int, Lease]) -> Hashable:
    corpus, out = snapshot.fit.corpus, [(at, x.annotator, x.purpose) for at, x in leases.items()]
    return corpus.uid, corpus.version, snapshot.build.digest, repr(query), hash(frozenset(out))


def choose(snapshot: Snapshot, query: SelectQuery, offer: Offer) -> tuple[list[Pick], str]:
    """With the strategy that ran."""
    options, seconds = _options(snapshot, query), snapshot.seconds(query.annotator, slice(None))
    context = learning.Context(seconds if query.per_second else None, offer.pending, offer.spared)

    def best(rows: Ints, n: int) -> learning.Batch:
        return learning.select(
            snapshot.model, rows, n, query.strategy, options, query.seed, context
        )

    if query.seconds is None or not query.n:
        batch = best(offer.rows, query.n)
    else:
        batch = fill_time(best, offer.rows, seconds, query.seconds, query.n)
    ranked = zip(batch.rows.tolist(), batch.scores.tolist(), strict=True)
    return [Pick(row, score, "learn") for row, score in ranked], batch.strategy


def present(
    service: Service,
    snapshot: Snapshot,
    query: SelectQuery,
    picks: Sequence[Pick],
    strategy: str,
    states: States,
) -> Selection | None:
    """None if one of the documents has just been deleted."""
    corpus, rows = snapshot.fit.corpus, np.array([pick.row for pick in picks], int)
    documents = service.truth.documents(corpus, (serials := snapshot.build.serials[rows]).tolist())
    if len(documents) < len(picks):
        return None
    # People tend to accept what is filled in, and an audit would then measure only that.
    is_audit = states.of(serials).mask(State.AUDIT) & bool(corpus.teamwork.audit_share)
    is_audit |= np.array([pick.purpose == "audit" for pick in picks], bool)
    blank = Suggestion.none(corpus)
    suggested = predicting.suggestions(snapshot, snapshot.model.index.features(rows))
    details = zip(
        snapshot.seconds(query.annotator, rows).tolist(),
        (blank if hidden else own for hidden, own in zip(is_audit, suggested, strict=True)),
        _conflicts(snapshot, rows) if strategy == "conflict" else [None] * len(rows),
        strict=True,
    )
    items = [
        Item(d.id, d.text, d.meta or {}, pick.score, pick.purpose, *more)
        for d, pick, more in zip(documents.values(), picks, details, strict=True)
    ]
    target = _options(snapshot, query).target
    is_cold = strategy == COLD_START != query.strategy
    name = None if target is None else [*corpus.classes.values()][target]
    return Selection(items, corpus.name, corpus.version, strategy, is_cold, name)


def reason(snapshot: Snapshot, query: SelectQuery, offer: Offer, n_chosen: int) -> str | None:
    """Why a batch is short, if it is."""
    if len(offer.rows) and not n_chosen:
        quickest = snapshot.seconds(query.annotator, offer.rows).min()
        return f"The quickest document left should take {quickest:,.1f} seconds."
    return offer.shortage() if len(offer.rows) <= n_chosen < query.n else None


def check_strategy(corpus: Corpus, strategy: str, among: list[str]) -> None:
    kind = rules.task(corpus).kind
    if kind not in STRATEGIES[strategy].task_kinds:
        able = ", ".join(name for name in among if kind in STRATEGIES[name].task_kinds)
        raise Invalid(f"strategy: {strategy} cannot serve a multi-label corpus. These can: {able}.")


def _options(snapshot: Snapshot, query: SelectQuery) -> Options:
    options = dict(query.options)
    if "target" in options:
        options["target"] = class_column(snapshot.fit.corpus, options["target"], "target")
    elif "target" in STRATEGIES[query.strategy].options and snapshot.model.has_opinion:
        options["target"] = relevance.rarest(snapshot.model)
    return Options(**options)


def _conflicts(snapshot: Snapshot, rows: Ints) -> list[dict[str, Any]]:
    """What each view would say on its own, and which rules the classifier would break."""
    model, corpus, found = snapshot.model, snapshot.fit.corpus, []
    for part in blocks(len(rows), 4 * model.task.n_classes):
        features = model.index.features(rows[part])
        views = {
            view: named_answers(corpus, model.choose(probabilities))
            for view, probabilities in conflict.ViewCommittee.of(model).opinions(features).items()
        }
        for at, broken in enumerate(conflict.ViewCommittee.of(model).broken_rules(features)):
            found.append(
                {
                    "views": [
                        {"view": view, "answer": answers[at]} for view, answers in views.items()
                    ],
                    "rules": [rules.shown(corpus, corpus.rules[r]) for r in np.flatnonzero(broken)],
                }
            )
    return found
