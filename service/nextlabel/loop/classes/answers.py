"""What becomes of teachers' answers when a class is dropped."""

from msgspec.structs import replace

from nextlabel.errors import ClassInUse, listed, quoted
from nextlabel.loop.service import Service
from nextlabel.store.answers import Form, TeacherAnswer
from nextlabel.store.edit import Edit


def drop_classes(service: Service, edit: Edit, dropped: set[int]) -> None:
    """Answers lose these classes. One that then says nothing goes, so that it is asked again."""
    corpus = edit.corpus
    edit.depend_on_answers()
    for teacher in corpus.teachers:
        changed: dict[int, TeacherAnswer] = {}
        is_any_class_left = False
        _, every = service.truth.all_answers(corpus, teacher)
        for serial, stored in every.items():
            answer = TeacherAnswer.decode(corpus, stored)
            left = {number: p for number, p in answer.given.items() if number not in dropped}
            is_any_class_left |= bool(left)
            if left != answer.given:
                changed[int(serial)] = replace(answer, given=left)
        if changed and not is_any_class_left:
            raise ClassInUse(
                f"classes: Without {listed(corpus.classes[n] for n in sorted(dropped))}, teacher "
                f"{quoted(teacher)} would lose all its answers. To give a class another name, use "
                "`rename`. Otherwise delete the teacher first."
            )
        kept = {s: a.encode() for s, a in changed.items() if _says_something(a, corpus.multi_label)}
        edit.put_answers(teacher, kept)
        edit.remove_answers(teacher, [serial for serial in changed if serial not in kept])


def _says_something(answer: TeacherAnswer, multi_label: bool) -> bool:
    if not multi_label:
        return any(answer.given.values())
    return bool(answer.given) or answer.form is not Form.PROBABILITIES  # that no class applies
