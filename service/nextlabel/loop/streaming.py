"""Texts that arrive one after another: whether to ask for the label of each."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nextlabel.learning import streams, text
from nextlabel.learning.strategies import Options
from nextlabel.loop import builds, documents, models, predicting, selecting, vectors
from nextlabel.loop.documents import NewDocument
from nextlabel.loop.predicting import Suggestion
from nextlabel.loop.service import Service
from nextlabel.store.derived import Slot
from nextlabel.store.records import Corpus

REMEMBERED = 1000


@dataclass(frozen=True)
class Query:
    strategy: str
    add: bool = False
    threshold: float | None = None
    budget: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    corpus: str | None = None


@dataclass(frozen=True)
class Verdict:
    id: str | None
    ask: bool
    repeat: bool
    score: float
    suggestion: Suggestion


@dataclass(frozen=True)
class Verdicts:
    items: list[Verdict]
    corpus: str
    version: int
    strategy: str
    cold_start: bool
    threshold: float


@dataclass
class Ledger:
    """What all replicas share of a corpus's stream."""

    budgets: dict[str, streams.Budget] = field(default_factory=dict)  # for each measure
    recent: dict[int, bool] = field(default_factory=dict)  # so that a retry spends nothing


def judge(
    service: Service, corpus: Corpus, arrivals: Sequence[NewDocument], query: Query
) -> Verdicts:
    selecting.check_strategy(corpus, query.strategy, streams.STRATEGY_NAMES)
    texts, options = [each.text for each in arrivals], Options(**query.options)
    for position, each in enumerate(texts):
        documents.check_length(service, each, f"texts[{position}]")
    own = vectors.of_new(service, corpus, texts, [each.vector for each in arrivals if each.vector])
    snapshot = models.current(service, corpus)
    model, features = snapshot.model, snapshot.build.index.features_of(texts, own)

    measure = streams.measure_name(query.strategy, options)
    usual = 0 if query.budget else streams.REGIONS[measure]
    threshold = (usual if query.threshold is None else query.threshold) * model.is_informed
    scores = streams.scores(model, features, query.strategy, options).tolist()
    settled = np.append(model.index.digests[model.labels.rows], text.BLANK)
    is_open = ~np.isin(np.array([text.digest(each) for each in texts], np.int64), settled)
    eligible = (is_open & np.greater_equal(scores, threshold)).tolist()
    decisions = [(is_eligible, False) for is_eligible in eligible]
    if query.budget:
        with service.derived.editing(Slot(corpus, Ledger)) as ledger:
            decisions = _spend(ledger, measure, query.budget, arrivals, scores, eligible)

    if query.add:
        arrivals = [
            replace(each, id=next(documents.ids_of([each]))) if is_asked else each
            for each, (is_asked, _) in zip(arrivals, decisions, strict=True)
        ]
        _add(service, corpus, arrivals, [at for at, (ask, _) in enumerate(decisions) if ask])
    parts = zip(
        arrivals, decisions, scores, predicting.suggestions(snapshot, features), strict=True
    )
    items = [Verdict(d.id, *decision, score, suggested) for d, decision, score, suggested in parts]
    version, is_cold = snapshot.fit.corpus.version, not model.is_informed
    return Verdicts(items, corpus.name, version, query.strategy, is_cold, threshold)


def _spend(
    ledger: Ledger,
    measure: str,
    share: float,
    arrivals: Sequence[NewDocument],
    scores: Sequence[float],
    eligible: Sequence[bool],
) -> list[tuple[bool, bool]]:
    """Whether to ask about each, and whether that was decided before."""
    budget, decisions = ledger.budgets.setdefault(measure, streams.Budget()), []
    for arrival, score, is_eligible in zip(arrivals, scores, eligible, strict=True):
        identity = repr((measure, share, arrival.id, arrival.text)).encode()
        key = int.from_bytes(hashlib.blake2b(identity, digest_size=6).digest())
        if not (is_repeat := key in ledger.recent):
            ledger.recent[key] = budget.admits(score, share, key / 2**48, is_eligible=is_eligible)
        decisions.append((ledger.recent[key] and is_eligible, is_repeat))
    ledger.recent = dict(list(ledger.recent.items())[-max(REMEMBERED, len(arrivals)) :])
    return decisions


def _add(
    service: Service, corpus: Corpus, arrivals: Sequence[NewDocument], asked: list[int]
) -> None:
    if asked:
        new = [arrivals[position] for position in asked]
        now, _ = documents.add(service, corpus.name, new, lambda at: f"documents[{asked[at]}]")
        builds.ensure(service, now)
