"""Taking, listing and retracting labels. These writes are cheap: nothing is fitted here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from nextlabel.errors import UnknownAnnotator, listed, quoted
from nextlabel.loop import paging
from nextlabel.loop.classes.edits import Classes
from nextlabel.loop.corpus import locating, voting
from nextlabel.loop.corpus.new_documents import Place
from nextlabel.loop.corpus.votes import NewVote, VoteView
from nextlabel.loop.corpus.voting import Retracted
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.store.connection import CHUNK
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, State, Vote


@dataclass(frozen=True, slots=True)
class NewLabel:
    """Of the document with this id or, in a file that has no ids, of those with this text."""

    id: str | None
    vote: NewVote
    text: str | None = None


@dataclass(frozen=True)
class LabelView:
    id: str
    vote: VoteView


def post(
    service: Service,
    name: str,
    labels: Sequence[NewLabel],
    place: Place,
    *,
    is_file: bool,
    restore: bool,
    dry_run: bool = False,
) -> tuple[Corpus, voting.Outcome]:
    def change(edit: Edit) -> voting.Outcome:
        classes = Classes(service, edit)
        votes: dict[int, voting.Given] = {}
        located = locating.each(service, edit.corpus, labels, place)
        for position, serials in enumerate(located):
            where = place(position)
            new = labels[position].vote.given(partial(classes.ids, place=where))
            for serial in serials:
                voting.gather(
                    edit.corpus, votes.setdefault(serial, {}), new, where, is_file=is_file
                )
        return voting.cast(service, edit, votes, restore=restore)

    return service.truth.edit(name, change, dry_run=dry_run)


def retract(
    service: Service, name: str, ids: Sequence[str], annotator: str | None, *, even_final: bool
) -> tuple[Corpus, Retracted]:
    """Remove one annotator's labels and skips of these documents, or everyone's."""

    def change(edit: Edit) -> Retracted:
        serials = list(service.truth.serials(edit.corpus, ids).values())
        return voting.retract(service, edit, serials, annotator, even_final=even_final)

    return service.truth.edit(name, change)


def retract_all(
    service: Service, name: str, annotator: str, *, even_final: bool
) -> tuple[Corpus, Retracted]:
    """Remove every label and skip that this annotator has given so far.

    It does not start over when a vote arrives, or a busy team could hold it up for good. A vote
    that it does not see was not acknowledged before it began, and so counts as said after it.
    """

    def change(edit: Edit) -> Retracted:
        serials = []
        annotators: set[str] = set()
        for _, serial, votes in _scan(service, edit.corpus, start=0, first_read=CHUNK):
            own = {vote.annotator for vote in votes}
            annotators |= own
            if annotator in own:
                serials.append(serial)
        # With earlier retractions, this may be a repeat.
        if not (serials or service.truth.has_retracted(edit.corpus, annotator)):
            raise UnknownAnnotator(no_labels(annotator, annotators, "retract"))
        return voting.retract(service, edit, serials, annotator, even_final=even_final)

    return service.truth.edit(name, change)


def annotators(service: Service, corpus: Corpus) -> set[str]:
    """Those who are named in any vote."""
    scanned = _scan(service, corpus, start=0, first_read=CHUNK)
    return {vote.annotator for _, _, votes in scanned for vote in votes} - {""}


def no_labels(annotator: str, annotators: set[str], action: str) -> str:
    """The message for a name that may be mistyped. `annotators` are those who have votes."""
    if annotator:
        message = f"annotator: {quoted(annotator)} has no labels to {action}."
    else:
        message = f"annotator: There are no labels without an annotator to {action}."
    if named := sorted(annotators - {""}):
        message += f" The annotators are: {listed(named)}."
    return message


def page(
    service: Service, name: str, limit: int, cursor: str | None = None, annotator: str | None = None
) -> Page[LabelView]:
    """Everyone's votes, or one annotator's.

    A page can end amid the votes of a document, so a cursor is `serial.votes already given`.
    """
    start, _, given = (cursor or "").partition(".")
    first = paging.number(start), paging.number(given)
    corpus = service.truth.corpus(name)

    def matches() -> Iterator[tuple[int, int, VoteView]]:
        for now, serial, votes in _scan(service, corpus, first[0], first_read=limit + 1):
            wanted = (vote for vote in votes if annotator in (None, vote.annotator))
            for position, vote in enumerate(wanted):
                if (serial, position) >= first:
                    yield serial, position, VoteView.of(now, vote)

    found = list(islice(matches(), limit + 1))
    following = "{}.{}".format(*found.pop()[:2]) if len(found) > limit else None
    serials = list({serial for serial, _, _ in found})
    ids = {serial: document.id for serial, document in service.truth.scan(corpus, serials)}
    items = [LabelView(ids[serial], view) for serial, _, view in found if serial in ids]
    return Page(items, following)


def _scan(
    service: Service, corpus: Corpus, start: int, first_read: int
) -> Iterator[tuple[Corpus, int, list[Vote]]]:
    """Each document's votes from this serial number on, with the corpus that has their classes.

    Reads double in size, so that a short page reads little and a rare annotator takes few reads.
    """
    rest = service.truth.states(corpus).serials(State.VOTED, start=start)
    size = min(first_read, CHUNK)
    while len(rest):
        corpus, found = service.truth.votes(corpus, rest[:size].tolist())
        for serial, votes in found.items():
            yield corpus, serial, votes
        rest = rest[size:]
        size = min(2 * size, CHUNK)
