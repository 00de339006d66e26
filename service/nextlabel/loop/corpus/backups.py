"""A corpus to a backup file and back. The file names classes and documents, and has no keys."""

import uuid
from collections.abc import Iterator, Sequence
from typing import IO, TypeVar

import msgspec
import numpy as np

from nextlabel.errors import Conflict, Malformed, quoted
from nextlabel.formats import backup
from nextlabel.learning import Recipe
from nextlabel.loop.service import Service
from nextlabel.store.connection import CHUNK
from nextlabel.store.edit import Edit
from nextlabel.store.readings import current_votes
from nextlabel.store.records import Corpus, Document, Rule, State, Teamwork, Vote, check_name

T = TypeVar("T")

_COPIED = """
    created origin example preset open_classes multi_label embeddings dimensions lexicon round
    round_labels
""".split()


def save(service: Service, name: str, file: IO[bytes]) -> None:
    """The labels are those of one instant, so the service need not stop."""
    backup.write(file, _lines(service, service.truth.corpus(name)))


def _lines(service: Service, corpus: Corpus) -> Iterator[backup.Line]:
    labelling, priors = service.truth.everything(corpus)
    corpus, classes = labelling.corpus, labelling.corpus.classes

    def named(numbers: Sequence[int] | None) -> list[str] | None:
        # What a document was once uploaded with may be a class that has since been dropped.
        return None if numbers is None else [classes[n] for n in numbers if n in classes]

    def saved(votes: Sequence[Vote]) -> list[backup.Vote]:
        return [
            backup.Vote(v.annotator, named(v.classes), v.seconds, v.time, v.final, v.source)
            for v in votes
        ]

    is_carried = set(corpus.round_classes) <= set(classes)
    poles = {pole: classes[n] for pole, n in (corpus.polarity or {}).items()} or None
    header = {field: getattr(corpus, field) for field in [*_COPIED, "name"]}
    header["settings"] = corpus.settings | msgspec.structs.asdict(corpus.teamwork)
    header["aliases"] = {alias: classes[number] for alias, number in corpus.aliases.items()}
    header |= {"classes": list(classes.values()), "polarity": poles}
    header["descriptions"] = {classes[n]: text for n, text in corpus.descriptions.items()}
    header["rules"] = [
        backup.Rule(classes[rule.cause], classes[rule.effect], rule.implies)
        for rule in corpus.rules
    ]
    round_classes = named(corpus.round_classes) if is_carried else None
    yield backup.Corpus(**header, round_classes=round_classes or [])

    serials = labelling.states.serials(State.PRESENT).tolist()
    is_audit = labelling.states.mask(State.AUDIT).tolist()
    for start in range(0, len(serials), CHUNK):
        some = serials[start : start + CHUNK]
        vectors = service.truth.vectors(corpus, some)
        for serial, d in service.truth.documents(corpus, some).items():
            vector = np.frombuffer(vectors[serial], "<f4").tolist() if serial in vectors else None
            uploaded = saved(current_votes(corpus, d.uploaded or []))
            votes = saved(labelling.votes.get(serial, []))
            yield backup.Document(
                d.id, d.text, d.selectable, is_audit[serial], d.meta, vector, uploaded, votes
            )
    for word, numbers in sorted(priors.words.items()):
        yield backup.Word(word, [classes[number] for number in numbers])
    if is_carried:
        for word, posterior in sorted(priors.carried.items()):
            yield backup.Carried(word, np.frombuffer(posterior, "<f4").tolist())
    service.truth.refresh(corpus)  # had it been deleted meanwhile, documents would be missing


def restore(service: Service, file: IO[bytes], name: str | None = None) -> Corpus:
    """All or nothing, and never over a corpus that exists."""
    header, lines = backup.read(file)
    ids = {each: number for number, each in enumerate(header.classes)}

    def number(class_: str) -> int:
        if class_ not in ids:
            raise Malformed(f"The backup uses a class that it does not list: {quoted(class_)}.")
        return ids[class_]

    def stored(vote: backup.Vote) -> Vote:
        classes = None if vote.classes is None else sorted(map(number, vote.classes))
        return Vote(vote.annotator, classes, vote.seconds, vote.time, vote.final, vote.source)

    blank = Corpus(
        **{field: getattr(header, field) for field in _COPIED},
        name=name or header.name,
        uid=uuid.uuid4().hex,
        settings=_settings(header, Recipe).settings,
        teamwork=_settings(header, Teamwork),
        aliases={alias: number(each) for alias, each in header.aliases.items()},
        classes=dict(enumerate(header.classes)),
        descriptions={number(each): text for each, text in header.descriptions.items()},
        rules=[Rule(number(r.cause), number(r.effect), r.implies) for r in header.rules],
        next_class=len(header.classes),
        polarity={pole: number(each) for pole, each in (header.polarity or {}).items()} or None,
        round_classes=list(map(number, header.round_classes)),
    )
    saved = [line for line in lines if isinstance(line, backup.Document)]
    if len({document.id for document in saved}) < len(saved):
        raise Malformed("The backup has two documents with the same id.")
    if any(len(document.vector or ()) != (header.dimensions or 0) for document in saved):
        raise Malformed("The backup has a document whose vector is not of its `dimensions`.")

    labels = (v.classes for document in saved for v in document.votes if v.classes is not None)
    if not header.multi_label and any(len(classes) != 1 for classes in labels):
        raise Malformed(
            "The backup has a label that is not of one class, and is not `multi_label`."
        )

    def change(edit: Edit) -> None:
        if edit.corpus.uid != blank.uid:
            raise Conflict(
                f"Corpus {quoted(blank.name)} exists. Delete it, or give another --name."
            )
        if not edit.is_new:
            return  # it landed, and only the acknowledgement was lost
        documents = [
            Document(d.id, d.text, d.selectable, d.meta, [*map(stored, d.uploaded)] or None)
            for d in saved
        ]
        placed = dict(zip(edit.add_documents(documents), saved, strict=True))
        edit.put_vectors(
            {
                serial: np.array(d.vector, "<f4").tobytes()
                for serial, d in placed.items()
                if d.vector
            }
        )
        for serial, document in placed.items():
            if document.audit:
                edit.mark(serial, State.AUDIT, is_set=True)
            for vote in document.votes:
                edit.cast(serial, stored(vote))
        words = (line for line in lines if isinstance(line, backup.Word))
        edit.put_words({line.word: list(map(number, line.classes)) for line in words})
        carried = (line for line in lines if isinstance(line, backup.Carried))
        edit.carry({line.word: np.array(line.probabilities, "<f4").tobytes() for line in carried})

    return service.truth.edit(check_name(blank.name), change, new=blank)[0]


def _settings(header: backup.Corpus, kind: type[T]) -> T:
    try:
        return msgspec.convert(header.settings | {"preset": header.preset}, kind)
    except msgspec.ValidationError as error:
        raise Malformed(f"The backup's settings are not valid: {error}.") from None
