"""Which words to label next, each with some places where it occurs."""

import re
from dataclasses import dataclass

from nextlabel.learning.arrays import evenly_spaced
from nextlabel.learning.selection import word_queries
from nextlabel.loop.classes.names import Answer, named_answer
from nextlabel.loop.models import priors, snapshots
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus

_SNIPPETS = 3
_MARGIN = 60  # characters either side of the word


@dataclass(frozen=True)
class Snippet:
    id: str
    text: str


@dataclass(frozen=True)
class Item:
    word: str
    answer: Answer
    score: float
    snippets: list[Snippet]


@dataclass(frozen=True)
class Selection:
    items: list[Item]
    corpus: str
    version: int
    cold_start: bool


def select(service: Service, corpus: Corpus, n: int) -> Selection:
    snapshot = snapshots.current(service, corpus)
    corpus, answered = snapshot.fit.corpus, service.truth.words(corpus)
    proposals = word_queries.propose(snapshot.model, n, {*answered, *priors.entries_of(corpus, {})})
    places = [
        snapshot.build.serials[p.rows[evenly_spaced(len(p.rows), _SNIPPETS)]] for p in proposals
    ]
    found = service.truth.documents(corpus, [int(at) for serials in places for at in serials])
    numbers, items = list(corpus.classes), []
    for proposal, serials in zip(proposals, places, strict=True):
        documents = (found[at] for at in serials.tolist() if at in found)
        snippets = [Snippet(d.id, _around(proposal.word, d.text)) for d in documents]
        likely = None if proposal.likely is None else [numbers[proposal.likely]]
        items.append(Item(proposal.word, named_answer(corpus, likely), proposal.score, snippets))
    return Selection(items, corpus.name, corpus.version, not snapshot.model.has_opinion)


def _around(word: str, text: str) -> str:
    """The start of the text, if the word is there only in another Unicode form."""
    spelt = re.escape(word).replace("'", "['’]")
    match = re.search(rf"\b{spelt}\b", text, re.I) or re.search(spelt, text, re.I)
    start, end = match.span() if match else (0, _MARGIN)
    start, end = max(0, start - _MARGIN), end + _MARGIN
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
