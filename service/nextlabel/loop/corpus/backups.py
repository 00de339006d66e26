"""Saving a corpus to a backup file. The file names classes and documents, and has no keys."""

from collections.abc import Iterator, Sequence
from typing import IO

import msgspec
import numpy as np

from nextlabel.formats import backup
from nextlabel.loop.service import Service
from nextlabel.store.answers import Form, TeacherAnswer
from nextlabel.store.connection import CHUNK
from nextlabel.store.readings import current_votes
from nextlabel.store.records import Corpus, Goal, State, Vote

COPIED = """
    created origin example preset open_classes multi_label embeddings encoders dimensions lexicon
    round round_labels
""".split()


def save(service: Service, name: str, file: IO[bytes]) -> None:
    """The labels and answers are those of one instant, so the service need not stop."""
    backup.write(file, _lines(service, service.truth.corpus(name)))


def _lines(service: Service, corpus: Corpus) -> Iterator[backup.Line]:
    labelling, priors, teaching = service.truth.everything(corpus)
    corpus, classes = labelling.corpus, labelling.corpus.classes

    def named(numbers: Sequence[int] | None) -> list[str] | None:
        # What a document was once uploaded with may be a class that has since been dropped.
        return None if numbers is None else [classes[n] for n in numbers if n in classes]

    def saved(votes: Sequence[Vote]) -> list[backup.Vote]:
        return [
            backup.Vote(
                v.annotator,
                named(v.classes),
                v.seconds,
                v.time,
                v.final,
                v.source,
                v.dated,
                v.comment,
            )
            for v in votes
        ]

    def saved_answer(answer: TeacherAnswer) -> backup.Answer:
        given = {classes[number]: p for number, p in sorted(answer.given.items())}
        if answer.form is Form.PROBABILITIES:
            return backup.Answer(probabilities=given)
        return backup.Answer(list(given), None if answer.form is Form.LABEL else answer.confidence)

    is_carried = set(corpus.round_classes) <= set(classes)
    poles = {pole: classes[n] for pole, n in (corpus.polarity or {}).items()} or None
    header = {field: getattr(corpus, field) for field in [*COPIED, "name"]}
    has_comments = any(vote.comment for votes in labelling.votes.values() for vote in votes)
    header["format"] = msgspec.structs.replace(corpus, has_comments=has_comments).format
    header["settings"] = corpus.settings | msgspec.structs.asdict(corpus.teamwork)
    header["aliases"] = {alias: classes[number] for alias, number in corpus.aliases.items()}
    header |= {"classes": list(classes.values()), "polarity": poles}
    header["teachers"] = sorted(corpus.teachers)
    header["descriptions"] = {classes[n]: text for n, text in corpus.descriptions.items()}
    header["rules"] = [
        backup.Rule(classes[rule.cause], classes[rule.effect], rule.implies)
        for rule in corpus.rules
    ]
    if (goal := corpus.goal) != Goal():
        target = None if goal.target is None else classes[goal.target]
        header["goal"] = msgspec.convert(
            {**msgspec.structs.asdict(goal), "target": target}, backup.Goal
        )
    header["favoured"] = named(corpus.current(corpus.favoured))
    round_classes = named(corpus.round_classes) if is_carried else None
    yield backup.Corpus(**header, round_classes=round_classes or [])

    serials = labelling.states.serials(State.PRESENT).tolist()
    is_audit = labelling.states.mask(State.AUDIT).tolist()
    is_filtered_audit = labelling.states.mask(State.FILTERED_AUDIT).tolist()
    reaches = {s: r.at(corpus.version) for s, r in service.leases.audit_reaches(corpus).items()}
    offer_times = service.leases.offer_times(corpus)
    for start in range(0, len(serials), CHUNK):
        some = serials[start : start + CHUNK]
        vectors = service.truth.vectors(corpus, some)
        retractions = service.truth.retractions(corpus, some)
        for serial, d in service.truth.documents(corpus, some).items():
            vector = np.frombuffer(vectors[serial], "<f4").tolist() if serial in vectors else None
            votes = labelling.votes.get(serial, [])
            voters = {vote.voter for vote in votes}  # one may have retracted since that instant
            yield backup.Document(
                id=d.id,
                text=d.text,
                selectable=d.selectable,
                audit=is_audit[serial],
                audit_reach=reaches.get(serial),
                offered=offer_times.get(serial),
                filtered_audit=is_filtered_audit[serial],
                meta=d.meta,
                vector=vector,
                uploaded=saved(current_votes(corpus, d.uploaded or [])),
                votes=saved(votes),
                retractions=saved(
                    [r for r in retractions.get(serial, []) if r.voter not in voters]
                ),
                teachers={k: saved_answer(v) for k, v in teaching.of_document(serial).items()},
            )
    for word, numbers in sorted(priors.words.items()):
        yield backup.Word(word, [classes[number] for number in numbers])
    if is_carried:
        for word, posterior in sorted(priors.carried.items()):
            yield backup.Carried(word, np.frombuffer(posterior, "<f4").tolist())
    service.truth.refresh(corpus)  # had it been deleted meanwhile, documents would be missing
