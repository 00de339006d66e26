"""A filter, read from the parameters `where` and `q`. docs/how-to/filters.md gives the rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn, Self

from nextlabel.errors import Invalid, quoted
from nextlabel.learning.text.words import tokenise
from nextlabel.loop.finding import scales

EQUAL, UNEQUAL = "=", "!="

# Within quotes, a quote is doubled, as in SQL and CSV.
_QUOTED = re.compile(r""""(?:[^"]|"")*"|'(?:[^']|'')*'""")
_OPERATOR = re.compile(r"!=|>=|<=|==|[=><]")
_NEEDS_QUOTES = re.compile(r"""^["'\s]|[=<>!]|\s$""")


@dataclass(frozen=True)
class Condition:
    field: str
    operator: str
    value: str  # empty for "no value"
    scale: str  # on which the value is compared

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        in_quotes = _QUOTED.match(text)
        found = _OPERATOR.search(text, in_quotes.end() if in_quotes else 0)
        if not (found and found.start()):
            _refuse(text, "is not a field, one of = != > >= < <=, and a value, as in channel=chat.")
        field = text[: found.start()].strip()
        operator = EQUAL if found[0] == "==" else found[0]
        given = text[found.end() :].strip()
        if given.startswith(("=", "<", ">")):
            _refuse(
                text, "has two operators. If the second is part of the value, put that in quotes."
            )

        is_text = _QUOTED.fullmatch(given)
        scale = scales.TEXT if is_text else scales.scale_of(given)
        condition = cls(_unquoted(field), operator, _unquoted(given).strip(), scale)
        if condition.is_ordering and scale == scales.TEXT and not (is_text and condition.value):
            _refuse(
                text,
                "needs a number such as 1200.5, or an ISO date such as 2026-11-30. "
                "To go by the alphabet, put the value in quotes.",
            )
        return condition

    @property
    def is_ordering(self) -> bool:
        return self.operator not in (EQUAL, UNEQUAL)

    def __str__(self) -> str:
        """As `parse` reads it."""
        field, value = self.field, self.value
        if not field or _NEEDS_QUOTES.search(field):
            field = _in_quotes(field)
        is_misread = self.is_ordering or scales.scale_of(value) != scales.TEXT
        if self.scale == scales.TEXT and (is_misread or _NEEDS_QUOTES.search(value)):
            value = _in_quotes(value)
        return f"{field}{self.operator}{value}"


@dataclass(frozen=True)
class Term:
    tokens: tuple[str, ...]  # which must follow each other
    has_any_ending: bool  # and so the last is only the start of a token

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (tokens := tokenise(text.removesuffix("*"))):
            raise Invalid("q: Each term needs a letter, a digit or a sign, as in `refund* late`.")
        return cls(tuple(tokens), text.endswith("*"))


@dataclass(frozen=True)
class Filter:
    """A document passes if it meets every condition and has every term."""

    conditions: tuple[Condition, ...] = ()
    terms: tuple[Term, ...] = ()

    @classmethod
    def parse(cls, where: Sequence[str] = (), q: str = "") -> Self:
        """A blank condition is none, as a form or a script sends for an unset value."""
        conditions = tuple(Condition.parse(each) for each in where if each.strip())
        return cls(conditions, tuple(map(Term.parse, dict.fromkeys(q.split()))))

    def __bool__(self) -> bool:
        return bool(self.conditions or self.terms)


EVERYTHING = Filter()


def _unquoted(text: str) -> str:
    return text[1:-1].replace(2 * text[0], text[0]) if _QUOTED.fullmatch(text) else text


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _refuse(condition: str, why: str) -> NoReturn:
    message = f"{quoted(condition)} {why}"
    raise Invalid(f"where: {message}", [("where", message)])
