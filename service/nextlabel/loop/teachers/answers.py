"""A teacher's answer as a caller gives it, and as a caller reads it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from msgspec import Struct

from nextlabel.errors import Invalid, UnknownClass, listed, quoted
from nextlabel.learning.text.words import canonical
from nextlabel.loop.classes.names import Answer, ids_by_name, named_answer
from nextlabel.store.answers import Form, TeacherAnswer, joined
from nextlabel.store.readings import Teaching
from nextlabel.store.records import Corpus

Place = Callable[[int], str]  # names a position in a request, for an error message

# Rounded to two places, each probability can be this much too high, and they can sum to over 1.
_ROUNDING = 0.005
_MOST_ROUNDING = 0.1


class NewAnswer(Struct, frozen=True, omit_defaults=True, gc=False):
    """It has a label or probabilities. If it has both, the probabilities are what is kept."""

    label: str | list[str] | None = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None

    @property
    def label_names(self) -> list[str]:
        return [self.label] if isinstance(self.label, str) else self.label or []

    @property
    def names(self) -> list[str]:
        return [*self.label_names, *(self.probabilities or ())]


@dataclass(frozen=True)
class AnswerView:
    answer: Answer
    confidence: float | None
    probabilities: dict[str, float] | None

    @staticmethod
    def of(corpus: Corpus, answer: TeacherAnswer) -> "AnswerView":
        label = named_answer(corpus, decide(corpus, answer))
        if answer.form is Form.PROBABILITIES:
            return AnswerView(label, None, {corpus.classes[n]: p for n, p in answer.given.items()})
        has_confidence = answer.form is Form.LABEL_WITH_CONFIDENCE
        return AnswerView(label, answer.confidence if has_confidence else None, None)


def views(teaching: Teaching, serial: int) -> dict[str, AnswerView]:
    """What each teacher has said of a document."""
    answers = teaching.of_document(serial)
    return {teacher: AnswerView.of(teaching.corpus, each) for teacher, each in answers.items()}


def decide(corpus: Corpus, answer: TeacherAnswer) -> list[int] | None:
    """The classes that the teacher chose. None if the likeliest is one of several left unnamed."""
    given = answer.given
    if answer.form is not Form.PROBABILITIES:
        return list(given)
    if corpus.multi_label:
        return [number for number, probability in given.items() if probability > 0.5]
    best = max(given, key=lambda number: (given[number], corpus.classes[number]))
    n_unnamed = len(corpus.classes) - len(given)
    if not n_unnamed or given[best] >= (1 - sum(given.values())) / n_unnamed:
        return [best]
    return list(corpus.classes.keys() - given.keys()) if n_unnamed == 1 else None


def unknown_names(corpus: Corpus, answers: Iterable[NewAnswer]) -> Counter[str]:
    """The names that are no class's, each with the number of times that it comes."""
    ids = ids_by_name(corpus)
    counts = Counter(name for answer in answers for name in answer.names)
    return Counter({name: n for name, n in counts.items() if canonical(name) not in ids})


def numbered(
    corpus: Corpus, answers: Sequence[NewAnswer], place: Place, *, is_export: bool = False
) -> list[TeacherAnswer]:
    """Checked, and with class ids in place of names. Every name must be a class's."""
    ids = ids_by_name(corpus)

    @cache
    def number(name: str) -> int:
        if canonical(name) not in ids:
            known = listed(corpus.classes.values())
            raise UnknownClass(f"{quoted(name)} is not among this corpus's classes: {known}.")
        return ids[canonical(name)]

    done: list[TeacherAnswer] = []
    try:
        for answer in answers:
            done.append(_numbered(corpus, answer, number, is_export))
    except Invalid as problem:
        raise problem.at(place(len(done))) from None
    return done


def _numbered(
    corpus: Corpus, new: NewAnswer, number: Callable[[str], int], is_export: bool
) -> TeacherAnswer:
    if isinstance(new.label, list) and not corpus.multi_label:
        raise Invalid(
            "This corpus takes one `label`, not a list. "
            'For lists, register one with "multi_label": true.'
        )
    chosen = set(map(number, new.label_names))
    if new.probabilities is None:
        return TeacherAnswer.of_label(chosen, new.confidence)

    given = joined(corpus, ((number(name), p) for name, p in new.probabilities.items()))
    if not corpus.multi_label:
        _check_sum(corpus, sum(given.values()), len(new.probabilities), is_export)
    if stated := [given[each] for each in chosen if each in given]:
        others = (probability for each, probability in given.items() if each not in chosen)
        if min(stated) < max(others, default=0):
            raise Invalid("Its label is not what its probabilities favour. Give one or the other.")
    return TeacherAnswer(Form.PROBABILITIES, given)


def _check_sum(corpus: Corpus, total: float, count: int, is_export: bool) -> None:
    """An export's answer may have had more classes when it was given, and so more rounding."""
    rounding = _MOST_ROUNDING if is_export else min(_MOST_ROUNDING, _ROUNDING * (count + 1))
    if total > 1 + rounding:
        raise Invalid(
            f"Its probabilities sum to {total:g}. A document of this corpus has one class, so "
            "they must sum to 1 at most."
        )
    if not total and count >= len(corpus.classes) and not is_export:
        raise Invalid("Every class has a probability of 0.")
