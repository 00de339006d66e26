"""What a corpus knows apart from its labels: its lexicon and its descriptions of the classes."""

import numpy as np

from nextlabel.learning import Examples, Index
from nextlabel.learning.arrays import Floats, indicators
from nextlabel.learning.models import lexicon
from nextlabel.learning.models.hints import word_hints
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.loop.classes.names import class_columns, polarity
from nextlabel.loop.indexing import embeddings
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.service import Service
from nextlabel.store.records import Corpus


def hints(
    service: Service, corpus: Corpus, build: Build, words: dict[str, list[int]]
) -> list[Examples]:
    """A class's description is one more text of it, as is each word."""
    if not PRESETS[corpus.preset].uses_hints:
        return []
    examples = []
    n_classes = len(corpus.classes)
    if entries := entries_of(corpus, words):
        examples.append(word_hints(build.index, n_classes, entries))
    if texts := list(corpus.descriptions.values()):
        vectors = embeddings.of_descriptions(service, corpus, build.sources)
        features = build.index.features_of(texts, vectors)
        described = [[class_columns(corpus)[number]] for number in corpus.descriptions]
        examples.append(Examples(features, indicators(described, n_classes), are_labels=False))
    return examples


def word_priors(service: Service, corpus: Corpus, index: Index) -> Floats | None:
    """The priors of the graph's words, if any has one."""
    priors = service.truth.priors(corpus)
    order = list(corpus.classes)
    entries = entries_of(corpus, priors.words)
    if not (entries or priors.carried):
        return None
    # A class added since the round has no posterior, so then every word starts afresh.
    round_classes = priors.corpus.round_classes
    carried = None
    if set(round_classes) == set(order):
        stored = np.frombuffer(b"".join(priors.carried.values()), "<f4")
        stored = stored.reshape(len(priors.carried), len(round_classes))
        posteriors = stored[:, [round_classes.index(number) for number in order]]
        carried = dict(zip(priors.carried, posteriors, strict=True))
    return lexicon.word_priors(index.vocabulary, len(order), entries, carried)


def entries_of(corpus: Corpus, words: dict[str, list[int]]) -> dict[str, list[int]]:
    """`words` can be a moment newer than `corpus`, and so have a class that it lacks."""
    columns = class_columns(corpus)
    entries = {}
    if poles := polarity(corpus):
        for word, is_positive in lexicon.vader().items():
            entries[word] = [columns[poles["positive" if is_positive else "negative"]]]
    for word, classes in words.items():
        if known := [columns[number] for number in classes if number in columns]:
            entries[word] = known
    return entries
