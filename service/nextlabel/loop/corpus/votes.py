"""A vote as a caller gives it, and as a caller reads it."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import Struct

from nextlabel.errors import Conflict
from nextlabel.loop.classes.edits import Classes
from nextlabel.loop.classes.names import Answer, named_answer
from nextlabel.store.records import Corpus, Vote


class NewVote(Struct, frozen=True, omit_defaults=True, gc=False):
    label: str | list[str] | None = None  # None is a skip
    annotator: str | None = None
    seconds: float | None = None
    final: bool = False
    time: datetime | None = None
    source: str | None = None

    def stored(self, classes: Classes, place: str) -> Vote:
        chosen = None if self.label is None else classes.ids(self.label, place)
        when = self.time.timestamp() if self.time else 0
        return Vote(self.annotator or "", chosen, self.seconds, when, self.final, self.source)


@dataclass(frozen=True)
class VoteView:
    answer: Answer
    skip: bool
    annotator: str | None
    seconds: float | None
    final: bool
    time: datetime
    source: str | None

    @staticmethod
    def of(corpus: Corpus, vote: Vote) -> "VoteView":
        label = named_answer(corpus, vote.classes)
        when = datetime.fromtimestamp(vote.time, UTC)
        is_skip = vote.classes is None
        who = vote.annotator or None
        return VoteView(label, is_skip, who, vote.seconds, vote.final, when, vote.source)


def voter(vote: Vote) -> str | None:
    """Of the votes on a document, a later one replaces an earlier with the same voter."""
    return None if vote.final else vote.annotator


def add_vote(
    votes: dict[str | None, Vote], vote: Vote, place: str, *, is_file: bool = True
) -> None:
    """Add a vote to those that the same upload has given for its document, by voter.

    In a request, a vote with no time replaces an earlier one. In a file, that would hide a
    disagreement, so it is refused.
    """
    earlier = votes.get(voter(vote), vote)
    # A vote with no time counts as the oldest in a file, and as the newest in a request.
    undated = 0 if is_file else math.inf
    if is_file and earlier.classes != vote.classes and not vote.time:
        raise Conflict(
            f"{place}: An earlier row gives this document another label. To keep both, say whose "
            "each is in a column `annotator`, or name that with `annotator_column`."
        )
    votes[voter(vote)] = max(vote, earlier, key=lambda each: each.time or undated)
