"""Building the index of a corpus from its documents."""

import hashlib
from dataclasses import dataclass

import numpy as np

from nextlabel.learning import Index, Recipe
from nextlabel.learning.arrays import Ints
from nextlabel.loop.service import Service
from nextlabel.store.derived import Slot
from nextlabel.store.records import Corpus, State


@dataclass(frozen=True)
class Build:
    index: Index
    serials: Ints  # of each row, ascending
    digest: str  # equal for builds that have the same rows and columns

    def rows(self, serials: Ints) -> Ints:
        """The row of each document, or −1 for one that came after this build."""
        rows = np.searchsorted(self.serials, serials)
        found = np.searchsorted(self.serials, serials, side="right") > rows
        return np.where(found, rows, -1)


def current(service: Service, corpus: Corpus) -> Build:
    slot = Slot(corpus, Build)
    return service.derived.get(slot, "", corpus.revision, lambda: _build(service, corpus))


def _build(service: Service, corpus: Corpus) -> tuple[int, Build]:
    recipe = Recipe(**corpus.settings)
    present = service.truth.states(corpus).serials(State.PRESENT).tolist()
    documents = service.truth.documents(corpus, present)
    serials = np.fromiter(documents, np.int64)
    index = Index.build([document.text for document in documents.values()], recipe)
    digest = hashlib.sha256(serials.tobytes() + repr(recipe.indexing).encode()).hexdigest()[:16]
    return corpus.revision, Build(index, serials, digest)
