"""A vote as a caller gives it, and as a caller reads it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import Struct

from nextlabel.loop.classes.names import Answer, named_answer
from nextlabel.loop.corpus.voting import GivenVote, Origin
from nextlabel.store.records import Corpus, Vote


class NewVote(Struct, frozen=True, omit_defaults=True, gc=False):
    label: str | list[str] | None = None  # None is a skip
    annotator: str | None = None
    seconds: float | None = None
    final: bool = False
    time: datetime | None = None
    source: str | None = None
    exported_at: datetime | None = None
    comment: str | None = None

    def given(self, number: Callable[[str | list[str]], list[int]]) -> GivenVote:
        """`number` gives the ids of a label's classes."""
        chosen = None if self.label is None else number(self.label)
        when = self.time or self.exported_at
        vote = Vote(
            annotator=self.annotator or "",
            classes=chosen,
            seconds=self.seconds,
            time=when.timestamp() if when else 0,
            final=self.final,
            source=self.source,
            dated=bool(when),
            comment=self.comment,
        )
        if self.exported_at:
            return GivenVote(vote, Origin.COPY if self.time else Origin.EDIT)
        return GivenVote(vote, Origin.DATED if self.time else Origin.UNDATED)


@dataclass(frozen=True)
class VoteView:
    answer: Answer
    skip: bool
    annotator: str | None
    seconds: float | None
    final: bool
    time: datetime
    source: str | None
    comment: str | None

    @staticmethod
    def of(corpus: Corpus, vote: Vote) -> "VoteView":
        label = named_answer(corpus, vote.classes)
        when = datetime.fromtimestamp(vote.time, UTC)
        is_skip = vote.classes is None
        who = vote.annotator or None
        return VoteView(
            label, is_skip, who, vote.seconds, vote.final, when, vote.source, vote.comment
        )
