"""One label from a document's votes."""

from collections import Counter
from collections.abc import Sequence

from nextlabel.store.records import Corpus, Vote


def decide(corpus: Corpus, votes: Sequence[Vote]) -> list[int] | None:
    """The class with the most votes or, if multi-label, each that most voters gave.

    The latest vote breaks ties.
    """
    cast = [vote.classes for vote in reversed(votes) if vote.classes is not None]
    if len(cast) < 2:
        return cast[0] if cast else None
    tally = Counter(number for classes in cast for number in classes)
    if corpus.multi_label:
        return sorted(n for n, count in tally.items() if 2 * count + (n in cast[0]) > len(cast))
    return [tally.most_common(1)[0][0]]
