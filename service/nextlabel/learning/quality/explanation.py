"""Which words drove a prediction, and which words tell of a class."""

import numpy as np
from scipy import special

from nextlabel.learning.arrays import Floats, Ints, top
from nextlabel.learning.index.vocabulary import is_showable
from nextlabel.learning.models.model import Model
from nextlabel.learning.text.words import is_word, tokenise

SHOWN = 5
_TRIED = 30
_READ = 5000  # tokens
_CLASS_WORDS = 8


def telling_words(
    model: Model, whole: str, vector: Floats | None, winner: int, *, propagate: bool
) -> list[tuple[str, float]]:
    """Words, and how far the log-odds of the `winner` class fall when each is taken out.

    The sentence vector is held as it is, so what it alone has noticed is not explained.
    """

    def log_odds(texts: list[str]) -> Floats:
        vectors = None if vector is None else np.tile(vector, (len(texts), 1))
        found = model.predict_new(model.index.features_of(texts, vectors), propagate=propagate)
        odds: Floats = special.logit(found[:, winner].astype(float).clip(1e-7, 1 - 1e-7))
        return odds

    tokens = tokenise(whole)[:_READ]
    words = list(dict.fromkeys(filter(is_word, tokens)))
    if len(words) > _TRIED:  # those that say most when they stand alone, either way
        alone = log_odds(words)
        words = [words[at] for at in top(abs(alone - np.median(alone)), _TRIED)]
    full, *lessened = log_odds([" ".join(t for t in tokens if t != w) for w in ["", *words]])
    falls = full - np.array(lessened)
    return [(words[at], float(falls[at])) for at in top(falls, SHOWN) if falls[at] > 0]


def class_words(model: Model, rows: Ints) -> list[list[str]]:
    """For each class, the words whose weights add most to its logit over these rows."""
    classifier, words = model.classifier, model.index.vocabulary.unigrams
    columns = classifier.columns[classifier.columns < len(words)]
    names = [words[column] for column in columns]
    reach = np.sqrt(model.index.features(rows).terms[:, columns].sum(axis=0))
    reach *= np.array([*map(is_showable, names)], bool)
    return [
        [names[at] for at in top(pull, _CLASS_WORDS) if pull[at] > 0]
        for pull in classifier.weights[: len(columns)].T * reach
    ]
