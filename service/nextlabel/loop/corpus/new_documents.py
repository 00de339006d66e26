"""A document as it is uploaded, and the id that it gets if it comes with none."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from nextlabel.errors import Conflict, quoted
from nextlabel.loop.corpus.votes import NewVote
from nextlabel.loop.indexing import own_vectors
from nextlabel.loop.service import Service
from nextlabel.loop.teachers.answers import NewAnswer
from nextlabel.store.records import Corpus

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


def ids_in(service: Service, corpus: Corpus, documents: Sequence[NewDocument]) -> list[str]:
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


def check_placeholders(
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
