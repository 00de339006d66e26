"""What is left to label."""

from dataclasses import dataclass

import numpy as np

from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus, Document, State


@dataclass(frozen=True)
class Remaining:
    count: int  # selectable documents with no label
    first: Document | None


def report(service: Service, corpus: Corpus) -> Remaining:
    serials = np.flatnonzero(service.truth.states(corpus).mask(State.SELECTABLE, State.LABELLED))
    documents = service.truth.documents(corpus, serials[:1].tolist())
    return Remaining(len(serials), next(iter(documents.values()), None))
