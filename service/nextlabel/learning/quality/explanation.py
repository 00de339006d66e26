"""Which words drove a prediction, and which words tell of a class."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from scipy import sparse, special

from nextlabel.learning.arrays import Floats, Ints, Sparse, column_counts, evenly_spaced, top
from nextlabel.learning.index.index import Index
from nextlabel.learning.index.matrix import Shard
from nextlabel.learning.models.model import Model
from nextlabel.learning.text import phrases
from nextlabel.learning.text.phrases import Phrase
from nextlabel.learning.text.tokens import GivenVectors, Tokens, by_source
from nextlabel.learning.text.words import tokenise

SHOWN = 5
_MOST_TRIED = 30
_MOST_TOKENS = 5000
_PAIR_SAMPLE = 5000  # documents, in which pairs of unspaced characters are counted

_CLASS_WORDS = 8
_SHORTLIST = 60  # terms of a class, which leaves enough when overlapping ones are dropped
_MOST_LABELLED = 20_000  # that are counted
_FEWEST_LABELS = 5  # of a class that has words
_FEWEST_DOCUMENTS = 3  # of the class, that have the word
_LEAST_ODDS_RATIO = 2
_STANDARD_ERRORS = 3  # more than is usual, because thousands of words are tried
_JOINING_SHARE = 0.6  # of a pair's documents, which must have a pair that is joined to it


def telling_words(
    model: Model, text: str, vector: GivenVectors, column: int, *, propagate: bool
) -> list[tuple[str, float]]:
    """Words, and how far the log-odds of the class in `column` fall when each is taken out.

    `vector` is (dimensions,), or one such for each source. It is held as it is, so what only it
    noticed is not explained.
    """

    def log_odds(texts: list[str]) -> Floats:
        vectors = {name: np.tile(each, (len(texts), 1)) for name, each in by_source(vector).items()}
        predicted = model.predict_new(model.index.features_of(texts, vectors), propagate=propagate)
        odds: Floats = special.logit(predicted[:, column].astype(float).clip(1e-7, 1 - 1e-7))
        return odds

    tokens = tokenise(text)[:_MOST_TOKENS]
    universal = model.index.universal_words()
    distinct = dict.fromkeys(phrases.split(tokens, _pair_counts(model.index, tokens)))
    words = [word for word in distinct if not universal.issuperset(word)]
    if len(words) > _MOST_TRIED:  # keep those that say most when they stand alone, either way
        alone = log_odds([" ".join(word) for word in words])
        words = [words[i] for i in top(abs(alone - np.median(alone)), _MOST_TRIED)]
    without_each = [" ".join(phrases.without(tokens, word)) for word in words]
    odds = log_odds([" ".join(tokens), *without_each])
    falls = odds[0] - odds[1:]
    return [("".join(words[i]), float(falls[i])) for i in top(falls, SHOWN) if falls[i] > 0]


def _pair_counts(index: Index, tokens: list[str]) -> dict[Phrase, int]:
    """How many documents of a sample have each pair of unspaced characters in these tokens."""
    terms = index.vocabulary.counts(Tokens.read([" ".join(tokens)])).indices
    pairs = index.vocabulary.phrases(terms[terms >= index.vocabulary.n_unigrams])
    if not (columns := list(pairs)):
        return {}

    def count(shard: Shard, rows: Ints, _: int) -> Ints:
        return column_counts(shard.features.terms[rows][:, columns])

    by_shard = index.matrix.map_shards(evenly_spaced(len(index), _PAIR_SAMPLE), count)
    return dict(zip(pairs.values(), by_shard.total(np.asarray).tolist(), strict=True))


def class_words(model: Model, rows: Ints) -> list[list[str]]:
    """For each class, words that are clearly commoner in its documents than in the others.

    The documents are the labelled ones, and these rows with their predicted classes. The words' own
    weights would not do, since the model may rely on other views.
    """
    words: list[list[str]] = [[] for _ in range(model.task.n_classes)]
    if not len(known := _known_classes(model)):
        return words
    terms, classes = _documents(model, rows)
    totals = terms.sum(axis=0)
    showable = model.index.vocabulary.phrases(np.flatnonzero(totals >= _FEWEST_DOCUMENTS))
    names = list(showable.values())
    by_document = terms[:, list(showable)]
    by_term = by_document.T.tocsr()

    @cache
    def whole(term: int) -> Phrase:
        """A pair of characters is extended by the pairs that most of its documents have too."""
        if len(names[term]) == 1:
            return names[term]
        together = by_document[by_term[[term]].indices]
        usual = np.flatnonzero(column_counts(together) >= _JOINING_SHARE * together.shape[0])
        return phrases.extended(names[term], [names[i] for i in usual if len(names[i]) == 2])

    scores = _typicality(by_document, classes)
    for column in known:
        own = scores[[column]]
        best = own.indices[top(own.data, _SHORTLIST)]
        words[column] = _first_distinct(map(whole, best))
    return words


def _known_classes(model: Model) -> Ints:
    """The columns of the classes whose predictions rest on a teacher, or on enough labels."""
    if not model.has_opinion:
        return np.zeros(0, int)
    if any(len(teacher.answers) for teacher in model.index.teachers.each):
        return np.arange(model.task.n_classes)
    return np.flatnonzero(model.labels.targets.sum(axis=0) >= _FEWEST_LABELS)


def _documents(model: Model, rows: Ints) -> tuple[Sparse, Sparse]:
    """(documents, terms) and (documents, classes), of zeros and ones."""
    labels = model.labels[evenly_spaced(len(model.labels.rows), _MOST_LABELLED)]
    unlabelled = np.setdiff1d(rows, model.labels.rows)
    predicted = Sparse(model.decide(model.predict(unlabelled)), dtype=np.float32)
    features = model.index.matrix.features(np.concatenate([labels.rows, unlabelled]))
    terms = features.terms[:, : len(model.index.vocabulary.codes)]  # other sparse views follow
    return terms.sign(), sparse.vstack([labels.targets, predicted], format="csr")


def _typicality(presence: Sparse, classes: Sparse) -> Sparse:
    """(classes, terms), with an entry only where the term is clearly commoner in the class.

    It is a lower bound on the log odds ratio, times the log of the class's documents that have the
    term. The bound keeps out common words and flukes, and the count prefers the familiar.
    """
    counts = (classes.T @ presence).tocoo()
    class_sizes = classes.sum(axis=0)[counts.row]
    inside = counts.data
    outside = presence.sum(axis=0)[counts.col] - inside
    others = classes.shape[0] - class_sizes
    # The 2 × 2 table, with one added to each cell so that none is empty.
    table = 1 + np.array([inside, outside, class_sizes - inside, others - outside], float)
    log_ratio = np.log(table[0] * table[3] / (table[1] * table[2]))
    bound = log_ratio - _STANDARD_ERRORS * np.sqrt((1 / table).sum(axis=0))

    is_clear = (
        (inside >= _FEWEST_DOCUMENTS) & (log_ratio >= np.log(_LEAST_ODDS_RATIO)) & (bound > 0)
    )
    scores = (bound * np.log(table[0]))[is_clear]
    return Sparse((scores, (counts.row[is_clear], counts.col[is_clear])), shape=counts.shape)


def _first_distinct(ranked: Iterable[Phrase]) -> list[str]:
    shown: list[Phrase] = []
    for phrase in ranked:
        if not any(phrases.overlap(phrase, earlier) for earlier in shown):
            shown.append(phrase)
        if len(shown) == _CLASS_WORDS:
            break
    return ["".join(phrase) for phrase in shown]
