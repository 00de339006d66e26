"""One label from a document's votes."""

from collections.abc import Sequence
from statistics import mode

from nextlabel.store.records import Vote


def decide(votes: Sequence[Vote]) -> int | None:
    """The class with the most votes, and among equals the one voted for last."""
    classes = [vote.classes[0] for vote in reversed(votes) if vote.classes]
    if len(classes) > 1:
        return mode(classes)
    return classes[0] if classes else None
