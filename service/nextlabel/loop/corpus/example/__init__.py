"""The corpus of `serve --demo`: a project in mid-flight, on made-up reviews of kitchen goods."""

from collections.abc import Sequence

from nextlabel.loop.corpus import documents, registering
from nextlabel.loop.corpus.example import reviews, simulation
from nextlabel.loop.corpus.example.reviews import Review
from nextlabel.loop.corpus.new_documents import NewDocument
from nextlabel.loop.corpus.registering import Registration
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus

NAME = "example"
_OPTIONS = {
    "classes": reviews.CLASSES,
    "lexicon": "vader",
    "settings": {"audit_share": 0.2, "overlap_share": 0.25},
}


def register(service: Service) -> None:
    """A corpus that already has the name is left as it is, unless this was stopped half-way.

    It takes two writes, because the audit's keys depend on the registration. Each is atomic, and
    changes nothing if another replica has just made it.
    """
    found = service.truth.find(NAME)
    if found and not _lacks_labels(found):
        return
    written = reviews.write()
    if not found:
        registering.register(service, _registration(written))
    _add_labels(service, service.truth.corpus(NAME), written)


def _lacks_labels(corpus: Corpus) -> bool:
    """Whether it has had only the first write. Earlier releases' example had no teacher."""
    return corpus.example and corpus.version == 1 and simulation.TEACHER in corpus.teachers


def _registration(written: Sequence[Review]) -> Registration:
    answers = {row: {simulation.TEACHER: each} for row, each in simulation.answers(written).items()}
    unlabelled = [
        NewDocument(review.text, _id(row), meta=review.meta, teachers=answers.get(row))
        for row, review in enumerate(written)
    ]
    return Registration(NAME, documents=unlabelled, options=_OPTIONS, example=True)


def _add_labels(service: Service, corpus: Corpus, written: Sequence[Review]) -> None:
    done = simulation.labelling(corpus, written)
    labelled = [
        NewDocument(written[row].text, _id(row), votes, audit=row in done.audit)
        for row, votes in done.votes.items()
    ]
    documents.add(service, NAME, labelled, "documents[{}]".format)


def _id(row: int) -> str:
    return f"r{row + 1}"
