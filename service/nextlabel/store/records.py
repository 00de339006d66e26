"""The stored format. A change needs a new FORMAT and a migration: see docs/reference/storage.md."""

import re
from collections.abc import Iterable
from enum import IntFlag
from typing import Any, Literal

import msgspec

from nextlabel.errors import Invalid, NewerFormat

FORMAT = 2  # the latest. A record has the earliest format that holds all of it

MAX_TEACHERS = 8  # to a corpus. Each has a slot: a number below this
TOKEN_LENGTH = 12  # of each slot's part of `answer_tokens`

_DOCUMENT_COST = 50  # indexing a document takes about as long as this many characters of text

# The name of a corpus or of an API key, which appears in paths, keys, file names and logs.
NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
NAME_RULE = "Use up to 64 of A-Z, a-z, 0-9, '.', '_' and '-', a letter or digit first."


def check_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise Invalid(f"name: {NAME_RULE}", [("name", NAME_RULE)])
    return name


def _fields(record: bytes, kind: str) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.json.decode(record)
    if fields["format"] > FORMAT:
        raise NewerFormat(
            f"{kind} {fields['name']!r} is stored in format {fields['format']}, and this "
            f"nextlabel reads formats up to {FORMAT}. Upgrade nextlabel; the data is untouched."
        )
    return fields


class Rule(msgspec.Struct, frozen=True):
    cause: int
    effect: int
    implies: bool  # or else excludes


class Teamwork(msgspec.Struct, frozen=True):
    """How leases share out the work. To a user these are settings like the method's."""

    audit_share: float = 0.1
    overlap_share: float = 0.0
    overlap_annotators: int = 2
    lease_seconds: int = 1800


class Goal(msgspec.Struct, frozen=True):
    kind: str = "classify"
    target: int | None = None  # the id of its class
    level: float | None = None  # the precision, recall or accuracy that is wanted


class BuildMark(msgspec.Struct, frozen=True):
    """A corpus's counters at its last full build."""

    revision: int = 0
    next_serial: int = 0
    characters: int = 0


class Corpus(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    uid: str  # a name that is deleted and used again gets a new one
    created: float
    origin: str  # a digest of the request that made it, so that a repeat is recognised
    example: bool = False

    preset: str
    settings: dict[str, Any]  # every one, so that a later default does not change this corpus
    teamwork: Teamwork = Teamwork()
    lexicon: str | None = None
    polarity: dict[str, int] | None = None
    embeddings: str | None = None  # the name of its first encoder
    encoders: list[dict[str, Any]] = []  # the `Identity` of each. Format 1 has only that name
    dimensions: int | None = None  # of the vectors that its documents came with

    classes: dict[int, str] = {}  # labels refer to the id, which is never used twice
    descriptions: dict[int, str] = {}
    merged: dict[int, int] = {}  # an id that stored labels may have, and the class it is now
    aliases: dict[str, int] = {}  # former names, which labels may still use
    next_class: int = 0
    open_classes: bool = True
    multi_label: bool = False
    rules: list[Rule] = []

    goal: Goal = Goal()
    favoured: list[int] = []  # the classes whose likely documents the audit has ever favoured

    teachers: dict[str, int] = {}  # the slot of each, by its name
    has_comments: bool = False  # whether any vote has ever had one

    documents: int = 0
    characters: int = 0
    next_serial: int = 0  # documents are numbered in order of arrival, and never renumbered
    revision: int = 0  # advances when the index must change
    base: BuildMark = BuildMark()  # its columns are learnt from this; later documents only get rows

    # Random, and new whenever a document is changed or deleted. Release 6f7c60f drops it with
    # any change that it makes to documents, so it can be trusted unless it is empty.
    meta_token: str = ""

    round: int = 0
    round_labels: str = ""  # a digest of the labels at the end of the last round
    round_classes: list[int] = []  # the order of each carried word's probabilities

    # These change with writes that leave the record be, and so have keys of their own.
    version: int = 0
    head: str = ""  # see history.py
    answer_tokens: str = ""  # see `answers_token`

    @property
    def format(self) -> int:
        """A reader of format 1 would mix up an encoder's vectors and the documents' own.

        It would leave teachers' answers out of a backup, and behind at a deletion. It would also
        ignore a goal, take an uneven audit for an even one, and leave comments out of a backup.
        """
        has_goal = self.goal != Goal() or self.favoured
        has_vectors = self.encoders or (self.embeddings and self.dimensions)
        return 2 if self.teachers or has_vectors or has_goal or self.has_comments else 1

    @property
    def moment(self) -> tuple[str, int, str]:
        """Equal only for readings of a corpus that have had the very same writes."""
        return self.uid, self.version, self.head

    @property
    def size(self) -> int:
        """The work of indexing it, in characters."""
        return self.characters + _DOCUMENT_COST * self.documents

    @property
    def added_size(self) -> int:
        """The part of that which came after `base`."""
        documents = self.next_serial - self.base.next_serial
        return self.characters - self.base.characters + _DOCUMENT_COST * documents

    def current(self, classes: Iterable[int]) -> list[int]:
        return sorted({self.merged.get(number, number) for number in classes})

    def answers_token(self, teacher: str) -> str:
        """Random, and new whenever this teacher's stored answers change. Empty if it is gone."""
        if teacher not in self.teachers:
            return ""
        start = TOKEN_LENGTH * self.teachers[teacher]
        return self.answer_tokens[start : start + TOKEN_LENGTH].strip("\0")

    def encode(self) -> bytes:
        fields = msgspec.structs.asdict(self)
        del fields["version"], fields["head"], fields["answer_tokens"]
        return msgspec.json.encode({"format": self.format, **fields})

    @classmethod
    def decode(
        cls, record: bytes | None, version: bytes, head: bytes | None, tokens: bytes | None = None
    ) -> "Corpus | None":
        if not record:
            return None
        fields = _fields(record, "Corpus")
        # A record that has no `base` takes it from its present counters.
        corpus = msgspec.convert({"base": fields, **fields}, cls, str_keys=True)
        return corpus.at(version, head, tokens)

    def at(self, version: bytes, head: bytes | None, tokens: bytes | None) -> "Corpus":
        """With the values of the keys that lie beside its record."""
        return msgspec.structs.replace(
            self,
            version=int(version),
            head=(head or b"").decode(),
            answer_tokens=(tokens or b"").decode(),
        )


class Vote(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    annotator: str  # empty where none was named
    classes: list[int] | None  # None is a skip; an empty list says that no class applies
    seconds: float | None = None
    time: float = 0
    final: bool = False  # a lead's decision, of which a document has at most one
    source: str | None = None  # by which a tool knows the votes that it has brought
    dated: bool = False  # its time is the caller's, and not that of its arrival
    comment: str | None = None

    @property
    def voter(self) -> "Voter":
        return None if self.final else self.annotator


Voter = str | None  # an annotator, or None for the leads. Each has one vote on a document


class Statement(msgspec.Struct, frozen=True, gc=False):
    """The last thing that a voter said of a document. A retraction's vote has no classes."""

    vote: Vote
    is_retraction: bool = False


class Document(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    text: str
    selectable: bool = True
    meta: dict[str, Any] | None = None
    uploaded: list[Vote] | None = None  # the undated votes that uploads last gave it


Purpose = Literal["learn", "overlap", "audit"]


class Lease(msgspec.Struct, frozen=True, gc=False):
    """One document, reserved for one annotator."""

    annotator: str
    purpose: Purpose
    strategy: str
    score: float
    position: int  # among the annotator's others
    expires: float


class Reach(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """The chance that a document of an uneven audit has had of being drawn.

    Leasing changes it and does not advance the version, so a change counts from the next version.
    """

    now: float
    before: float
    version: int  # at which it changed

    def at(self, version: int) -> float:
        return self.now if version > self.version else self.before

    def moved(self, chance: float, version: int) -> "Reach":
        return Reach(chance, self.at(version), version)

    @classmethod
    def fixed(cls, chance: float) -> "Reach":
        return cls(chance, chance, 0)


class Key(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    name: str
    role: str
    corpora: list[str] | None  # None is all
    created: float

    @classmethod
    def decode(cls, record: bytes) -> "Key":
        return msgspec.convert(_fields(record, "API key"), cls)


class State(IntFlag):
    """A byte for each serial number, so that one read tells the state of a whole corpus."""

    PRESENT = 1
    SELECTABLE = 2
    LABELLED = 4
    VOTED = 8  # labelled or skipped
    AUDIT = 16  # drawn at random, to measure the model by
    FILTERED_AUDIT = 32  # the same, from only the documents that passed a filter
