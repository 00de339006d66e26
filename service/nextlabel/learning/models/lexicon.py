"""Labelled words as priors for the graph (section II-D of the paper)."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np

from nextlabel.learning.arrays import Floats, row_shares
from nextlabel.learning.index.vocabulary import Vocabulary
from nextlabel.learning.text.tokens import Tokens
from nextlabel.learning.text.words import is_negation, tokenise


def word_priors(
    vocabulary: Vocabulary,
    n_classes: int,
    lexicon: Mapping[str, Sequence[int]],
    carried: Mapping[str, Floats] | None = None,
) -> Floats:
    """F⁰, as (unigrams, classes).

    A word's prior is its classes in `lexicon`, or else its posterior as `carried` from the last
    round, or else uniform. An entry is read like any text, so `not good` is about `NOT_good`. An
    entry of several tokens, as a Chinese word is, gives each an equal share of its weight.
    """
    words = vocabulary.unigrams
    fallback = np.full((len(words), n_classes), 1 / max(1, n_classes), np.float32)
    for column, word in enumerate(words):
        if carried and word in carried:
            fallback[column] = carried[word]

    entry_classes = np.zeros((len(lexicon), n_classes), np.float32)
    for row, classes in enumerate(lexicon.values()):
        entry_classes[row, list(classes)] = 1 / len(classes)
    entry_tokens = [tokenise(entry) for entry in lexicon]
    sizes = [max(1, sum(not is_negation(token) for token in each)) for each in entry_tokens]
    entries_of_word = vocabulary.counts(Tokens.read(lexicon))[:, : len(words)].sign().T.tocsr()
    priors = entries_of_word @ (entry_classes / np.array(sizes, np.float32)[:, None])

    # In a phrase, a negation only marks the words after it. Alone, it is a word like any other.
    negations = [column for column, word in enumerate(words) if is_negation(word)]
    is_alone = np.array([len(each) == 1 for each in entry_tokens], bool)
    priors[negations] = entries_of_word[negations] @ (entry_classes * is_alone[:, None])
    if n_classes == 2:
        _oppose_negated(priors, words)

    unassigned = (1 - priors.sum(axis=1, keepdims=True)).clip(min=0)
    return row_shares(priors + unassigned * fallback)


def _oppose_negated(priors: Floats, words: list[str]) -> None:
    """Where `good` is listed and `not good` is not, `NOT_good` takes the other class."""
    columns = {word: column for column, word in enumerate(words)}
    for column in np.flatnonzero(priors.any(axis=1)):
        negated = columns.get(f"NOT_{words[column]}")
        if negated is not None and not priors[negated].any():
            priors[negated] = priors[column, ::-1]


@cache
def vader() -> dict[str, bool]:
    """The words of VADER's lexicon (Hutto and Gilbert 2014), and whether each is positive."""
    lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    entries = (line.split("\t")[:2] for line in lines)
    return {word: float(valence) > 0 for word, valence in entries if word.isalpha()}
