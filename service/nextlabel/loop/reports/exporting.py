"""Taking the result away: the labels with predictions for the rest, and the classifier."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from nextlabel import offline
from nextlabel.errors import Conflict
from nextlabel.formats import exports
from nextlabel.learning.arrays import blocks
from nextlabel.loop.classes.names import named_answer
from nextlabel.loop.corpus.consensus import Consensus
from nextlabel.loop.corpus.votes import VoteView
from nextlabel.loop.models import predicting, snapshots
from nextlabel.loop.models.predicting import Suggestion
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, State, Vote

_PAGE_WIDTH = 2000  # as if each row had this many more cells, for pages of at most 2,000 rows


def documents(service: Service, corpus: Corpus, form: str, *, propagate: bool) -> Iterator[bytes]:
    """Labels of one instant and predictions of one model, however long the download takes."""
    snapshot, labelling = snapshots.current(service, corpus), service.truth.labelling(corpus)
    corpus, model = labelling.corpus, snapshot.model
    if propagate:
        model.propagation()  # now, while a failure can still be reported
    decide, names = (
        Consensus.of(corpus, labelling.votes.values()).decide,
        [*snapshot.fit.corpus.classes.values()],
    )
    serials, is_audit = labelling.states.serials(State.PRESENT), labelling.states.mask(State.AUDIT)
    (label,) = named_answer(corpus, None)
    columns = ["id", "text", label, f"predicted_{label}", "confidence", "source", "selectable"]
    columns += [
        "audit",
        "meta",
        *["vector"] * bool(corpus.dimensions),
        "probabilities",
        "votes",
        "as_exported",
    ]

    def shown(vote: Vote) -> dict[str, Any]:
        fields = dict(vars(VoteView.of(corpus, vote)))
        return {
            name: value
            for name, value in (fields.pop("answer") | fields).items()
            if value is not None and value is not False
        }

    def rows(some: list[int]) -> Iterator[exports.Row]:
        found, own = service.truth.documents(corpus, some), service.truth.vectors(corpus, some)
        matrix = predicting.probabilities(service, snapshot, found, propagate=propagate)
        guesses = zip(Suggestion.each(snapshot, matrix), matrix.tolist(), strict=True)
        for (at, document), (guess, odds) in zip(found.items(), guesses, strict=True):
            given = decide(votes := labelling.votes.get(at, []))
            row = {
                "id": document.id,
                "text": document.text,
                **named_answer(corpus, given),
                f"predicted_{label}": guess.answer[label],
                "confidence": guess.confidence and round(guess.confidence, 4),
                "source": "human" if given is not None else "model" if model.has_opinion else None,
                "selectable": document.selectable,
                "audit": bool(is_audit[at]),
                "meta": document.meta,
                "vector": np.frombuffer(own.get(at, b""), "<f4").tolist(),
                "probabilities": dict(zip(names, odds, strict=True)),
                "votes": list(map(shown, votes)),
                "as_exported": named_answer(corpus, given)[label],
            }
            yield {column: row[column] for column in columns}

    def pages() -> Iterator[list[exports.Row]]:
        for part in blocks(len(serials), _PAGE_WIDTH + 10 * len(names)):
            yield list(rows(serials[part].tolist()))
        service.truth.refresh(corpus)  # had it been deleted meanwhile, rows would be missing

    return exports.WRITERS[form][0](columns, pages())


def classifier(service: Service, corpus: Corpus, *, propagate: bool) -> bytes:
    snapshot = snapshots.current(service, corpus)
    if not (corpus := snapshot.fit.corpus).classes:
        raise Conflict("The corpus has no classes yet, so there is no classifier. Add some labels.")
    about = offline.About(
        corpus=corpus.name,
        version=corpus.version,
        classes=list(corpus.classes.values()),
        embeddings=corpus.embeddings,
        propagate=propagate,
    )
    offline.save(file := io.BytesIO(), snapshot.model, about)
    return file.getvalue()
