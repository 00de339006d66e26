"""Labelled words as examples for a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nextlabel.learning.arrays import evenly_spaced, group_means, indicators
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.models.training import Examples
from nextlabel.learning.text.words import tokenise

_MOST_HINTS = 200
_SHARED_LENGTH = 0.5  # of the features of an example of several words, where a document has 1
_SAMPLE = 50_000


def word_hints(index: Index, n_classes: int, lexicon: Mapping[str, Sequence[int]]) -> Examples:
    """Each word that the corpus has is an example of its class. If many, they share examples."""
    known = set(index.vocabulary.unigrams)
    by_class: dict[int, list[str]] = {}
    for word in sorted(lexicon):
        if word in known or not known.isdisjoint(tokenise(word)):
            for column in lexicon[word]:
                by_class.setdefault(column, []).append(word)

    per_class = max(1, _MOST_HINTS // max(1, len(by_class)))
    groups = [
        (column, words[start::per_class])
        for column, words in by_class.items()
        for start in range(min(per_class, len(words)))
    ]
    groups.sort(key=lambda group: len(group[1]))
    single = [words[0] for _, words in groups if len(words) == 1]
    # Each word is on its own line, so that none negates another or forms a bigram with it.
    shared = ["\n".join(words) for _, words in groups if len(words) > 1]
    features = [_in_context(index, single), index.features_of(shared) * _SHARED_LENGTH]
    targets = indicators([[column] for column, _ in groups], n_classes)
    return Examples(Features.stack(features), targets, are_labels=False)


def _in_context(index: Index, entries: list[str]) -> Features:
    """A word alone has no topic or vector to speak of, so it takes the mean of its documents'."""
    features = index.features_of(entries)
    words = index.vocabulary.unigrams
    used = [c for c in np.unique(features.terms.indices) if c < len(words) and words[c] != "\n"]
    rows = evenly_spaced(len(index), _SAMPLE)
    word_means = group_means(index.matrix.links(rows)[:, used].T, index.matrix.dense(rows))
    return replace(features, dense=group_means(features.terms[:, used], word_means))
