"""One label from a document's votes."""

from collections import Counter
from collections.abc import Sequence

from nextlabel.loop import rules
from nextlabel.store.records import Corpus, Vote

_NONE = -1  # counts the votes for no class


def decide(corpus: Corpus, votes: Sequence[Vote]) -> list[int] | None:
    """The class with the most votes or, if multi-label, each that most voters gave or implied.

    The latest vote breaks ties. No class applies only if most voters said so.
    """
    cast = [vote.classes for vote in reversed(votes) if vote.classes is not None]
    if len(cast) < 2:
        return cast[0] if cast else None
    meant = [rules.completed(corpus, classes) or [_NONE] for classes in cast]
    tally = Counter(number for classes in meant for number in classes)
    won = [n for n, count in tally.items() if 2 * count + (n in meant[0]) > len(cast)]
    if _NONE in won:
        return []
    given = dict.fromkeys(number for classes in cast for number in classes)
    return sorted(given.keys() & won) or [max(given, key=tally.__getitem__)]
