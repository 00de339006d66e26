"""Taking the result away: the labels with predictions for the rest, and the classifier."""

import io
import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from nextlabel import offline
from nextlabel.errors import Conflict, Problem
from nextlabel.formats.writers import exports
from nextlabel.learning.arrays import blocks
from nextlabel.loop.classes.names import named_answer
from nextlabel.loop.corpus import voting
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.corpus.votes import VoteView
from nextlabel.loop.finding import catalogue
from nextlabel.loop.finding.query import Filter
from nextlabel.loop.indexing import builds
from nextlabel.loop.models import predicting, projects
from nextlabel.loop.models.predicting import Suggestion
from nextlabel.loop.models.snapshots import Snapshot
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import answers
from nextlabel.loop.teachers.answers import AnswerView
from nextlabel.store.records import Corpus, Document, State

log = logging.getLogger(__name__)

_PAGE_WIDTH = 2000  # as if each row had this many more cells, for pages of at most 2,000 rows


class _Predictions:
    """Those that can be had. A failed build or encoder must not keep people's labels in."""

    def __init__(self, service: Service, corpus: Corpus, *, propagate: bool) -> None:
        self._service = service
        self._propagate = propagate
        self._can_embed = True
        self._snapshot: Snapshot | None = None
        self.audit = np.zeros(0, int)  # serial numbers, with any that a filter drew and that count
        try:
            self._snapshot, project = projects.current(service, corpus, propagate=propagate)
            self.audit = self._snapshot.build.serials[project.design.audit]
        except Problem:
            if not builds.is_stuck(service, corpus):
                raise
        if self._snapshot and propagate:
            self._snapshot.model.propagation()  # now, while a failure can still be reported

    def of(self, found: dict[int, Document]) -> dict[int, tuple[Suggestion, dict[str, float]]]:
        """By serial number, a suggestion and each class's probability."""
        if not (snapshot := self._snapshot):
            return {}
        if not self._can_embed:
            is_built = snapshot.build.rows(np.array(list(found), int)) >= 0
            found = dict(compress(found.items(), is_built))
        try:
            matrix = predicting.probabilities(
                self._service, snapshot, found, propagate=self._propagate
            )
        except Problem as problem:
            if not (self._can_embed and snapshot.build.sources.encoders):
                raise
            log.warning("Documents that came after the build are not predicted. %s", problem)
            self._can_embed = False
            return self.of(found)
        names = list(snapshot.fit.corpus.classes.values())
        named = [dict(zip(names, row, strict=True)) for row in matrix.tolist()]
        pairs = zip(Suggestion.each(snapshot, matrix), named, strict=True)
        return dict(zip(found, pairs, strict=True))


def documents(
    service: Service, corpus: Corpus, form: str, where: Filter, *, propagate: bool
) -> Iterator[bytes]:
    """Labels of one instant and predictions of one model, however long the download takes."""
    predictions = _Predictions(service, corpus, propagate=propagate)
    labelling, _, teaching = service.truth.everything(corpus)
    now = time.time()
    corpus = labelling.corpus
    consensus = Consensus.of(corpus, labelling.votes.values())
    serials = labelling.states.serials(State.PRESENT)
    serials = serials[catalogue.passing(service, corpus, where, serials)]
    is_audit = labelling.states.mask(State.AUDIT)
    is_audit[predictions.audit] = True
    (label,) = named_answer(corpus, None)  # the column's name: `label` or `labels`
    columns = ["id", "text", label, f"predicted_{label}", "confidence", "source", "selectable"]
    columns += ["audit", "meta", "vector", "probabilities", "teachers", "votes"]
    columns += ["as_exported", "exported_at"]
    if not corpus.dimensions:
        columns.remove("vector")
    if not corpus.teachers:
        columns.remove("teachers")

    def rows(some: list[int]) -> Iterator[exports.Row]:
        found = service.truth.documents(corpus, some)
        vectors = service.truth.vectors(corpus, some)
        retractions = service.truth.retractions(corpus, some)
        predicted = predictions.of(found)
        unpredicted = Suggestion.none(corpus), None
        for serial, document in found.items():
            suggestion, probabilities = predicted.get(serial, unpredicted)
            has_opinion = suggestion.confidence is not None
            votes = labelling.votes.get(serial, [])
            given = named_answer(corpus, consensus.decide(votes))[label]
            exported_at = voting.export_time([*votes, *retractions.get(serial, [])], now)
            row = {
                "id": document.id,
                "text": document.text,
                label: given,
                f"predicted_{label}": suggestion.answer[label],
                "confidence": suggestion.confidence and round(suggestion.confidence, 4),
                "source": "human" if given is not None else "model" if has_opinion else None,
                "selectable": document.selectable,
                "audit": bool(is_audit[serial]),
                "meta": document.meta,
                "vector": np.frombuffer(vectors.get(serial, b""), "<f4").tolist(),
                "probabilities": probabilities,
                "teachers": {k: _shown(v) for k, v in answers.views(teaching, serial).items()},
                "votes": [_shown(VoteView.of(corpus, vote)) for vote in votes],
                "as_exported": given,
                "exported_at": msgspec.to_builtins(datetime.fromtimestamp(exported_at, UTC)),
            }
            yield {column: row[column] for column in columns}

    def pages() -> Iterator[list[exports.Row]]:
        n_probabilities = len(corpus.classes) * (1 + len(corpus.teachers))
        for part in blocks(len(serials), _PAGE_WIDTH + 10 * n_probabilities):
            yield list(rows(serials[part].tolist()))
        service.truth.refresh(corpus)  # had it been deleted meanwhile, rows would be missing

    return exports.WRITERS[form](columns, pages())


def _shown(view: VoteView | AnswerView) -> dict[str, Any]:
    fields = dict(vars(view))
    fields = fields.pop("answer") | fields
    return {k: v for k, v in fields.items() if v is not None and v is not False}


def classifier(service: Service, corpus: Corpus, *, propagate: bool) -> bytes:
    snapshot = projects.for_predictions(service, corpus, propagate=propagate)
    corpus = snapshot.fit.corpus
    if not corpus.classes:
        raise Conflict("The corpus has no classes yet, so there is no classifier. Add some labels.")
    encoders = snapshot.build.sources.encoders
    about = offline.About(
        corpus=corpus.name,
        version=corpus.version,
        classes=list(corpus.classes.values()),
        embeddings=encoders[0].name if encoders else None,
        encoders=encoders,
        propagate=propagate,
    )
    file = io.BytesIO()
    offline.save(file, snapshot.model, about)
    return file.getvalue()
