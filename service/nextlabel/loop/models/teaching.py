"""The teachers as the learner has them.

Distilling a teacher is slow and needs no label, so each is cached apart from the fits, and serves
many. A fit records only which version of each teacher it was made with.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Self

import numpy as np

from nextlabel.errors import Invalid, listed, quoted
from nextlabel.learning import Answers, Index, distil
from nextlabel.learning.arrays import Floats, Ints, Mask
from nextlabel.learning.index.teachers import Teacher
from nextlabel.learning.models.recipe import PRESETS
from nextlabel.loop.classes import rules
from nextlabel.loop.indexing.embeddings import Vectors
from nextlabel.loop.indexing.layers import Build
from nextlabel.loop.service import Service
from nextlabel.loop.teachers import matrices
from nextlabel.loop.teachers.answers import NewAnswer
from nextlabel.store.cache.derived import Kind, Slot
from nextlabel.store.records import Corpus

# By teacher, an answer or None for each of some new texts.
SentAnswers = Mapping[str, Sequence[NewAnswer | None]]


@dataclass(frozen=True)
class CachedTeacher:
    teacher: Teacher
    late: Answers  # for documents that came after the build, with serial numbers for rows
    basis: str  # a digest of all that it was made from, apart from its answers
    corpus: Corpus  # as it was when the answers were read


@dataclass(frozen=True)
class TeacherVersion:
    """What a fit keeps of a teacher: how to find it in the cache, and the units of its columns."""

    name: str
    basis: str
    version: int
    answers_token: str
    centre: Floats
    scale: float

    @classmethod
    def of(cls, cached: CachedTeacher, corpus: Corpus) -> Self:
        teacher = cached.teacher
        version = min(cached.corpus.version, corpus.version)  # a failover could lose a later one
        token = cached.corpus.answers_token(teacher.name)
        return cls(teacher.name, cached.basis, version, token, teacher.centre, teacher.scale)

    def in_same_units(self, cached: CachedTeacher) -> CachedTeacher:
        """The cache may have later answers by now, and the fit's weights must still apply."""
        teacher = replace(cached.teacher, centre=self.centre, scale=self.scale)
        return replace(cached, teacher=teacher)


def withheld(corpus: Corpus, build: Build, held_out: Ints) -> Mask:
    """(rows,): the documents that measure the model, or may come to. No student sees them.

    Otherwise the audit would flatter the accuracy on new texts, which have no answers.
    """
    is_withheld: Mask = build.random_keys(corpus, "audit") < corpus.teamwork.audit_share
    return is_withheld | build.index.copies(held_out)


def current(service: Service, corpus: Corpus, build: Build, held_out: Ints) -> list[CachedTeacher]:
    """For a new fit: the teachers that have answers, with all those up to `corpus.version`."""
    if not (corpus.teachers and PRESETS[corpus.preset].uses_teachers):
        return []
    rows = np.packbits(withheld(corpus, build, held_out)).tobytes()
    task = repr((list(corpus.classes), rules.task(corpus))).encode()
    digest = hashlib.sha256(rows + task).hexdigest()[:16]

    def up_to_date(name: str) -> CachedTeacher:
        slot, basis = _slot(corpus, name), f"{build.digest}.{digest}.{name}"
        newest = service.derived.find_newest(slot, basis)
        if newest and newest.corpus.answers_token(name) == corpus.answers_token(name):
            return newest
        make = partial(_distil, service, corpus, build, held_out, name, basis)
        return service.derived.get(slot, basis, corpus.version, make)

    teachers = map(up_to_date, sorted(corpus.teachers))
    return [each for each in teachers if len(each.teacher.answered) or len(each.late)]


def of_fit(
    service: Service, corpus: Corpus, build: Build, held_out: Ints, used: Sequence[TeacherVersion]
) -> list[CachedTeacher]:
    """The teachers that a fit `used`. Any that the cache has lost are made again."""

    def get(each: TeacherVersion) -> CachedTeacher:
        make = partial(_distil, service, corpus, build, held_out, each.name, each.basis)
        return service.derived.get(_slot(corpus, each.name), each.basis, each.version, make)

    return [each.in_same_units(get(each)) for each in used]


def find_of_fit(
    service: Service, corpus: Corpus, used: Sequence[TeacherVersion]
) -> list[CachedTeacher] | None:
    """The same, or None if any would have to be made again."""
    teachers = []
    for each in used:
        if not (found := service.derived.find(_slot(corpus, each.name), each.basis, each.version)):
            return None
        teachers.append(each.in_same_units(found))
    return teachers


def with_teachers(build: Build, teachers: Sequence[CachedTeacher]) -> Build:
    if not teachers:
        return build
    return replace(build, index=build.index.with_teachers([each.teacher for each in teachers]))


def answers_by_text(index: Index, texts: Iterable[str], vectors: Vectors) -> dict[str, Answers]:
    """For texts that may be copies of documents, as `Index.features_of` takes them."""
    if not index.teachers.each:
        return {}
    digests = index.digests_of(texts, vectors)
    copies = np.flatnonzero(np.isin(index.digests, digests))

    def answers(teacher: Teacher) -> Answers:
        of_copies = teacher.answers_among(copies)
        distinct, firsts = np.unique(index.digests[copies[of_copies.rows]], return_index=True)
        return Answers(distinct, of_copies.probabilities[firsts]).among(digests)

    return {teacher.name: answers(teacher) for teacher in index.teachers.each}


def late_answers(teachers: Sequence[CachedTeacher], serials: Ints) -> dict[str, Answers]:
    """Likewise, for documents that came after the build."""
    return {each.teacher.name: each.late.among(serials) for each in teachers}


def sent_answers(
    corpus: Corpus, teachers: Sequence[CachedTeacher], sent: SentAnswers, n_texts: int
) -> dict[str, Answers]:
    """Likewise, for answers that came with new texts."""
    used = [each.teacher.name for each in teachers]

    def checked(name: str, answers: Sequence[NewAnswer | None]) -> Answers:
        if name not in used:
            raise Invalid(
                f"answers: The model has learnt from no teacher {quoted(name)}. "
                f"Its teachers are: {listed(used)}."
            )
        if len(answers) != n_texts:
            raise Invalid(
                f"answers.{name}: Give an answer or null for each text. There are "
                f"{len(answers):,} for {n_texts:,}."
            )
        given = {position: each for position, each in enumerate(answers) if each is not None}
        positions = np.array(list(given), int)
        matrix = matrices.of_new(
            corpus, list(given.values()), lambda i: f"answers.{name}[{positions[i]}]"
        )
        return Answers(positions, matrix)

    return {name: checked(name, answers) for name, answers in sent.items()}


def _slot(corpus: Corpus, name: str) -> Slot[CachedTeacher]:
    kind = Kind(f"teacher{corpus.teachers[name]}", CachedTeacher, made_from=attrgetter("corpus"))
    return Slot(corpus, kind)


def _distil(
    service: Service, corpus: Corpus, build: Build, held_out: Ints, name: str, basis: str
) -> tuple[int, CachedTeacher]:
    now, serials, probabilities = matrices.of_teacher(service, corpus, name)
    by_serial = Answers(serials, probabilities)
    rows = np.flatnonzero(withheld(corpus, build, held_out))
    teacher = distil(build.index, rules.task(corpus), name, by_serial.among(build.serials), rows)
    late = by_serial[np.flatnonzero(build.rows(serials) < 0)]
    return now.version, CachedTeacher(teacher, late, basis, now)
