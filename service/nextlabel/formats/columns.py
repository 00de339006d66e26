"""Which of a file's columns hold the text, the id and the label. The rest are kept as `meta`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from nextlabel.errors import Invalid, UnclearColumn, listed, quoted
from nextlabel.formats.sources import loose

FIELDS = "text", "id", "label", "selectable", "meta", "vector"
VOTE_FIELDS = "annotator", "seconds", "skip", "final"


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
    message = (
        f"There is no column {quoted(wanted)}; the columns are {listed(columns)}. "
        f"Name the right one with `{field}_column`."
    )
    if field == "text":
        message += (
            " A table needs a header row, and `header_row` can say which. "
            "If each line is one text, set `format` to text. "
            "If the documents are only vectors, name their column with `vector_column`."
        )
    return UnclearColumn(message)
