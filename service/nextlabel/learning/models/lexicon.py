"""What labelled words teach: priors for the graph (section II-D), and hints for a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np

from nextlabel.learning.arrays import Floats, evenly_spaced, group_means, indicators, row_shares
from nextlabel.learning.index.features import Features
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.models.training import Examples
from nextlabel.learning.text.tokens import Tokens
from nextlabel.learning.text.words import is_negation, tokenise

_MOST_HINTS = 200
_SHARED_LENGTH = 0.5  # of the features of a text of several words, where a document has 1
_SAMPLE = 50_000


def word_priors(
    vocabulary: Vocabulary,
    n_classes: int,
    lexicon: Mapping[str, Sequence[int]],
    carried: Mapping[str, Floats] | None = None,
) -> Floats:
    """F⁰: a word's classes in `lexicon`, else its posterior `carried` from a round, else uniform.

    An entry is read like any text, so `not good` is about `NOT_good`. One of several words, as
    a Chinese word is here, gives each of them an equal share of its weight.
    """
    words = vocabulary.unigrams
    background = np.full((len(words), n_classes), 1 / max(1, n_classes), np.float32)
    for column, word in enumerate(words):
        if carried and word in carried:
            background[column] = carried[word]

    entries = np.zeros((len(lexicon), n_classes), np.float32)
    for row, classes in enumerate(lexicon.values()):
        entries[row, list(classes)] = 1 / len(classes)
    tokens = [tokenise(entry) for entry in lexicon]
    sizes = np.array([max(1, sum(not is_negation(t) for t in each)) for each in tokens], np.float32)
    holders = vocabulary.counts(Tokens.read(lexicon))[:, : len(words)].sign().T.tocsr()
    votes = holders @ (entries / sizes[:, None])
    # In a phrase, a negation has done its work by marking the words after it.
    negations = [column for column, word in enumerate(words) if is_negation(word)]
    votes[negations] = holders[negations] @ (entries * np.c_[[len(each) == 1 for each in tokens]])
    if n_classes == 2:
        _oppose_negated(votes, words)
    return row_shares(votes + (1 - votes.sum(axis=1, keepdims=True)).clip(min=0) * background)


def hints(index: Index, n_classes: int, lexicon: Mapping[str, Sequence[int]]) -> Examples:
    """Each word that the corpus has is a text of its class. If many, they share texts."""
    by_class: dict[int, list[str]] = {}
    known = set(index.vocabulary.unigrams)
    for word in sorted(w for w in lexicon if w in known or not known.isdisjoint(tokenise(w))):
        for column in lexicon[word]:
            by_class.setdefault(column, []).append(word)
    most = max(1, _MOST_HINTS // max(1, len(by_class)))
    bags = [(c, words[i::most]) for c, words in by_class.items() for i in range(len(words[:most]))]
    bags.sort(key=lambda bag: len(bag[1]))
    lone = [words[0] for _, words in bags if len(words) == 1]
    # Each is on its own line, so that they form no pairs and negate nothing.
    shared = index.features_of("\n".join(words) for _, words in bags[len(lone) :])
    features = Features.stack([_in_context(index, lone), shared * _SHARED_LENGTH])
    return Examples(features, indicators([[c] for c, _ in bags], n_classes), are_labels=False)


def _in_context(index: Index, entries: list[str]) -> Features:
    """A word has no topic or vector to speak of, so it takes the mean of its documents'."""
    words, own = index.vocabulary.unigrams, index.features_of(entries)
    used = [c for c in np.unique(own.terms.indices) if c < len(words) and words[c] != "\n"]
    rows = evenly_spaced(len(index), _SAMPLE)
    of_words = group_means(index.matrix.links(rows)[:, used].T, index.matrix.dense(rows))
    return replace(own, dense=group_means(own.terms[:, used], of_words))


def _oppose_negated(votes: Floats, words: list[str]) -> None:
    """Where `good` is listed and `not good` is not, `NOT_good` takes the other class."""
    columns = {word: column for column, word in enumerate(words)}
    for column in np.flatnonzero(votes.any(axis=1)):
        negated = columns.get(f"NOT_{words[column]}")
        if negated is not None and not votes[negated].any():
            votes[negated] = votes[column, ::-1]


@cache
def vader() -> dict[str, bool]:
    """The words of VADER's lexicon (Hutto and Gilbert 2014), and whether each is positive."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    entries = (line.split("\t")[:2] for line in lines)
    return {word: float(valence) > 0 for word, valence in entries if word.isalpha()}
