"""Predictions for documents of a corpus, and for new texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from nextlabel.errors import TooLarge
from nextlabel.learning.arrays import Floats, blocks, top
from nextlabel.learning.index.features import Features
from nextlabel.learning.quality.explanation import telling_words
from nextlabel.learning.text.tokens import Tokens
from nextlabel.loop import paging
from nextlabel.loop.classes.names import Answer, named_answer, named_answers
from nextlabel.loop.corpus import documents, limits
from nextlabel.loop.indexing import embeddings, own_vectors
from nextlabel.loop.indexing.embeddings import Vectors
from nextlabel.loop.models import projects, teaching
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.models.teaching import SentAnswers
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Document, State

MAX_PROBABILITIES = 10_000_000
MAX_EXPLAINED = 100


@dataclass(frozen=True)
class PredictOptions:
    propagate: bool = False
    explain: bool = False
    min_confidence: float = 0
    top_k: int | None = None

    def n_probabilities(self, corpus: Corpus) -> int:
        """In each prediction."""
        n_classes = len(corpus.classes)
        return min(n_classes, self.top_k or n_classes)


@dataclass(frozen=True)
class Prediction:
    id: str | None
    answer: Answer
    classes: list[str]  # all of them, or the likeliest
    probabilities: Floats
    confidence: float | None  # in the label that was given, or withheld
    abstained: bool
    unfamiliar: bool | None
    words: list[dict[str, object]] | None = None


@dataclass(frozen=True)
class Predictions:
    items: list[Prediction]
    corpus: str
    version: int
    cold_start: bool
    next: str | None = None


@dataclass(frozen=True)
class Suggestion:
    """A label to fill in for the annotator."""

    answer: Answer
    confidence: float | None

    @staticmethod
    def none(corpus: Corpus) -> "Suggestion":
        return Suggestion(named_answer(corpus, None), None)

    @staticmethod
    def each(snapshot: Snapshot, probabilities: Floats) -> list["Suggestion"]:
        """A model that cannot tell texts apart yet suggests nothing."""
        model, corpus = snapshot.model, snapshot.fit.corpus
        if not model.has_opinion:
            return [Suggestion.none(corpus)] * len(probabilities)
        chosen = model.decide(probabilities)
        confidence = model.confidence(probabilities, chosen)
        return list(map(Suggestion, named_answers(corpus, chosen), confidence.tolist()))


def suggestions(snapshot: Snapshot, features: Features) -> list[Suggestion]:
    model = snapshot.model
    parts = blocks(len(features), snapshot.model.task.n_classes)
    by_block = (Suggestion.each(snapshot, model.predict_new(features[part])) for part in parts)
    return [suggestion for block in by_block for suggestion in block]


def for_texts(
    service: Service,
    corpus: Corpus,
    texts: Sequence[str],
    options: PredictOptions,
    given: Sequence[Sequence[float]] = (),
    sent: SentAnswers | None = None,
) -> Predictions:
    _check_size(corpus, len(texts), options)
    for position, text in enumerate(texts):
        limits.check_text(service.settings, text, f"texts[{position}]")
    own_vectors.check_given(corpus, len(texts), given)
    snapshot = projects.for_predictions(service, corpus, propagate=options.propagate)
    answers = teaching.sent_answers(snapshot.fit.corpus, snapshot.teachers, sent or {}, len(texts))
    vectors = embeddings.of_new(service, corpus, snapshot.build.sources, texts, given)
    tokens = Tokens.read(texts)
    features = snapshot.build.index.features_of_tokens(tokens, vectors, answers)
    unfamiliar = snapshot.build.familiarity.unfamiliar(tokens, vectors)

    def predict(part: slice) -> Floats:
        return snapshot.model.predict_new(features[part], propagate=options.propagate)

    named = _named(snapshot, options, [None] * len(texts), predict, unfamiliar)
    return _explained(snapshot, named, texts, vectors, options) if options.explain else named


def for_ids(
    service: Service, corpus: Corpus, ids: Sequence[str], options: PredictOptions
) -> Predictions:
    _check_size(corpus, len(ids), options)
    while True:
        serials = documents.locate(service, corpus, ids)
        found = service.truth.documents(corpus, list(serials.values()))
        if len(found) == len(serials):  # or else one was deleted meanwhile
            distinct = _for_documents(service, corpus, found, options)
            by_id = {item.id: item for item in distinct.items}
            return replace(distinct, items=[by_id[id_] for id_ in ids])


def page(
    service: Service, corpus: Corpus, options: PredictOptions, limit: int, cursor: str | None
) -> Predictions:
    most = MAX_PROBABILITIES // 10 // max(1, options.n_probabilities(corpus))
    if options.explain:
        most = MAX_EXPLAINED
    serials = paging.by_serial(service, corpus, State.PRESENT, min(limit, most), cursor)
    found = service.truth.documents(corpus, serials.items)
    return replace(_for_documents(service, corpus, found, options), next=serials.next)


def probabilities(
    service: Service, snapshot: Snapshot, asked: dict[int, Document], *, propagate: bool
) -> Floats:
    """Documents × classes. One that came after the build is predicted as a new text."""
    model = snapshot.model
    rows = snapshot.build.rows(np.array(list(asked), int))
    matrix = np.empty((len(rows), model.task.n_classes))
    matrix[rows >= 0] = model.predict(rows[rows >= 0], propagate=propagate)
    late = {serial: asked[serial].text for serial in compress(asked, rows < 0)}
    if late:
        vectors = embeddings.of_documents(
            service, snapshot.fit.corpus, snapshot.build.sources, late
        )
        answers = teaching.late_answers(snapshot.teachers, np.array(list(late)))
        features = model.index.features_of(late.values(), vectors, answers)
        matrix[rows < 0] = model.predict_new(features, propagate=propagate)
    return matrix


def _for_documents(
    service: Service, corpus: Corpus, asked: dict[int, Document], options: PredictOptions
) -> Predictions:
    snapshot = projects.for_predictions(service, corpus, propagate=options.propagate)
    texts = {serial: d.text for serial, d in asked.items()}
    ids = [document.id for document in asked.values()]
    pairs = list(asked.items())

    def predict(part: slice) -> Floats:
        return probabilities(service, snapshot, dict(pairs[part]), propagate=options.propagate)

    named = _named(snapshot, options, ids, predict, unfamiliar=[None] * len(ids))
    if not options.explain:
        return named
    vectors = embeddings.of_documents(service, corpus, snapshot.build.sources, texts)
    return _explained(snapshot, named, list(texts.values()), vectors, options)


def _named(
    snapshot: Snapshot,
    options: PredictOptions,
    ids: Sequence[str | None],
    predict: Callable[[slice], Floats],
    unfamiliar: Sequence[bool | None],
) -> Predictions:
    """A block of rows at a time, so that with `top_k` rows × classes is never held whole."""
    corpus, model = snapshot.fit.corpus, snapshot.model
    items = []
    for part in blocks(len(ids), model.task.n_classes):
        items += _block(snapshot, options, ids[part], predict(part), unfamiliar[part])
    return Predictions(items, corpus.name, corpus.version, not model.has_opinion)


def _block(
    snapshot: Snapshot,
    options: PredictOptions,
    ids: Sequence[str | None],
    matrix: Floats,
    unfamiliar: Sequence[bool | None],
) -> list[Prediction]:
    corpus = snapshot.fit.corpus
    exact = snapshot.model.task.kind.in_double_precision(matrix)
    has_opinion = snapshot.model.has_opinion
    names = list(corpus.classes.values())
    chosen = snapshot.model.decide(exact)
    decided = named_answers(corpus, chosen)
    confidences = snapshot.model.confidence(exact, chosen).tolist()

    def predict(row: int) -> Prediction:
        # Before anything is learnt, a corpus's only class would have a probability of 1.
        confidence = confidences[row] if has_opinion else None
        abstained = (confidence or 0) < options.min_confidence
        answer = named_answer(corpus, None) if abstained else decided[row]
        classes, shown = names, exact[row]
        if options.top_k:
            likeliest = top(shown, options.top_k)
            classes, shown = [names[column] for column in likeliest.tolist()], shown[likeliest]
        return Prediction(ids[row], answer, classes, shown, confidence, abstained, unfamiliar[row])

    return [predict(row) for row in range(len(ids))]


def _explained(
    snapshot: Snapshot,
    named: Predictions,
    texts: Sequence[str],
    vectors: Vectors,
    options: PredictOptions,
) -> Predictions:
    names = list(snapshot.fit.corpus.classes.values())

    def explain(position: int, item: Prediction) -> Prediction:
        if not item.classes:
            return replace(item, words=[])
        vector = {source: each[position] for source, each in vectors.items()}
        winner = names.index(item.classes[item.probabilities.argmax()])
        text = texts[position]
        found = telling_words(snapshot.model, text, vector, winner, propagate=options.propagate)
        return replace(item, words=[{"word": word, "weight": weight} for word, weight in found])

    items = [explain(position, item) for position, item in enumerate(named.items)]
    return replace(named, items=items)


def _check_size(corpus: Corpus, n: int, options: PredictOptions) -> None:
    if options.explain and n > MAX_EXPLAINED:
        raise TooLarge(f"explain: The limit is {MAX_EXPLAINED} predictions a request.")
    if n * options.n_probabilities(corpus) > MAX_PROBABILITIES:
        raise TooLarge(
            f"With {len(corpus.classes):,} classes, {n:,} predictions would pass the limit of "
            f"{MAX_PROBABILITIES:,} probabilities a request. Ask for fewer at a time, or for fewer "
            "classes with `top_k`."
        )
