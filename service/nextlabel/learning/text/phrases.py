"""Words to show to a person, in scripts that are written with or without spaces.

Without spaces a token is one character, which says little alone. Such characters are shown in runs,
which are made from the pairs that the corpus often has. That needs no dictionary, so a run can be
more or less than a word.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby, pairwise

from nextlabel.learning.text.words import is_unspaced, is_word

Phrase = tuple[str, ...]  # a word, or a run of characters of an unspaced script

_LONGEST = 8  # characters


def split(tokens: Sequence[str], pair_counts: Mapping[Phrase, int]) -> list[Phrase]:
    """The words and runs of a text, in order. A run has one character only if that stands alone."""
    found: list[Phrase] = []
    for unspaced, stretch in groupby(tokens, is_unspaced):
        if unspaced:
            found += _runs(tuple(stretch), pair_counts)
        else:
            found += [(token,) for token in stretch if is_word(token)]
    return found


def _runs(characters: Phrase, pair_counts: Mapping[Phrase, int]) -> list[Phrase]:
    """Cut each pair that is no commoner than those beside it, unless a character is left alone."""
    counts = {at: pair_counts.get(pair, 0) for at, pair in enumerate(pairwise(characters), 1)}
    cuts = {0, len(characters)}
    for at in sorted(counts, key=counts.__getitem__):
        beside = [at - 1, at + 1]
        if cuts.isdisjoint(beside) and all(counts[at] <= counts[each] for each in beside):
            cuts.add(at)
    return [characters[start:end] for start, end in pairwise(sorted(cuts))]


def without(tokens: Sequence[str], phrase: Phrase) -> list[str]:
    """The tokens, with every occurrence of the phrase taken out."""
    n = len(phrase)
    starts = (at for at, token in enumerate(tokens) if token == phrase[0])
    taken = {at + i for at in starts if tuple(tokens[at : at + n]) == phrase for i in range(n)}
    return [token for at, token in enumerate(tokens) if at not in taken]


def extended(run: Phrase, pairs: Collection[Phrase]) -> Phrase:
    """The run, made longer by those of the pairs that carry on from either end."""
    while len(run) < _LONGEST:
        used: set[Phrase] = set(pairwise(run))
        unused = [pair for pair in pairs if pair not in used]
        if after := [second for first, second in unused if first == run[-1]]:
            run = (*run, after[0])
        elif before := [first for first, second in unused if second == run[0]]:
            run = (before[0], *run)
        else:
            break
    return run


def overlap(one: Phrase, other: Phrase) -> bool:
    """Whether they are runs that share a pair, or of which one starts where the other ends."""
    share_a_pair = not set(pairwise(one)).isdisjoint(pairwise(other))
    return share_a_pair or one[0] == other[-1] or one[-1] == other[0]
