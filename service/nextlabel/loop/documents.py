"""Adding, listing and removing documents."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from nextlabel.errors import Conflict, Invalid, TooLarge, listed, quoted
from nextlabel.learning.text import is_blank
from nextlabel.loop import builds, consensus, paging, vectors
from nextlabel.loop.classes import Answer, Classes, answer
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, Document, State, Vote

Place = Callable[[int], str]  # names a position in an upload, for an error message


@dataclass(frozen=True, slots=True)
class NewDocument:
    """None leaves a field of a known document as it is."""

    text: str
    id: str | None = None
    label: str | list[str] | None = None
    selectable: bool | None = None
    meta: dict[str, Any] | None = None
    vector: Sequence[float] | None = None


@dataclass(frozen=True)
class Receipt:
    added: int
    known: int
    labelled: int
    blank: int


@dataclass(frozen=True)
class DocumentView:
    id: str
    text: str
    answer: Answer
    state: str
    selectable: bool
    meta: dict[str, Any]


def add(
    service: Service, name: str, documents: Sequence[NewDocument], place: Place
) -> tuple[Corpus, Receipt]:
    return service.truth.edit(name, lambda edit: merge(service, edit, documents, place))


def merge(
    service: Service,
    edit: Edit,
    documents: Sequence[NewDocument],
    place: Place = "documents[{}]".format,
) -> Receipt:
    """Add the new documents and update the known ones, as a step of `edit`."""
    truth, corpus, classes = service.truth, edit.corpus, Classes(service, edit)
    ids = list(ids_of(documents))
    serials = truth.serials(corpus, ids)
    stored = {d.id: d for d in truth.documents(corpus, list(serials.values())).values()}

    merged: dict[str, Document] = {}
    given: dict[str, list[int]] = {}
    for position, (id_, new) in enumerate(zip(ids, documents, strict=True)):
        old = merged.get(id_) or stored.get(id_) or Document(id_, new.text)
        _check_text(service, new, old, place(position))
        label = old.uploaded
        if new.label is not None:
            label = classes.ids(new.label, place(position))
            if given.setdefault(id_, label) != label:
                raise Conflict(
                    f"{place(position)}: An earlier row gives {quoted(id_)} another label."
                )
        selectable = old.selectable if new.selectable is None else new.selectable
        meta = old.meta if new.meta is None else new.meta
        merged[id_] = Document(id_, new.text, selectable, meta, label)

    fresh = [document for id_, document in merged.items() if id_ not in stored]
    if (total := corpus.documents + len(fresh)) > (limit := service.settings.max_documents):
        raise TooLarge(f"{total:,} documents would pass NEXTLABEL_MAX_DOCUMENTS, {limit:,}.")
    edit.update_documents({serials[i]: merged[i] for i in stored if merged[i] != stored[i]})
    serials.update(zip((document.id for document in fresh), edit.add_documents(fresh), strict=True))

    own = {serials[id_]: new.vector for id_, new in zip(ids, documents, strict=True) if new.vector}
    vectors.store(service, edit, own, len(fresh))

    # The same file again must not undo a correction or a retraction that was made since.
    labelled = [
        document
        for id_, document in merged.items()
        if document.uploaded != (stored[id_].uploaded if id_ in stored else None)
    ]
    now = time.time()
    for document in labelled:
        edit.cast(serials[document.id], Vote("", document.uploaded, None, now))
    blank = sum(is_blank(new.text) for new in documents)
    return Receipt(len(fresh), len(documents) - len(fresh), len(labelled), blank)


def remove(service: Service, name: str, ids: Sequence[str]) -> tuple[Corpus, int]:
    """Their labels go with them. An unknown id is taken to be gone already."""

    def change(edit: Edit) -> int:
        serials = list(service.truth.serials(edit.corpus, ids).values())
        edit.remove_documents(service.truth.documents(edit.corpus, serials))
        return len(serials)

    corpus, removed = service.truth.edit(name, change)
    builds.ensure(service, corpus)
    return corpus, removed


def page(service: Service, name: str, limit: int, cursor: str | None = None) -> Page[DocumentView]:
    corpus = service.truth.corpus(name)
    serials = paging.by_serial(service, corpus, State.PRESENT, limit, cursor)
    corpus, votes = service.truth.votes(corpus, serials.items)
    items = []
    for serial, document in service.truth.documents(corpus, serials.items).items():
        decided = consensus.decide(corpus, votes.get(serial, []))
        state = (
            "unlabelled" if serial not in votes else "skipped" if decided is None else "labelled"
        )
        id_, text, selectable, meta, _ = msgspec.structs.astuple(document)
        items.append(
            DocumentView(id_, text, answer(corpus, decided), state, selectable, meta or {})
        )
    return Page(items, serials.next)


def locate(service: Service, corpus: Corpus, ids: Sequence[str]) -> dict[str, int]:
    """The serial numbers of documents that must all exist."""
    serials = service.truth.serials(corpus, ids)
    if unknown := [id_ for id_ in dict.fromkeys(ids) if id_ not in serials]:
        raise Invalid(f"Corpus {quoted(corpus.name)} has no document with id {listed(unknown)}.")
    return serials


def check_length(service: Service, text: str, place: str) -> None:
    if len(text) > (limit := service.settings.max_text_length):
        raise TooLarge(
            f"{place}: The text has {len(text):,} characters, and NEXTLABEL_MAX_TEXT_LENGTH is "
            f"{limit:,}."
        )


def _check_text(service: Service, new: NewDocument, old: Document, place: str) -> None:
    check_length(service, new.text, place)
    if new.text != old.text:
        raise Conflict(
            f"{place}: The id {quoted(old.id)} already belongs to another text. "
            "Give this one a new id, or delete the other first."
        )


def ids_of(documents: Sequence[NewDocument]) -> Iterator[str]:
    """A missing id comes from the text and its occurrence, so a repeated upload adds nothing."""
    seen: Counter[str] = Counter()
    for document in documents:
        if document.id is None:
            digest = hashlib.sha256(document.text.encode()).hexdigest()[:16]
            seen[digest] += 1
            yield f"{digest}-{seen[digest]}"
        else:
            yield document.id
