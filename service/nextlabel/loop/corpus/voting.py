"""The one rule for votes: of all that a voter has said of a document, the latest stands.

"Latest" goes by when it was said, and never by when it arrived. A retraction is something said too.
"""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from nextlabel.errors import RowsDisagree, TooLarge
from nextlabel.learning.text.words import canonical
from nextlabel.loop.service import Service
from nextlabel.store.edit import Edit
from nextlabel.store.leases import REVIEW
from nextlabel.store.readings import vote_order
from nextlabel.store.records import Corpus, Lease, Statement, Vote, Voter

REVIEW_SOURCE = "nextlabel-review"  # of a vote on a document that was leased for review
TICK = 1e-6  # seconds: times are given and shown to the microsecond
# An export is dated in whole steps of this, which leaves room to put its edits in order.
_EXPORT_STEP = 1e-3


class Origin(Enum):
    """How a vote's time is known."""

    UNDATED = auto()  # it is being said now
    DATED = auto()  # the caller says when
    COPY = auto()  # of a stored vote, in an export
    EDIT = auto()  # typed into an export, whose time it takes
    REPEAT = auto()  # undated, and an earlier upload has given it
    COMMENT = auto()  # the same, but for a new comment


class GivenVote(Struct, frozen=True, gc=False):
    vote: Vote
    origin: Origin


Given = dict[Voter, GivenVote]  # what one request says of one document


@dataclass
class Outcome:
    labelled: int = 0  # labels that were taken
    outdated: int = 0  # votes that were not, because their voter has since said otherwise


@dataclass
class Retracted:
    deleted: int = 0
    decisions: int = 0  # final decisions that were left


def gather(corpus: Corpus, given: Given, new: GivenVote, place: str, *, is_file: bool) -> None:
    """Add a vote to those that the same request has for its document, keeping one for each voter.

    In a request, an undated vote replaces an earlier one. In a file, that would hide a
    disagreement, so it is refused.
    """
    earlier = given.setdefault(new.vote.voter, new)
    if earlier is new:
        return
    if is_file and not new.vote.dated and earlier.vote.classes != new.vote.classes:
        raise RowsDisagree(
            f"{place}: An earlier row gives this document another label. To keep both, say whose "
            "each is in a column `annotator`, or name that with `annotator_column`."
        )

    def recency(each: GivenVote) -> tuple[Any, ...]:
        if each.vote.dated:
            return each.vote.time, _content(corpus, each.vote)
        return (0 if is_file else math.inf,)

    given[new.vote.voter] = max(new, earlier, key=recency)


def cast(service: Service, edit: Edit, votes: Mapping[int, Given], *, restore: bool) -> Outcome:
    """Store those votes that are their voters' latest. `restore` disregards retractions."""
    corpus = edit.corpus
    stored = {} if edit.is_new else service.truth.statements(corpus, list(votes))
    outcome = Outcome()
    now = time.time()
    leases = service.leases.open(corpus) if any(stored.values()) else {}
    for serial, given in votes.items():
        said = stored.get(serial, {})
        _check_limit(service, given, said)
        taken = []
        for position, (voter, new) in enumerate(given.items()):
            last = said.get(voter)
            marked = _marked_if_review(new, last, leases.get(serial))
            if vote := _take(corpus, marked, last, now + position * TICK, restore=restore):
                taken.append(Statement(vote))
                outcome.labelled += vote.classes is not None
            elif last and new.origin is not Origin.REPEAT:
                outcome.outdated += not _agrees(last, marked.vote)
        edit.put_statements(serial, taken, said)
    return outcome


def retract(
    service: Service, edit: Edit, serials: Sequence[int], annotator: str | None, *, even_final: bool
) -> Retracted:
    """Take back one annotator's votes, or everyone's."""
    now = _rounded(time.time())
    stored = service.truth.statements(edit.corpus, serials)
    outcome = Retracted()
    for serial in serials:
        said = stored.get(serial, {})
        votes = (each.vote for each in said.values() if not each.is_retraction)
        theirs = [vote for vote in votes if annotator in (None, vote.annotator)]
        retractions = [
            Vote(vote.annotator, None, time=_after(vote, now), final=vote.final)
            for vote in theirs
            if even_final or not vote.final
        ]
        outcome.deleted += len(retractions)
        outcome.decisions += len(theirs) - len(retractions)
        has_room = len(said.keys() - {None}) < service.settings.max_votes
        if annotator is not None and annotator not in said and has_room:
            retractions.append(Vote(annotator, None, time=now))  # the vote may yet be on its way
        edit.put_statements(serial, [Statement(each, True) for each in retractions], said)
    return outcome


def in_order(given: Given) -> list[Vote]:
    """The votes as a new document would have them, oldest first."""
    votes = [each.vote for each in given.values()]
    dated = sorted((vote for vote in votes if vote.dated), key=vote_order)
    return dated + [vote for vote in votes if not vote.dated]


def export_time(said: Sequence[Vote], now: float) -> float:
    """An exported row's time: now, or just after a future-dated vote that an edit would replace."""
    replaceable = (vote for vote in said if vote.final or not vote.annotator)
    latest = max((_after(vote, now) for vote in replaceable), default=now)
    return _rounded(math.ceil(latest / _EXPORT_STEP) * _EXPORT_STEP)


def _marked_if_review(new: GivenVote, last: Statement | None, lease: Lease | None) -> GivenVote:
    """A reviewer sees only doubtful labels, so reports must be able to tell their votes apart."""
    if new.vote.source or new.vote.final or new.origin not in (Origin.UNDATED, Origin.DATED):
        return new
    if last:  # a repeat or a correction, after the lease has ended
        is_review = last.vote.source == REVIEW_SOURCE
    else:
        is_review = bool(lease and lease.strategy == REVIEW and lease.annotator == new.vote.voter)
    return replace(new, vote=replace(new.vote, source=REVIEW_SOURCE)) if is_review else new


def _take(
    corpus: Corpus, new: GivenVote, last: Statement | None, now: float, *, restore: bool
) -> Vote | None:
    """The vote to store, with its time, or None if what its voter last said stands."""
    vote = new.vote
    if last is None or (restore and last.is_retraction):
        is_news = restore or new.origin not in (Origin.REPEAT, Origin.COMMENT)
    else:
        is_news = _overrules(corpus, new, last)
    if not is_news:
        return None
    if new.origin in (Origin.DATED, Origin.COPY):
        return vote
    said_at = vote.time or _rounded(now)
    return replace(vote, time=_after(last.vote, said_at) if last else said_at)


def _overrules(corpus: Corpus, new: GivenVote, last: Statement) -> bool:
    vote, last_at = new.vote, _rounded(last.vote.time)
    match new.origin:
        case Origin.UNDATED:
            # The same undated vote again is taken for a request that was sent twice.
            return last.vote.dated or not _agrees(last, vote)
        case Origin.DATED:
            # Two votes of one instant have no order, so what they say decides.
            return (vote.time, _content(corpus, vote)) > (last_at, _content(corpus, last.vote))
        case Origin.COPY:
            return vote.time > last_at
        case Origin.EDIT:
            # It may correct an earlier edit of the same export, but nothing that was said since.
            is_repeat = _agrees(last, vote) and last_at >= vote.time
            return last_at < _rounded(vote.time + _EXPORT_STEP) and not is_repeat
        case Origin.COMMENT:
            still_stands = not last.is_retraction and last.vote.classes == vote.classes
            return still_stands and last.vote.comment != vote.comment
        case Origin.REPEAT:
            return False


def _agrees(last: Statement, vote: Vote) -> bool:
    untimed = replace(last.vote, time=vote.time, dated=vote.dated)
    return untimed == vote and not last.is_retraction


def _content(corpus: Corpus, vote: Vote) -> tuple[Any, ...]:
    """What a vote says, in an order that does not depend on which class was named first."""
    names = sorted(canonical(corpus.classes[number]) for number in vote.classes or ())
    details = vote.seconds or 0, vote.source or "", vote.comment or ""
    return vote.classes is not None, names, vote.annotator, *details


def _after(vote: Vote, earliest: float) -> float:
    """`earliest`, or the first time that is later than the vote's."""
    step = max(TICK, math.ulp(vote.time))  # from the year 2242 on, a float is coarser than a tick
    return _rounded(max(earliest, _rounded(vote.time) + step))


def _rounded(seconds: float) -> float:
    return round(seconds, 6)


def _check_limit(service: Service, given: Given, said: Mapping[Voter, Statement]) -> None:
    """Those who have voted can always vote again, and a lead can always decide."""
    limit = service.settings.max_votes
    if len(given) + len(said) <= limit:
        return
    annotators = (given.keys() | said) - {None}
    if len(annotators) > limit and not annotators <= said.keys():
        raise TooLarge(
            f"A document would have votes of {len(annotators):,} annotators, and "
            f"NEXTLABEL_MAX_VOTES is {limit:,}."
        )
