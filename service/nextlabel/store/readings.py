"""Whole-corpus readings of the truth, decoded from Redis's replies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from nextlabel.store.answers import TeacherAnswer
from nextlabel.store.keys import Contents
from nextlabel.store.records import MAX_TEACHERS, Corpus, State, Vote

_decode_votes = msgspec.json.Decoder(Vote).decode_lines
_decode_classes = msgspec.json.Decoder(list[int]).decode


def current_votes(corpus: Corpus, votes: list[Vote]) -> list[Vote]:
    """Merging classes rewrites nothing that is stored: it takes effect here, as votes are read."""
    if not corpus.merged:
        return votes
    return [
        msgspec.structs.replace(vote, classes=vote.classes and corpus.current(vote.classes))
        for vote in votes
    ]


def decode_votes(corpus: Corpus, stored: bytes) -> list[Vote]:
    """Oldest first."""
    votes = _decode_votes(stored)
    if len(votes) > 1:
        votes.sort(key=vote_order)
    return current_votes(corpus, votes)


def vote_order(vote: Vote) -> tuple[float, str, bool]:
    """Of votes with one time, dated ones go by name. Undated ones came in one request, in order."""
    return (vote.time, vote.annotator, vote.final) if vote.dated else (vote.time, "", False)


def decode_words(corpus: Corpus, stored: dict[bytes, bytes]) -> dict[str, list[int]]:
    return {w.decode(): corpus.current(_decode_classes(classes)) for w, classes in stored.items()}


class States:
    """The `State` of every serial number."""

    def __init__(self, flags: bytes | memoryview | None) -> None:
        self._flags = np.frombuffer(flags or b"", np.uint8)

    def mask(self, having: State, lacking: State | None = None) -> NDArray[np.bool_]:
        tested = int(having | (lacking or 0))
        mask: NDArray[np.bool_] = (self._flags & tested) == int(having)
        return mask

    def drawn(self) -> NDArray[np.bool_]:
        """Those that the audit has drawn, with a filter or without."""
        return self.mask(State.AUDIT) | self.mask(State.FILTERED_AUDIT)

    def of(self, serials: NDArray[np.integer[Any]]) -> "States":
        """In their order. One past the end, as of a corpus that was just deleted, has none."""
        is_known = serials < len(self._flags)
        flags = np.zeros(len(serials), np.uint8)
        flags[is_known] = self._flags[serials[is_known]]
        return States(flags.tobytes())

    def of_ascending(self, serials: NDArray[np.integer[Any]]) -> "States":
        """The same, and far quicker while they have no gap."""
        if len(serials) and serials[-1] == len(serials) - 1 < len(self._flags):
            return States(self._flags[: len(serials)].data)
        return self.of(serials)

    def count(self, having: State, lacking: State | None = None) -> int:
        return int(np.count_nonzero(self.mask(having, lacking)))

    def serials(self, having: State, start: int = 0) -> NDArray[np.intp]:
        return np.flatnonzero(self.mask(having)[start:]) + start


@dataclass(frozen=True)
class Labelling:
    """A corpus and all its votes at one instant."""

    corpus: Corpus
    states: States
    votes: dict[int, list[Vote]]

    @staticmethod
    def reads(corpus: Corpus) -> list[tuple[str, str]]:
        return [("GET", Contents(corpus).states), ("HGETALL", Contents(corpus).votes)]

    @classmethod
    def of(cls, corpus: Corpus, states: bytes | None, votes: dict[bytes, bytes]) -> Self:
        decoded = {int(serial): decode_votes(corpus, cast) for serial, cast in votes.items()}
        return cls(corpus, States(states), decoded)


@dataclass(frozen=True)
class Teaching:
    """Teachers' answers at one instant, which are decoded as they are used."""

    corpus: Corpus
    slots: Sequence[dict[bytes, bytes]]  # in each, serial → answer

    @staticmethod
    def reads(corpus: Corpus) -> list[tuple[str, str]]:
        return [("HGETALL", Contents(corpus).answers(slot)) for slot in range(MAX_TEACHERS)]

    def answer(self, teacher: str, serial: int) -> TeacherAnswer | None:
        slot = self.corpus.teachers.get(teacher)
        stored = None if slot is None else self.slots[slot].get(b"%d" % serial)
        return TeacherAnswer.decode(self.corpus, stored) if stored else None

    def of_document(self, serial: int) -> dict[str, TeacherAnswer]:
        """By teacher, in the order of their names."""
        teachers = sorted(self.corpus.teachers)
        return {name: answer for name in teachers if (answer := self.answer(name, serial))}


@dataclass(frozen=True)
class Priors:
    """What a corpus knows of its words at one instant."""

    corpus: Corpus
    words: dict[str, list[int]]
    carried: dict[str, bytes]

    @staticmethod
    def reads(corpus: Corpus) -> list[tuple[str, str]]:
        return [("HGETALL", Contents(corpus).words), ("HGETALL", Contents(corpus).carried)]

    @classmethod
    def of(cls, corpus: Corpus, words: dict[bytes, bytes], carried: dict[bytes, bytes]) -> Self:
        return cls(corpus, decode_words(corpus, words), {w.decode(): p for w, p in carried.items()})
