"""A vote as a caller gives it, and as a caller reads it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from nextlabel.loop.classes import Answer, Classes, answer
from nextlabel.store.records import Corpus, Vote


@dataclass(frozen=True, slots=True)
class NewVote:
    label: str | list[str] | None = None  # None is a skip
    annotator: str | None = None
    seconds: float | None = None
    final: bool = False
    time: datetime | None = None

    def stored(self, classes: Classes, place: str, now: float) -> Vote:
        chosen = None if self.label is None else classes.ids(self.label, place)
        when = self.time.timestamp() if self.time else now
        return Vote(self.annotator or "", chosen, self.seconds, when, self.final)


@dataclass(frozen=True)
class VoteView:
    answer: Answer
    skip: bool
    annotator: str | None
    seconds: float | None
    final: bool
    time: datetime

    @staticmethod
    def of(corpus: Corpus, vote: Vote) -> "VoteView":
        label, when = answer(corpus, vote.classes), datetime.fromtimestamp(vote.time, UTC)
        is_skip = vote.classes is None
        return VoteView(label, is_skip, vote.annotator or None, vote.seconds, vote.final, when)


def voter(vote: Vote) -> str | None:
    """Of the votes on a document, a later one replaces an earlier with the same voter."""
    return None if vote.final else vote.annotator
