"""Listing and searching documents."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from nextlabel.errors import Invalid
from nextlabel.learning.text.words import normalise, tokenise
from nextlabel.loop import paging
from nextlabel.loop.classes.names import Answer, named_answer
from nextlabel.loop.corpus import consensus
from nextlabel.loop.paging import Page
from nextlabel.loop.service import Service
from nextlabel.store.records import State

STATES = {  # what a document in each has, and lacks
    "unlabelled": (State.PRESENT, State.VOTED),
    "labelled": (State.LABELLED, None),
    "skipped": (State.VOTED, State.LABELLED),
}


@dataclass(frozen=True)
class SearchQuery:
    limit: int
    cursor: str | None = None
    q: str = ""
    state: str | None = None


@dataclass(frozen=True)
class DocumentView:
    id: str
    text: str
    answer: Answer
    state: str
    selectable: bool
    audit: bool
    meta: dict[str, Any]


def page(service: Service, name: str, query: SearchQuery) -> Page[DocumentView]:
    """A search reads the texts, not the index: that drops rare words, which are its whole point."""
    corpus, start = service.truth.corpus(name), paging.number(query.cursor)
    states, has_terms = service.truth.states(corpus), _matcher(query.q)
    wanted = states.mask(*STATES.get(query.state or "", (State.PRESENT, None)))
    serials = (np.flatnonzero(wanted[start:]) + start)[: None if query.q else query.limit + 1]
    matches = (
        each for each in service.truth.scan(corpus, serials.tolist()) if has_terms(each[1].text)
    )
    found = dict(islice(matches, query.limit + 1))
    following = str(found.popitem()[0]) if len(found) > query.limit else None
    if not query.q and len(serials) > query.limit:  # even if one was deleted a moment ago
        following = following or str(serials[-1] + 1)

    corpus, votes = service.truth.votes(corpus, list(found))
    labels, is_audit, items = consensus.labels(service, corpus, votes), states.mask(State.AUDIT), []
    for at, d in found.items():
        state = "unlabelled" if at not in votes else "skipped" if labels[at] is None else "labelled"
        label, audit = named_answer(corpus, labels.get(at)), bool(is_audit[at])
        items.append(DocumentView(d.id, d.text, label, state, d.selectable, audit, d.meta or {}))
    return Page(items, following)


def _matcher(q: str) -> Callable[[str], bool]:
    """Whether a text has every term of `q` as whole words or, before a `*`, as their start."""
    terms = [(tokenise(term.removesuffix("*")), term.endswith("*")) for term in q.split()]
    if not all(tokens for tokens, _ in terms):
        raise Invalid("q: Each term needs a letter, a digit or a sign, as in `refund* late`.")
    clues = [tokens[0] for tokens, _ in terms]
    phrases = [" " + " ".join(tokens) + " " * (not is_start) for tokens, is_start in terms]

    def has_terms(whole: str) -> bool:
        normal = normalise(whole)
        if not all(clue in normal for clue in clues):
            return False
        spaced = f" {' '.join(tokenise(whole))} "
        return all(phrase in spaced for phrase in phrases)

    return has_terms if terms else lambda _: True
