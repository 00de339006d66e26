"""Texts that arrive one after another: whether to ask for the label of each."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec import structs

from nextlabel.learning.arrays import Ints
from nextlabel.learning.selection import streams
from nextlabel.learning.selection.strategies import STRATEGIES, Options
from nextlabel.learning.text.words import BLANK_DIGEST, text_digest
from nextlabel.loop.corpus import documents, limits
from nextlabel.loop.corpus.new_documents import NewDocument, ids_of
from nextlabel.loop.indexing import builds, embeddings, own_vectors
from nextlabel.loop.models import predicting, snapshots, teaching
from nextlabel.loop.models.predicting import Suggestion
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.models.teaching import SentAnswers
from nextlabel.loop.selection import choosing
from nextlabel.loop.service import Service
from nextlabel.store.cache.derived import Kind, Slot
from nextlabel.store.records import Corpus

REMEMBERED = 1000


@dataclass(frozen=True)
class StreamQuery:
    strategy: str
    add: bool = False
    threshold: float | None = None
    budget: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    corpus: str | None = None


@dataclass(frozen=True)
class StreamDecision:
    id: str | None
    ask: bool
    repeat: bool
    score: float
    suggestion: Suggestion


@dataclass(frozen=True)
class StreamDecisions:
    items: list[StreamDecision]
    corpus: str
    version: int
    strategy: str
    cold_start: bool
    threshold: float


@dataclass
class StreamState:
    """What all replicas share of a corpus's stream."""

    budgets: dict[str, streams.Budget] = field(default_factory=dict)  # for each measure
    recent: dict[int, bool] = field(default_factory=dict)  # so that a retry spends nothing


def judge(
    service: Service,
    corpus: Corpus,
    arrivals: Sequence[NewDocument],
    query: StreamQuery,
    sent: SentAnswers,
) -> StreamDecisions:
    choosing.check_strategy(corpus, query.strategy, streams.STRATEGY_NAMES)
    texts = [each.text for each in arrivals]
    options = Options(**query.options)
    for position, each in enumerate(texts):
        limits.check_text(service.settings, each, f"texts[{position}]")
    given = [each.vector for each in arrivals if each.vector]
    own_vectors.check_given(corpus, len(texts), given)
    snapshot = snapshots.current(service, corpus)
    answers = teaching.sent_answers(snapshot.fit.corpus, snapshot.teachers, sent, len(texts))
    vectors = embeddings.of_new(service, corpus, snapshot.build.sources, texts, given)
    model = snapshot.model
    features = snapshot.build.index.features_of(texts, vectors, answers)

    measure = streams.measure_name(query.strategy, options)
    threshold = query.threshold
    is_cold = not STRATEGIES[query.strategy].can_run(model)
    if is_cold:
        threshold = 0.0
    elif threshold is None:
        threshold = 0.0 if query.budget else streams.DEFAULT_THRESHOLDS[measure]
    scores = streams.scores(model, features, query.strategy, options).tolist()
    digests = snapshot.build.index.digests_of(texts, vectors)
    is_open = ~np.isin(digests, _settled(snapshot))
    eligible = (is_open & np.greater_equal(scores, threshold)).tolist()
    asks, repeats = eligible, [False] * len(arrivals)
    if query.budget:
        with service.derived.editing(Slot(corpus, Kind("stream", StreamState))) as state:
            asks, repeats = _spend(state, measure, query.budget, arrivals, scores, eligible)
        asks = (is_open & np.array(asks, bool)).tolist()

    if query.add and any(asks):
        arrivals = _add(service, snapshot, arrivals, np.flatnonzero(asks).tolist(), digests)
    ids = [arrival.id for arrival in arrivals]
    suggestions = predicting.suggestions(snapshot, features)
    items = list(map(StreamDecision, ids, asks, repeats, scores, suggestions))
    version = snapshot.fit.corpus.version
    return StreamDecisions(items, corpus.name, version, query.strategy, is_cold, threshold)


def _settled(snapshot: Snapshot) -> Ints:
    """The digests of what needs no asking: blank, labelled, skipped or in the test set."""
    closed = np.concatenate([np.flatnonzero(~snapshot.fit.open_rows), *snapshot.fit.skips.values()])
    return np.append(snapshot.build.index.digests[closed], BLANK_DIGEST)


def _spend(
    state: StreamState,
    measure: str,
    share: float,
    arrivals: Sequence[NewDocument],
    scores: Sequence[float],
    eligible: Sequence[bool],
) -> tuple[list[bool], list[bool]]:
    """Whether to ask about each, and whether that was decided before."""
    budget = state.budgets.setdefault(measure, streams.Budget())
    asks, repeats = [], []
    for arrival, score, is_eligible in zip(arrivals, scores, eligible, strict=True):
        identity = repr((measure, share, arrival.id, arrival.text, arrival.vector)).encode()
        key = int.from_bytes(hashlib.blake2b(identity, digest_size=6).digest())
        is_repeat = key in state.recent
        if not is_repeat:
            state.recent[key] = budget.admits(score, share, key / 2**48, is_eligible=is_eligible)
        asks.append(state.recent[key])
        repeats.append(is_repeat)
    state.recent = dict(list(state.recent.items())[-max(REMEMBERED, len(arrivals)) :])
    return asks, repeats


def _add(
    service: Service,
    snapshot: Snapshot,
    arrivals: Sequence[NewDocument],
    asked: list[int],
    digests: Ints,
) -> list[NewDocument]:
    """The arrivals, with an id for each that is `asked` about.

    One that has no id, and whose text the corpus holds already, stands for that document.
    """
    corpus = snapshot.fit.corpus
    build = snapshot.build
    named = list(arrivals)
    shared, _, rows = np.intersect1d(digests[asked], build.index.digests, return_indices=True)
    serials = dict(zip(shared.tolist(), build.serials[rows].tolist(), strict=True))
    held = service.truth.documents(corpus, list(serials.values()))
    new = []
    for i in asked:
        if named[i].id is None and (same_text := held.get(serials.get(digests[i], -1))):
            named[i] = structs.replace(named[i], id=same_text.id)
        else:
            named[i] = structs.replace(named[i], id=_id_of(named[i], int(digests[i])))
            new.append(i)
    added = [named[i] for i in new]
    now, _ = documents.add(service, corpus.name, added, lambda i: f"documents[{new[i]}]")
    builds.ensure(service, now)
    return named


def _id_of(arrival: NewDocument, digest: int) -> str:
    """As in an upload, unless a text that documents share would give it another's id."""
    if arrival.id is None and arrival.text and digest != text_digest(arrival.text):
        return f"{digest.to_bytes(8, signed=True).hex()}-1"
    return next(ids_of([arrival]))
