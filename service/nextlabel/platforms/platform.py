"""What the bridge needs of a platform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Project:
    title: str
    created: str  # with its number, this tells it from a project of another installation
    choices: Mapping[str, str]  # as annotations have each, and as annotators see it
    multiple: bool
    lanes: Sequence[str]  # its queues: one for everybody, or one for each annotator


@dataclass(frozen=True)
class Annotation:
    annotator: str
    choices: Sequence[str] | None  # None is a skip
    seconds: float | None


@dataclass(frozen=True)
class PlatformTask:
    text: str | None
    document: str | None  # its `doc_id`
    corpus: str | None  # its mark, if a bridge has added the task
    annotations: Sequence[Annotation]  # oldest first
    is_open: bool  # whether it still waits for its first answer
    lanes: Sequence[str]  # in which it has been put


Tasks = dict[int, PlatformTask]


@dataclass(frozen=True)
class Entry:
    """A document that is to join a queue."""

    lane: str
    task: int | None  # if it has one already
    item: Mapping[str, Any]  # from `/select`
    suggestion: Sequence[str]


class Platform(Protocol):
    name: str
    number: int  # of the project

    def project(self) -> Project: ...

    def tasks(self, *, afresh: bool) -> Tasks:
        """All of them. Unless `afresh`, one that has been edited may be as it was last time."""

    def enqueue(self, corpus: str, entries: Sequence[Entry]) -> set[str]:
        """In this order, behind what is there. Returns the documents that it would not take."""
