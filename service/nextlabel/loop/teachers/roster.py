"""Which teachers a corpus has, and storing their answers as a step of an edit."""

import re
from collections.abc import Mapping

from nextlabel.errors import Invalid, TooLarge, UnknownTeacher, listed, quoted
from nextlabel.loop.classes.edits import Classes
from nextlabel.loop.service import Service
from nextlabel.loop.teachers.answers import NewAnswer, numbered, unknown_names
from nextlabel.store.answers import TeacherAnswer
from nextlabel.store.edit import Edit
from nextlabel.store.records import MAX_TEACHERS, Corpus

# Wide enough for a model's name, such as llama3.2:3b or Qwen/Qwen3-8B, and safe in a path.
NAME = r"^[A-Za-z0-9]([A-Za-z0-9._:@+-]|/[A-Za-z0-9])*$"
MAX_NAME_LENGTH = 200
_NAME_RULE = (
    f"Use up to {MAX_NAME_LENGTH} of A-Z, a-z, 0-9 and . _ - : @ + /, with a letter or digit "
    "first and after each /."
)


def check_name(teacher: str) -> str:
    if len(teacher) > MAX_NAME_LENGTH or not re.fullmatch(NAME, teacher):
        message = f"{quoted(teacher)} cannot be a teacher's name. {_NAME_RULE}"
        raise Invalid(f"teacher: {message}", [("teacher", message)])
    return teacher


def require(corpus: Corpus, teacher: str) -> None:
    if teacher not in corpus.teachers:
        raise UnknownTeacher(
            f"Corpus {quoted(corpus.name)} has no teacher {quoted(teacher)}. "
            f"Its teachers are: {listed(corpus.teachers)}."
        )


def store(service: Service, edit: Edit, teacher: str, answers: Mapping[int, TeacherAnswer]) -> None:
    """By serial number. It makes the teacher if need be, and writes nothing if nothing is new."""
    encoded = {serial: answer.encode() for serial, answer in answers.items()}
    if teacher not in edit.corpus.teachers:
        _add(edit, teacher)
    elif service.truth.has_answers(edit.corpus, teacher, encoded):
        return
    edit.put_answers(teacher, encoded)


def store_exported(
    service: Service, edit: Edit, exported: Mapping[int, Mapping[str, NewAnswer]]
) -> None:
    """By serial number and teacher. They can add classes, having been checked in their corpus."""
    classes = Classes(service, edit)

    def store_all(teacher: str) -> None:
        place = f"The answers of {quoted(teacher)}"
        given = {serial: each[teacher] for serial, each in exported.items() if teacher in each}
        for name in unknown_names(edit.corpus, given.values()):
            classes.id(name, place)
        checked = numbered(edit.corpus, list(given.values()), lambda _: place, is_export=True)
        store(service, edit, teacher, dict(zip(given, checked, strict=True)))

    for teacher in sorted(set().union(*exported.values())):
        store_all(teacher)


def _add(edit: Edit, teacher: str) -> None:
    if len(edit.corpus.teachers) >= MAX_TEACHERS:
        raise TooLarge(
            f"Teacher {quoted(teacher)} would pass the limit of {MAX_TEACHERS} to a corpus. "
            f"Delete one of {listed(edit.corpus.teachers)}."
        )
    edit.add_teacher(check_name(teacher))
