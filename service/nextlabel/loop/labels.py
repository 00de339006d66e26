"""Taking, listing and retracting labels. These writes are cheap: nothing is fitted here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from nextlabel.loop import documents, paging
from nextlabel.loop.classes import Answer, Classes, answer
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, State, Vote


@dataclass(frozen=True, slots=True)
class NewLabel:
    id: str
    label: str | list[str] | None = None  # None is a skip
    annotator: str | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class LabelView:
    id: str
    answer: Answer
    skip: bool
    annotator: str | None
    seconds: float | None
    time: datetime


def post(service: Service, name: str, labels: Sequence[NewLabel]) -> Corpus:
    def change(edit: Edit) -> None:
        serials = documents.locate(service, edit.corpus, [label.id for label in labels])
        classes, now, latest = Classes(service, edit), time.time(), {}
        for position, new in enumerate(labels):
            chosen = None if new.label is None else classes.ids(new.label, f"labels[{position}]")
            vote = Vote(new.annotator or "", chosen, new.seconds, now)
            latest[serials[new.id], vote.annotator] = vote
        for (serial, _), vote in latest.items():
            edit.cast(serial, vote)

    return service.truth.edit(name, change)[0]


def retract(
    service: Service, name: str, ids: Sequence[str], annotator: str | None
) -> tuple[Corpus, int]:
    """Remove one annotator's labels and skips of these documents, or everyone's."""

    def change(edit: Edit) -> int:
        serials = list(service.truth.serials(edit.corpus, ids).values())
        for serial in serials:
            edit.retract(serial, annotator)
        _, votes = service.truth.votes(edit.corpus, serials)
        return sum(annotator in (None, vote.annotator) for cast in votes.values() for vote in cast)

    return service.truth.edit(name, change)


def page(service: Service, name: str, limit: int, cursor: str | None = None) -> Page[LabelView]:
    """A page can end amid the votes of a document, so a cursor is `serial.votes already given`."""
    start, _, given = (cursor or "").partition(".")
    first = paging.number(start), paging.number(given)
    corpus = service.truth.corpus(name)
    serials = paging.by_serial(service, corpus, State.VOTED, limit + 1, start)
    corpus, votes = service.truth.votes(corpus, serials.items)
    views = [
        ((serial, position), _view(corpus, document.id, vote))
        for serial, document in service.truth.documents(corpus, list(votes)).items()
        for position, vote in enumerate(votes[serial])
        if (serial, position) >= first
    ]
    following = "{}.{}".format(*views[limit][0]) if len(views) > limit else serials.next
    return Page([view for _, view in views[:limit]], following)


def _view(corpus: Corpus, id_: str, vote: Vote) -> LabelView:
    label, is_skip = answer(corpus, vote.classes), vote.classes is None
    when = datetime.fromtimestamp(vote.time, UTC)
    return LabelView(id_, label, is_skip, vote.annotator or None, vote.seconds, when)
