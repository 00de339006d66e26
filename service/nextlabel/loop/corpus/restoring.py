"""Making a corpus from a backup file, of any size."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, TypeVar

import msgspec
import numpy as np

from nextlabel.encoders import Identity
from nextlabel.errors import Malformed, NameTaken, quoted
from nextlabel.formats import backup
from nextlabel.learning import Recipe
from nextlabel.learning.goals import GOALS
from nextlabel.loop.corpus.backups import COPIED
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import roster
from nextlabel.store.answers import Form, TeacherAnswer
from nextlabel.store.edit import Edit
from nextlabel.store.records import (
    MAX_TEACHERS,
    Corpus,
    Document,
    Goal,
    Rule,
    State,
    Statement,
    Teamwork,
    Vote,
    check_name,
)

T = TypeVar("T")


def restore(service: Service, file: IO[bytes], name: str | None = None) -> Corpus:
    """All or nothing, and never over a corpus that exists."""
    header, parts = backup.read(file)
    reader = _Reader(header)
    blank = reader.blank(check_name(name or header.name))
    taken = NameTaken(f"Corpus {quoted(blank.name)} exists. Delete it, or give another --name.")
    if service.truth.find(blank.name):
        raise taken
    staging = service.truth.staging(blank)

    def finish(edit: Edit) -> None:
        if edit.corpus.uid != blank.uid:
            raise taken
        if edit.is_new:  # or else it landed, and only the acknowledgement was lost
            staging.finish(edit)
            edit.revise()  # so that the index learns from all the parts

    try:
        for lines in parts:
            with staging.part() as edit:
                reader.add(edit, lines)
        return service.truth.edit(blank.name, finish, new=staging.corpus)[0]
    finally:
        staging.discard()


class _Reader:
    """Checks a backup's lines, and turns them into what is stored."""

    def __init__(self, header: backup.Corpus) -> None:
        self._header = header
        self._class_ids = {name: number for number, name in enumerate(header.classes)}
        self._seen: dict[type, set[str]] = {}

    def blank(self, name: str) -> Corpus:
        header, number = self._header, self._class_id
        self._check_encoders()
        return Corpus(
            **{field: getattr(header, field) for field in COPIED},
            name=name,
            uid=uuid.uuid4().hex,
            settings=self._settings(Recipe).settings,
            teamwork=self._settings(Teamwork),
            aliases={alias: number(each) for alias, each in header.aliases.items()},
            classes=dict(enumerate(header.classes)),
            descriptions={number(each): text for each, text in header.descriptions.items()},
            rules=[Rule(number(r.cause), number(r.effect), r.implies) for r in header.rules],
            next_class=len(header.classes),
            polarity={pole: number(each) for pole, each in (header.polarity or {}).items()} or None,
            round_classes=list(map(number, header.round_classes)),
            teachers=self._teachers(),
            goal=self._goal(),
            favoured=list(map(number, header.favoured)),
        )

    def add(self, edit: Edit, lines: Sequence[backup.Line]) -> None:
        documents = [line for line in lines if isinstance(line, backup.Document)]
        words = [line for line in lines if isinstance(line, backup.Word)]
        carried = [line for line in lines if isinstance(line, backup.Carried)]
        self._check_unique(backup.Document, "id", [each.id for each in documents])
        self._check_unique(backup.Word, "word", [each.word for each in words])
        self._check_unique(backup.Carried, "word", [each.word for each in carried])

        self._add_documents(edit, documents)
        edit.put_words({each.word: list(map(self._class_id, each.classes)) for each in words})
        edit.put_carried({each.word: _packed(each.probabilities) for each in carried})

    def _add_documents(self, edit: Edit, saved: Sequence[backup.Document]) -> None:
        if any(len(d.vector or ()) != (self._header.dimensions or 0) for d in saved):
            raise Malformed("The backup has a document whose vector is not of its `dimensions`.")
        documents = [
            Document(d.id, d.text, d.selectable, d.meta, [*map(self._vote, d.uploaded)] or None)
            for d in saved
        ]
        placed = dict(zip(edit.add_documents(documents), saved, strict=True))
        edit.put_vectors({serial: _packed(d.vector) for serial, d in placed.items() if d.vector})
        edit.put_offer_times({s: d.offered for s, d in placed.items() if d.offered})
        edit.put_audit_reaches({s: d.audit_reach for s, d in placed.items() if d.audit_reach})
        for serial, document in placed.items():
            edit.mark(serial, State.AUDIT, is_set=document.audit)
            edit.mark(serial, State.FILTERED_AUDIT, is_set=document.filtered_audit)
            edit.put_statements(serial, self._statements(document), {})
        self._add_answers(edit, placed)

    def _goal(self) -> Goal:
        if not (saved := self._header.goal):
            return Goal()
        has_target = GOALS[saved.kind].has_target
        target = self._class_id(saved.target or "") if has_target else None
        return Goal(saved.kind, target, saved.level)

    def _teachers(self) -> dict[str, int]:
        names = list(dict.fromkeys(map(roster.check_name, self._header.teachers)))
        if len(names) > MAX_TEACHERS:
            raise Malformed(f"The backup has more than the limit of {MAX_TEACHERS} teachers.")
        return {name: slot for slot, name in enumerate(names)}

    def _add_answers(self, edit: Edit, placed: Mapping[int, backup.Document]) -> None:
        encoded: dict[str, dict[int, bytes]] = {teacher: {} for teacher in edit.corpus.teachers}
        for serial, document in placed.items():
            for teacher, answer in document.teachers.items():
                if teacher not in encoded:
                    raise Malformed(
                        f"The backup uses a teacher that it does not list: {quoted(teacher)}."
                    )
                encoded[teacher][serial] = self._answer(answer).encode()
        for teacher, answers in encoded.items():
            edit.put_answers(teacher, answers)

    def _answer(self, saved: backup.Answer) -> TeacherAnswer:
        if saved.probabilities:
            given = {self._class_id(name): p for name, p in saved.probabilities.items()}
            return TeacherAnswer(Form.PROBABILITIES, given)
        if saved.classes is None or not (self._header.multi_label or len(saved.classes) == 1):
            raise Malformed("The backup has an answer with neither a label nor probabilities.")
        return TeacherAnswer.of_label(map(self._class_id, saved.classes), saved.confidence)

    def _statements(self, document: backup.Document) -> list[Statement]:
        labels = (vote.classes for vote in document.votes if vote.classes is not None)
        if not self._header.multi_label and any(len(classes) != 1 for classes in labels):
            raise Malformed(
                "The backup has a label that is not of one class, and is not `multi_label`."
            )
        statements = [Statement(self._vote(vote), True) for vote in document.retractions]
        statements += [Statement(self._vote(vote)) for vote in document.votes]
        return list({each.vote.voter: each for each in statements}.values())

    def _vote(self, v: backup.Vote) -> Vote:
        classes = None if v.classes is None else sorted(map(self._class_id, v.classes))
        return Vote(v.annotator, classes, v.seconds, v.time, v.final, v.source, v.dated, v.comment)

    def _class_id(self, name: str) -> int:
        if name not in self._class_ids:
            raise Malformed(f"The backup uses a class that it does not list: {quoted(name)}.")
        return self._class_ids[name]

    def _settings(self, kind: type[T]) -> T:
        try:
            return msgspec.convert(self._header.settings | {"preset": self._header.preset}, kind)
        except msgspec.ValidationError as error:
            raise Malformed(f"The backup's settings are not valid: {error}.") from None

    def _check_encoders(self) -> None:
        try:
            names = [each.name for each in msgspec.convert(self._header.encoders, list[Identity])]
        except msgspec.ValidationError as error:
            raise Malformed(f"The backup's encoders are not valid: {error}.") from None
        if names and (names[0] != self._header.embeddings or len(set(names)) < len(names)):
            raise Malformed("The backup's `encoders` must differ, and start with its `embeddings`.")

    def _check_unique(self, kind: type, field: str, values: Iterable[str]) -> None:
        seen = self._seen.setdefault(kind, set())
        for value in values:
            if value in seen:
                raise Malformed(f"The backup has two lines with the same {field}, {quoted(value)}.")
            seen.add(value)


def _packed(numbers: Sequence[float]) -> bytes:
    return np.array(numbers, "<f4").tobytes()
