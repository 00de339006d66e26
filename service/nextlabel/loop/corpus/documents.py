"""Adding, changing and removing documents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

from nextlabel.errors import IdTaken, TooLarge, UnknownDocument, listed, quoted
from nextlabel.learning.text.words import is_blank
from nextlabel.loop.corpus import limits, new_documents, updating, uploaded_votes, voting
from nextlabel.loop.corpus.new_documents import NewDocument, Place
from nextlabel.loop.corpus.updating import DocumentChange, Update
from nextlabel.loop.indexing import backlog, builds, own_vectors
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import roster
from nextlabel.store.connection import CHUNK
from nextlabel.store.edit import Edit
from nextlabel.store.records import Corpus, Document, State


@dataclass(frozen=True)
class Receipt:
    added: int
    known: int
    labelled: int
    outdated: int
    blank: int
    warnings: list[str]


def add(
    service: Service,
    name: str,
    documents: Sequence[NewDocument],
    place: Place,
    *,
    restore: bool = False,
    dry_run: bool = False,
) -> tuple[Corpus, Receipt]:
    change = partial(merge, service, documents=documents, place=place, restore=restore)
    corpus, receipt = service.truth.edit(name, change, dry_run=dry_run)
    if not dry_run:
        backlog.embed_if_few(service, corpus)
    return corpus, receipt


def merge(
    service: Service,
    edit: Edit,
    documents: Sequence[NewDocument],
    place: Place = "documents[{}]".format,
    *,
    restore: bool = False,
) -> Receipt:
    """Add the new documents and update the known ones, as a step of `edit`."""
    truth = service.truth
    corpus = edit.corpus
    ids = new_documents.ids_in(service, corpus, documents)
    new_documents.check_placeholders(service, corpus, ids, documents, place)
    serials = truth.serials(corpus, ids) if corpus.documents else {}
    stored, merged = _merged(service, corpus, ids, documents, serials, place)

    votes = uploaded_votes.gather(service, edit, ids, documents, place)
    for id_, given in votes.items():
        merged[id_], votes[id_] = uploaded_votes.noted(corpus, merged[id_], given)

    fresh = [document for id_, document in merged.items() if id_ not in stored]
    if (total := corpus.documents + len(fresh)) > (limit := service.settings.max_documents):
        raise TooLarge(f"{total:,} documents would pass NEXTLABEL_MAX_DOCUMENTS, {limit:,}.")
    before = {serials[id_]: document for id_, document in stored.items()}
    updated = updating.store(service, edit, before, {serials[i]: merged[i] for i in stored})
    serials.update(zip((document.id for document in fresh), edit.add_documents(fresh), strict=True))

    rows = zip(ids, documents, strict=True)
    placed = [(serials[id_], new) for id_, new in rows if new.vector or new.audit is not None]
    vectors = {serial: new.vector for serial, new in placed if new.vector}
    own_vectors.store(service, edit, vectors, len(fresh))
    if audits := {serial: new.audit for serial, new in placed if new.audit is not None}:
        drawn = set(truth.states(corpus).serials(State.AUDIT).tolist())
        for serial, is_audit in audits.items():
            if is_audit != (serial in drawn):
                edit.mark(serial, State.AUDIT, is_set=is_audit)
    by_serial = {serials[id_]: given for id_, given in votes.items()}
    outcome = voting.cast(service, edit, by_serial, restore=restore)
    rows = zip(ids, documents, strict=True)
    taught = {serials[id_]: new.teachers for id_, new in rows if new.teachers}
    of_fresh = {serial: each for serial, each in taught.items() if serial >= corpus.next_serial}
    roster.store_exported(service, edit, of_fresh)

    blank = sum(is_blank(new.text) and not new.vector for new in documents)
    known = len(documents) - len(fresh)
    return Receipt(len(fresh), known, outcome.labelled, outcome.outdated, blank, updated.warnings)


def _merged(
    service: Service,
    corpus: Corpus,
    ids: Sequence[str],
    documents: Sequence[NewDocument],
    serials: Mapping[str, int],
    place: Place,
) -> tuple[dict[str, Document], dict[str, Document]]:
    """By id: the known documents as they are, and both those and the new ones as they will be.

    A known one is left out if the upload cannot change it, so a repeated file is not held twice.
    """

    def stored_by_row() -> Iterator[Document | None]:
        for start in range(0, len(ids), CHUNK):
            some = ids[start : start + CHUNK]
            found = service.truth.scan(corpus, [serials[id_] for id_ in some if id_ in serials])
            yield from map({document.id: document for _, document in found}.get, some)

    before: dict[str, Document] = {}
    after: dict[str, Document] = {}
    rows = zip(ids, documents, stored_by_row(), strict=True)
    for position, (id_, new, stored) in enumerate(rows):
        if not stored:
            limits.check_document(service.settings, id_, new.text, place(position))
        old = after.get(id_) or stored or Document(id_, new.text)
        if new.text != old.text and not new.is_only_vector:
            _refuse_text(old, place(position))
        selectable = old.selectable if new.selectable is None else new.selectable
        meta = old.meta if new.meta is None else new.meta
        merged = Document(id_, old.text, selectable, meta, old.uploaded)
        if not stored:
            after[id_] = merged
        elif new.votes or updating.differ(old, merged):
            before[id_], after[id_] = stored, merged
    return before, after


def update(service: Service, name: str, changes: Sequence[DocumentChange]) -> tuple[Corpus, Update]:
    """Several changes to one document are made in order."""

    def change(edit: Edit) -> Update:
        serials = locate(service, edit.corpus, [each.id for each in changes])
        before = service.truth.documents(edit.corpus, list(serials.values()))
        after = dict(before)
        for each in changes:
            if (serial := serials[each.id]) in after:  # if it was just deleted, this starts over
                after[serial] = each.applied_to(after[serial])
        return updating.store(service, edit, before, after)

    return service.truth.edit(name, change)


def remove(service: Service, name: str, ids: Sequence[str]) -> tuple[Corpus, int]:
    """Their labels and answers go with them. An unknown id is taken to be gone already."""

    def change(edit: Edit) -> int:
        serials = list(service.truth.serials(edit.corpus, ids).values())
        edit.remove_documents(service.truth.documents(edit.corpus, serials))
        return len(serials)

    corpus, removed = service.truth.edit(name, change)
    builds.ensure(service, corpus)
    return corpus, removed


def locate(service: Service, corpus: Corpus, ids: Sequence[str]) -> dict[str, int]:
    """The serial numbers of documents that must all exist."""
    serials = service.truth.serials(corpus, ids)
    if unknown := [id_ for id_ in dict.fromkeys(ids) if id_ not in serials]:
        raise UnknownDocument(
            f"Corpus {quoted(corpus.name)} has no document with id {listed(unknown)}."
        )
    return serials


def _refuse_text(old: Document, place: str) -> NoReturn:
    raise IdTaken(
        f"{place}: The id {quoted(old.id)} already belongs to another text. "
        "Give this one a new id, or delete the other first."
    )
