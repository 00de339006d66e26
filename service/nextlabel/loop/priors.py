"""What a corpus knows apart from its labels: its lexicon and its descriptions of the classes."""

import numpy as np

from nextlabel.learning import Examples, Index, lexicon
from nextlabel.learning.arrays import Floats
from nextlabel.loop import vectors
from nextlabel.loop.classes import columns, polarity
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


def hints(service: Service, corpus: Corpus, index: Index) -> list[Examples]:
    """For the `default` preset: a class's description is one more text of it, as are its words."""
    if corpus.preset == "paper":
        return []
    by_class: dict[int, list[str]] = {}
    for word, classes in sorted(_entries(corpus, service.truth.words(corpus)).items()):
        for column in classes:
            by_class.setdefault(column, []).append(word)
    found = []
    if by_class:  # each on its own line, so that they form no pairs and negate nothing
        features = index.features_of("\n".join(words) for words in by_class.values())
        found.append(Examples(features, np.array(list(by_class)), are_labels=False))
    if texts := list(corpus.descriptions.values()):
        features = index.features_of(texts, vectors.of_texts(service, corpus, texts))
        described = [columns(corpus)[number] for number in corpus.descriptions]
        found.append(Examples(features, np.array(described), are_labels=False))
    return found


def word_priors(service: Service, corpus: Corpus, index: Index) -> Floats | None:
    """For the `paper` preset: the priors of the graph's words."""
    if corpus.preset != "paper":
        return None
    priors, order = service.truth.priors(corpus), list(corpus.classes)
    # A class added since the round has no posterior, so then every word starts afresh.
    then, carried = priors.corpus.round_classes, None
    if set(then) == set(order):
        stored = np.frombuffer(b"".join(priors.carried.values()), "<f4")
        posteriors = stored.reshape(len(priors.carried), len(then))[:, [*map(then.index, order)]]
        carried = dict(zip(priors.carried, posteriors, strict=True))
    entries = _entries(corpus, priors.words)
    return lexicon.word_priors(index.vocabulary, len(order), entries, carried)


def _entries(corpus: Corpus, words: dict[str, list[int]]) -> dict[str, list[int]]:
    """`words` can be a moment newer than `corpus`, and so have a class that it lacks."""
    where, entries = columns(corpus), {}
    if poles := polarity(corpus):
        for word, is_positive in lexicon.vader().items():
            entries[word] = [where[poles["positive" if is_positive else "negative"]]]
    for word, classes in words.items():
        if known := [where[number] for number in classes if number in where]:
            entries[word] = known
    return entries
