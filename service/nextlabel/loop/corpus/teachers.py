"""Taking, listing and deleting teachers' answers. Nothing is fitted here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from nextlabel.errors import (
    Conflict,
    Invalid,
    RowsDisagree,
    UnknownAnnotator,
    UnknownClass,
    listed,
    quoted,
)
from nextlabel.loop import paging
from nextlabel.loop.classes.edits import Classes
from nextlabel.loop.corpus import labels, locating, voting
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import answers, roster
from nextlabel.loop.teachers.answers import AnswerView, NewAnswer, Place
from nextlabel.store.answers import TeacherAnswer
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, State

UnknownClasses = Literal["refuse", "add", "skip"]


@dataclass(frozen=True, slots=True)
class DocumentAnswer:
    """For the document with this id or, in a file that has no ids, for those with this text."""

    id: str | None
    answer: NewAnswer
    text: str | None = None


@dataclass(frozen=True)
class Receipt:
    accepted: int
    added_classes: list[str]


@dataclass(frozen=True)
class Conversion:
    moved: int
    skips: int
    decisions: int


def post(
    service: Service,
    name: str,
    teacher: str,
    given: Sequence[DocumentAnswer],
    place: Place,
    *,
    is_file: bool = False,
    unknown_classes: UnknownClasses | None = None,
    dry_run: bool = False,
) -> tuple[Corpus, Receipt]:
    roster.check_name(teacher)
    every = [each.answer for each in given]

    def change(edit: Edit) -> Receipt:
        before = edit.corpus
        located = locating.each(service, before, given, place)
        kept = _settle_classes(service, edit, every, place, unknown_classes)
        numbered = answers.numbered(edit.corpus, [every[i] for i in kept], lambda i: place(kept[i]))
        by_serial: dict[int, TeacherAnswer] = {}
        for position, answer in zip(kept, numbered, strict=True):
            for serial in located[position]:
                if is_file and by_serial.get(serial, answer) != answer:
                    raise RowsDisagree(
                        f"{place(position)}: An earlier row gives this document another answer. "
                        "A teacher has one for each document."
                    )
                by_serial[serial] = answer
        roster.store(service, edit, teacher, by_serial)
        added = [each for n, each in edit.corpus.classes.items() if n not in before.classes]
        return Receipt(len(kept), added)

    return service.truth.edit(name, change, dry_run=dry_run)


def _settle_classes(
    service: Service,
    edit: Edit,
    every: Sequence[NewAnswer],
    place: Place,
    policy: UnknownClasses | None,
) -> Sequence[int]:
    """Deal with the names that are no class's. Returns the positions of the answers to keep."""
    if not (unknown := answers.unknown_names(edit.corpus, every)):
        return range(len(every))
    is_known = [unknown.keys().isdisjoint(answer.names) for answer in every]
    if policy == "skip":
        return [position for position in range(len(every)) if is_known[position]]
    if policy is None and not edit.corpus.classes and _list_the_classes(every):
        policy = "add"
    if policy != "add" or not edit.corpus.open_classes:
        raise UnknownClass(f"{place(is_known.index(False))}: {_refusal(edit.corpus, unknown)}")
    classes = Classes(service, edit)
    for name in unknown:
        classes.id(name, "unknown_classes")
    return range(len(every))


def _list_the_classes(every: Sequence[NewAnswer]) -> bool:
    """Whether all have probabilities for the same classes, none of which can then be a slip."""
    first = set(every[0].probabilities or ())
    return len(first) > 1 and all(set(answer.names) == first for answer in every)


def _refusal(corpus: Corpus, unknown: Counter[str]) -> str:
    shown = [f"{quoted(name)} ({count:,}×)" for name, count in unknown.most_common(20)]
    names = ", ".join(shown) + (", …" if len(unknown) > len(shown) else "")
    way = "repeat this with ?unknown_classes=add" if corpus.open_classes else "PATCH `classes`"
    return (
        f"The answers name what is not a class of this corpus: {names}. Its classes are: "
        f"{listed(corpus.classes.values())}. To make these classes, {way}. To leave those answers "
        "out, use ?unknown_classes=skip."
    )


def page(
    service: Service, name: str, teacher: str, limit: int, cursor: str | None = None
) -> Page[tuple[str, AnswerView]]:
    """Each item is a document's id and its answer."""
    corpus = service.truth.corpus(name)
    roster.require(corpus, teacher)
    rest = service.truth.states(corpus).serials(State.PRESENT, start=paging.number(cursor))
    serials = list(islice(service.truth.answered(corpus, teacher, rest.tolist()), limit + 1))
    following = str(serials.pop()) if len(serials) > limit else None
    _, teaching = service.truth.said_of(corpus, serials)
    items = [
        (document.id, AnswerView.of(teaching.corpus, answer))
        for serial, document in service.truth.scan(corpus, serials)
        if (answer := teaching.answer(teacher, serial))
    ]
    return Page(items, following)


def convert(service: Service, name: str, teacher: str, annotator: str) -> tuple[Corpus, Conversion]:
    """Make an annotator's labels a teacher's answers. A final decision is a lead's, and stays."""
    roster.check_name(teacher)

    def change(edit: Edit) -> Conversion:
        edit.depend_on_votes()
        every = service.truth.labelling(edit.corpus).votes
        own = [(s, v) for s, votes in every.items() for v in votes if v.annotator == annotator]
        votes = {serial: vote.classes for serial, vote in own if not vote.final}
        if not votes and teacher not in edit.corpus.teachers:  # or else it may be a repeat
            raise _nothing_to_move(
                annotator, {v.annotator for each in every.values() for v in each}
            )
        moved = {s: TeacherAnswer.of_label(c) for s, c in votes.items() if c is not None}
        roster.store(service, edit, teacher, _unanswered(service, edit, teacher, moved))
        voting.retract(service, edit, list(votes), annotator, even_final=False)
        return Conversion(len(moved), len(votes) - len(moved), len(own) - len(votes))

    return service.truth.edit(name, change)


def _nothing_to_move(annotator: str, annotators: set[str]) -> Invalid:
    message = labels.no_labels(annotator, annotators, "move")
    if annotator and "" in annotators:
        message += ' For the labels that name no annotator, send "annotator": null.'
    return UnknownAnnotator(message)


def _unanswered(
    service: Service, edit: Edit, teacher: str, moved: dict[int, TeacherAnswer]
) -> dict[int, TeacherAnswer]:
    """An answer that the teacher has already stays, and must say the same as the label."""
    edit.depend_on_answers()
    corpus = edit.corpus
    _, every = service.truth.all_answers(corpus, teacher)
    stored = {int(serial): answer for serial, answer in every.items()}
    n_different = 0
    for serial in moved.keys() & stored.keys():
        chosen = answers.decide(corpus, TeacherAnswer.decode(corpus, stored[serial]))
        n_different += set(chosen or ()) != moved[serial].given.keys()
    if n_different:
        raise Conflict(
            f"Teacher {quoted(teacher)} has other answers for {n_different:,} of these documents. "
            "To keep both, give the annotator a teacher's name of its own."
        )
    return {serial: answer for serial, answer in moved.items() if serial not in stored}


def delete(service: Service, name: str, teacher: str) -> None:
    def change(edit: Edit) -> None:
        roster.require(edit.corpus, teacher)
        edit.remove_teacher(teacher)

    service.truth.edit(name, change)
