"""A class has a name for people, an id in stored labels, and a column in the model."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextlabel.errors import UnknownClass, listed, quoted
from nextlabel.learning.arrays import Mask
from nextlabel.learning.text.words import canonical
from nextlabel.store.records import Corpus

Answer = dict[str, str | list[str] | None]

_POLES = {"positive": ("positive", "pos"), "negative": ("negative", "neg")}


def polarity(corpus: Corpus) -> Mapping[str, int] | None:
    """The classes of the lexicon's positive and negative words: as set, or else by their names."""
    if corpus.polarity or not corpus.lexicon:
        return corpus.polarity
    ids = ids_by_name(corpus)
    found = {pole: ids[name] for pole, names in _POLES.items() for name in names if name in ids}
    return found if len(found) == len(_POLES) else None


def ordered(corpus: Corpus, numbers: Sequence[int]) -> Sequence[int]:
    return sorted(numbers, key=list(corpus.classes).index) if len(numbers) > 1 else numbers


def named_answer(corpus: Corpus, numbers: Sequence[int] | None) -> Answer:
    """As the API gives a label: by name, under the one key that suits the corpus."""
    names = None if numbers is None else [corpus.classes[n] for n in ordered(corpus, numbers)]
    return {"labels": names} if corpus.multi_label else {"label": names[0] if names else None}


def named_answers(corpus: Corpus, chosen: Mask) -> list[Answer]:
    """From rows × the model's columns."""
    numbers = np.array(list(corpus.classes))
    return [named_answer(corpus, numbers[row].tolist()) for row in chosen]


def class_column(corpus: Corpus, name: str, place: str) -> int:
    if (number := ids_by_name(corpus).get(canonical(name))) is None:
        known = listed(corpus.classes.values())
        raise UnknownClass(f"{place}: {quoted(name)} is not among this corpus's classes: {known}.")
    return class_columns(corpus)[number]


def class_columns(corpus: Corpus) -> dict[int, int]:
    """Where each class id stands in the model: one order, the corpus's, everywhere."""
    return {number: column for column, number in enumerate(corpus.classes)}


def ids_by_name(corpus: Corpus) -> dict[str, int]:
    return corpus.aliases | ids_by_current_name(corpus)


def ids_by_current_name(corpus: Corpus) -> dict[str, int]:
    return {canonical(name): number for number, name in corpus.classes.items()}
