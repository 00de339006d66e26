"""Which of a file's columns hold the text, the id and the label. The rest are kept as `meta`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

from nextlabel.errors import Invalid, UnclearColumn, listed, quoted
from nextlabel.formats.sources import loose

FIELDS = "text", "id", "label", "selectable", "meta", "vector"
VOTE_FIELDS = "annotator", "seconds", "skip", "final"

_MOST_LISTED = 20


@dataclass(frozen=True)
class Columns:
    fields: dict[str, str]  # a document's field, and the column that it is read from
    others: list[str]

    @classmethod
    def match(
        cls, found: Iterable[str], asked: Mapping[str, str], fields: Sequence[str] = FIELDS
    ) -> Self:
        """`asked` names the column of a field, if not the field's own name: empty for none."""
        unmatched = dict.fromkeys(found)
        everything = list(unmatched)
        matched = {}
        spelt = set(map(loose, unmatched))
        if "label" not in asked and "labels" in spelt:
            if "label" in spelt:
                raise UnclearColumn(
                    "There is a column 'label' and a column 'labels'. "
                    "Put all labels in one, or name the right one with `label_column`."
                )
            asked = {**asked, "label": "labels"}
        for field in sorted(fields, key=lambda field: field not in asked):
            if not (wanted := asked.get(field, field)):
                continue
            alike = [name for name in unmatched if loose(name) == loose(wanted)]
            if wanted in alike or len(alike) == 1:
                matched[field] = wanted if wanted in alike else alike[0]
                del unmatched[matched[field]]
            elif alike:
                raise UnclearColumn(
                    f"Each of the columns {listed(alike)} could be the {field}. "
                    f"Name the right one exactly with `{field}_column`, or rename the others."
                )
            elif field in asked:
                raise missing(field, wanted, everything)
        return cls(matched, list(unmatched))

    def require(self, *fields: str) -> None:
        """At least one of these."""
        if self.fields.keys().isdisjoint(fields):
            raise missing(fields[0], fields[0], [*self.fields.values(), *self.others])


def find(names: Iterable[str], field: str, wanted: str) -> str:
    """The column that a user has named for a field, as the file spells it."""
    return Columns.match(names, {field: wanted}, [field]).fields[field]


def missing(field: str, wanted: str, columns: Iterable[str]) -> Invalid:
    return UnclearColumn(f"{not_among(wanted, columns)} Name the right one with `{field}_column`.")


def not_among(wanted: str, columns: Iterable[str], first: Sequence[str] = ()) -> str:
    """If there are too many to list, the likeliest come first."""
    names = list(columns)
    if len(names) > _MOST_LISTED:
        likeness = SequenceMatcher(b=loose(wanted[:100]))

        def rank(name: str) -> tuple[bool, float]:
            likeness.set_seq1(loose(name[:100]))
            return name not in first, -likeness.quick_ratio()

        names.sort(key=rank)
    return f"There is no column {quoted(wanted)}; the columns are {listed(names, _MOST_LISTED)}."
