import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextlabel.learning import Index, Recipe
from nextlabel.learning.text.words import (
    STOP_WORDS,
    TokenKind,
    is_negation,
    is_word,
    text_digest,
    token_kind,
    tokenise,
)


def paper(texts, **settings):
    return Index.build(texts, Recipe.of("paper", **settings))


def unigrams(sentence, **settings):
    return set(paper([sentence], **settings).vocabulary.unigrams)


@pytest.mark.parametrize(
    ("sentence", "tokens"),
    [
        ("Don’t STOP, ok?", ["don't", "stop", ",", "ok", "?"]),
        ("今天是个阴天", list("今天是个阴天")),
        ("iPhone很好", ["iphone", "很", "好"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("ＡＢＣ 1 2", ["abc", "1", "2"]),
        ("so😀good", ["so", "😀", "good"]),
    ],
)
def test_tokens_in_any_script(sentence, tokens):
    assert tokenise(sentence) == tokens


def test_a_word_is_the_same_in_nfc_and_nfd():
    composed, decomposed = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
    assert composed != decomposed
    assert unigrams(f"{composed} {decomposed}") == {composed}
    assert text_digest(composed) == text_digest(f" {decomposed.upper()}\n")


def test_negation_reaches_the_next_punctuation():
    found = unigrams("didn't like the well-made plot, loved it")
    assert found == {"didn't", "NOT_like", "NOT_well", "NOT_made", "NOT_plot", "loved"}


def test_negation_and_stop_words_can_be_turned_off():
    assert unigrams("not the best", negation=False, stop_words=False) == {"not", "the", "best"}


@pytest.mark.parametrize(("n", "expected"), [(300, ["common"]), (30, ["common", "rare"])])
def test_the_papers_cutoff_is_lowered_only_for_small_corpora(n, expected):
    texts = ["common"] * (n - 3) + ["rare"] * 3
    assert paper(texts).vocabulary.unigrams == expected


def slow_terms(sentence):
    terms = []
    clause = []
    negated = False
    for token in [*tokenise(sentence), "."]:
        if token_kind(token) & TokenKind.BREAK:
            terms += [*clause, *pairwise(clause)]
            clause = []
            negated = False
        elif is_negation(token):
            clause = [*clause, token]
            negated = True
        elif is_word(token) and token not in STOP_WORDS:
            clause.append(f"NOT_{token}" if negated else token)
    return terms


SENTENCES = st.lists(st.sampled_from("not good bad the film , . - 好 isn't".split())).map(" ".join)


@given(st.lists(SENTENCES, max_size=8), st.lists(SENTENCES, max_size=3), st.integers(1, 3))
def test_features_equal_those_of_a_plain_loop(texts, new, cutoff):
    frequency = Counter(term for sentence in texts for term in slow_terms(sentence))
    kept = {term for term in frequency if frequency[term] >= cutoff}
    sets = [kept.intersection(slow_terms(sentence)) for sentence in texts + new]

    index = paper(texts, min_frequency=cutoff)
    features = index.features(np.arange(len(texts))).terms
    again = index.features_of(texts + new).terms.toarray()

    assert features.shape == (len(texts), len(kept))
    assert (again[: len(texts)] == features.toarray()).all()
    assert (again @ again.T).tolist() == [[len(a & b) for b in sets] for a in sets]


def test_new_words_of_a_new_text_match_nothing():
    features = paper(["good film"]).features_of(["other words", "good other film"])
    assert features.terms.sum(axis=1).tolist() == [0, 2]
