"""Adding, changing and removing documents."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

from msgspec import Struct
from msgspec.structs import replace

from nextlabel.errors import Conflict, IdTaken, TooLarge, UnknownDocument, listed, quoted
from nextlabel.learning.text.words import is_blank
from nextlabel.loop.classes.edits import Classes
from nextlabel.loop.corpus import limits, updating, voting
from nextlabel.loop.corpus.updating import DocumentChange, Update
from nextlabel.loop.corpus.votes import NewVote
from nextlabel.loop.corpus.voting import Given, GivenVote, Origin
from nextlabel.loop.indexing import backlog, builds, own_vectors
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import roster
from nextlabel.loop.teachers.answers import NewAnswer
from nextlabel.store.edit import Edit
from nextlabel.store.readings import current_votes
from nextlabel.store.records import Corpus, Document, State

Place = Callable[[int], str]  # names a position in an upload, for an error message


class NewDocument(Struct, frozen=True, omit_defaults=True, gc=False):
    """None leaves a field of a known document as it is."""

    text: str
    id: str | None = None
    votes: list[NewVote] = []
    selectable: bool | None = None
    meta: dict[str, Any] | None = None
    vector: Sequence[float] | None = None
    audit: bool | None = None
    teachers: dict[str, NewAnswer] | None = None  # from an export. A known document keeps its own

    @property
    def is_only_vector(self) -> bool:
        return bool(self.vector) and not self.text

    def content(self) -> bytes:
        """What tells it from other documents, apart from its id."""
        return own_vectors.packed(self.vector or ()) if self.is_only_vector else self.text.encode()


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
    ids = _ids_in(service, corpus, documents)
    _check_placeholders(service, corpus, ids, documents, place)
    serials = truth.serials(corpus, ids) if corpus.documents else {}
    before = truth.documents(corpus, list(serials.values()))
    stored = {document.id: document for document in before.values()}

    merged: dict[str, Document] = {}
    for position, (id_, new) in enumerate(zip(ids, documents, strict=True)):
        if id_ not in stored:
            limits.check_document(service.settings, id_, new.text, place(position))
        old = merged.get(id_) or stored.get(id_) or Document(id_, new.text)
        if new.text != old.text and not new.is_only_vector:
            _refuse_text(old, place(position))
        selectable = old.selectable if new.selectable is None else new.selectable
        meta = old.meta if new.meta is None else new.meta
        merged[id_] = Document(id_, old.text, selectable, meta, old.uploaded)

    votes = _votes(service, edit, ids, documents, place)
    for id_, given in votes.items():
        merged[id_], votes[id_] = _note_upload(corpus, merged[id_], given)

    fresh = [document for id_, document in merged.items() if id_ not in stored]
    if (total := corpus.documents + len(fresh)) > (limit := service.settings.max_documents):
        raise TooLarge(f"{total:,} documents would pass NEXTLABEL_MAX_DOCUMENTS, {limit:,}.")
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
    taught = {serials[id_]: new.teachers for id_, new in rows if new.teachers and id_ not in stored}
    roster.store_exported(service, edit, taught)

    blank = sum(is_blank(new.text) and not new.vector for new in documents)
    known = len(documents) - len(fresh)
    return Receipt(len(fresh), known, outcome.labelled, outcome.outdated, blank, updated.warnings)


def _votes(
    service: Service, edit: Edit, ids: Sequence[str], documents: Sequence[NewDocument], place: Place
) -> dict[str, Given]:
    classes = Classes(service, edit)
    votes: dict[str, Given] = {}
    for position, (id_, document) in enumerate(zip(ids, documents, strict=True)):
        for vote in document.votes:
            where = place(position)
            new = vote.given(partial(classes.ids, place=where))
            voting.gather(edit.corpus, votes.setdefault(id_, {}), new, where, is_file=True)
    return votes


def _note_upload(corpus: Corpus, document: Document, given: Given) -> tuple[Document, Given]:
    """The document with its undated votes noted, and the votes with their repeats marked.

    The same file again must not undo a correction or a retraction that was made since. Nor must
    that file without its comments. With a new comment, it changes only a label that still stands.
    """
    before = {vote.voter: vote for vote in current_votes(corpus, document.uploaded or [])}
    noted, marked = dict(before), dict(given)
    for voter, new in given.items():
        if new.origin is Origin.UNDATED:
            note, last = replace(new.vote, seconds=None, source=None), before.get(voter)
            if last and note in (last, replace(last, comment=None)):
                marked[voter] = GivenVote(new.vote, Origin.REPEAT)
                continue
            if last and note == replace(last, comment=note.comment):
                marked[voter] = GivenVote(new.vote, Origin.COMMENT)
            noted[voter] = note
    if noted != before:
        document = replace(document, uploaded=list(noted.values()))
    return document, marked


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


def ids_of(documents: Sequence[NewDocument]) -> Iterator[str]:
    """A missing id comes from the content and its occurrence, so a repeated upload adds nothing.

    Occurrences are counted for each annotator: their rows for one text are one document.
    """
    seen: Counter[tuple[str, str | None]] = Counter()
    for document in documents:
        if document.id is None:
            digest = _digest(document.content())
            key = digest, document.votes[0].annotator if len(document.votes) == 1 else None
            seen[key] += 1
            yield f"{digest}-{seen[key]}"
        else:
            yield document.id


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _ids_in(service: Service, corpus: Corpus, documents: Sequence[NewDocument]) -> list[str]:
    """As `ids_of`, but a row that is only a vector may be stored under the id of its empty text.

    So it is if it first came without the vector, or if release 6f7c60f stored it.
    """
    ids = list(ids_of(documents))
    if not any(new.id is None and new.is_only_vector for new in documents):
        return ids
    text_ids = list(ids_of([replace(new, vector=None) for new in documents]))
    differing = [position for position, id_ in enumerate(ids) if id_ != text_ids[position]]
    stored = own_vectors.by_id(service, corpus, [text_ids[position] for position in differing])
    for position in differing:
        if stored.get(text_ids[position]) in (own_vectors.NONE, documents[position].content()):
            ids[position] = text_ids[position]
    return ids


def _check_placeholders(
    service: Service,
    corpus: Corpus,
    ids: Sequence[str],
    documents: Sequence[NewDocument],
    place: Place,
) -> None:
    """A text that comes with several vectors is a placeholder, and does not identify a document.

    So a row that has no id must not replace the vector of another row with that text.
    """
    given: dict[str, dict[int, bytes]] = defaultdict(dict)  # by text, and then by position
    for position, new in enumerate(documents):
        if new.id is None and new.text and new.vector:
            given[new.text][position] = own_vectors.packed(new.vector)
    first_two = {text: [f"{_digest(text.encode())}-{n}" for n in (1, 2)] for text in given}
    wanted = {id_ for pair in first_two.values() for id_ in pair}
    wanted.update(ids[position] for vectors in given.values() for position in vectors)
    stored = own_vectors.by_id(service, corpus, list(wanted))

    for text, vectors in given.items():
        before = [stored[id_] for id_ in first_two[text] if id_ in stored]
        if own_vectors.are_alike(before) and own_vectors.are_alike(list(vectors.values())):
            continue
        for position, vector in vectors.items():
            if not own_vectors.are_alike([stored.setdefault(ids[position], vector), vector]):
                raise Conflict(
                    f"{place(position)}: The text {quoted(text)} comes with several vectors, so "
                    "it cannot tell this document from others. Give the rows ids, or no text."
                )
