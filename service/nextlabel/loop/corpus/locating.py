"""The documents that a row of labels or answers is about: by its id, or else by its text."""

from collections.abc import Sequence
from typing import Protocol

from nextlabel.errors import IdTaken, Invalid, UnknownDocument, quoted
from nextlabel.formats.spellings import whole
from nextlabel.learning.text.words import canonical
from nextlabel.loop.corpus import documents
from nextlabel.loop.corpus.new_documents import Place
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, State

Serials = frozenset[int]


class Row(Protocol):
    @property
    def id(self) -> str | None: ...

    @property
    def text(self) -> str | None: ...


def each(service: Service, corpus: Corpus, rows: Sequence[Row], place: Place) -> list[Serials]:
    """A text beside an id must be that document's: another tool's ids can pass for ours."""
    serials = _by_id(service, corpus, [new.id for new in rows if new.id is not None])
    texts = (canonical(new.text) for new in rows if new.text is not None)
    found: dict[str, list[int]] = {text: [] for text in texts}
    if found:
        searched = [*serials.values()]
        if any(new.id is None for new in rows):
            searched = service.truth.states(corpus).serials(State.PRESENT).tolist()
        for serial, stored in service.truth.scan(corpus, searched):
            found.get(canonical(stored.text), []).append(serial)
    with_text = {text: frozenset(same) for text, same in found.items()}

    def find(position: int, new: Row) -> Serials:
        alike = None if new.text is None else with_text[canonical(new.text)]
        if new.id is None:
            if corpus.dimensions and not new.text:  # it would label all that are only a vector
                raise Invalid(f"{place(position)}: There is neither an id nor a text.")
            if not alike:
                raise UnknownDocument(
                    f"{place(position)}: There is no id, and no document has this text."
                )
            return alike
        if alike is not None and serials[new.id] not in alike:
            raise IdTaken(
                f"{place(position)}: The id {quoted(new.id)} belongs to another text. Name the "
                "right column with `id_column`, or leave that empty to go by the texts."
            )
        return frozenset([serials[new.id]])

    return [find(position, new) for position, new in enumerate(rows)]


def _by_id(service: Service, corpus: Corpus, ids: list[str]) -> dict[str, int]:
    """pandas writes the id 7 as 7.0 once its column has had a gap, and R writes 1e+05."""
    serials = service.truth.serials(corpus, ids)
    respelt = {id_: whole(id_) for id_ in ids if id_ not in serials}
    found = documents.locate(service, corpus, list(respelt.values()))
    return serials | {id_: found[number] for id_, number in respelt.items()}
