"""Which words drove a prediction: those without which it would be least sure."""

import numpy as np
from scipy import special

from nextlabel.learning import text
from nextlabel.learning.arrays import Floats, top
from nextlabel.learning.model import Model

SHOWN = 5
_TRIED = 30
_READ = 5000  # tokens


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

    tokens = text.tokenise(whole)[:_READ]
    words = list(dict.fromkeys(filter(text.is_word, tokens)))
    if len(words) > _TRIED:  # those that say most when they stand alone, either way
        alone = log_odds(words)
        words = [words[at] for at in top(abs(alone - np.median(alone)), _TRIED)]
    full, *lessened = log_odds([" ".join(t for t in tokens if t != w) for w in ["", *words]])
    falls = full - np.array(lessened)
    return [(words[at], float(falls[at])) for at in top(falls, SHOWN) if falls[at] > 0]
