"""Which of a file's columns hold the text, the id and the label. The rest are kept as `meta`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from nextlabel.errors import Invalid, listed, quoted

FIELDS = ("text", "id", "label", "selectable", "meta", "vector")


@dataclass(frozen=True)
class Columns:
    fields: dict[str, str]  # a document's field, and the column that it is read from
    others: list[str]

    @classmethod
    def match(cls, found: Iterable[str], asked: Mapping[str, str]) -> Self:
        """`asked` names the column of a field, if not the field's own name: empty for none."""
        free = dict.fromkeys(found)
        everything = listed(free)
        fields = {}
        if "label" not in asked and "labels" in (spelt := set(map(_loose, free))):
            if "label" in spelt:
                raise Invalid(
                    "There is a column 'label' and a column 'labels'. "
                    "Put all labels in one, or name the right one with ?label_column=."
                )
            asked = {**asked, "label": "labels"}
        for field in sorted(FIELDS, key=lambda field: field not in asked):
            if not (wanted := asked.get(field, field)) and field != "text":
                continue
            alike = [name for name in free if _loose(name) == _loose(wanted)]
            if wanted in alike or len(alike) == 1:
                fields[field] = wanted if wanted in alike else alike[0]
                del free[fields[field]]
            elif alike:
                raise Invalid(
                    f"Each of the columns {listed(alike)} could be the {field}. "
                    f"Rename the right one {quoted(wanted)}."
                )
            elif field in asked or field == "text":
                raise Invalid(
                    f"There is no column {quoted(wanted)}; the columns are {everything}. "
                    f"Name the right one with ?{field}_column=."
                )
        return cls(fields, list(free))

    def document(self, row: Mapping[str, Any]) -> dict[str, Any]:
        document = {field: row[name] for field, name in self.fields.items() if name in row}
        if isinstance(document.get("label"), list):
            document["labels"] = document.pop("label")
        extra = {name: row[name] for name in row.keys() - self.fields.values()}
        meta = document.get("meta")
        if extra or meta is not None:
            own = meta if isinstance(meta, dict) else {} if meta is None else {"meta": meta}
            document["meta"] = dict(sorted(extra.items())) | own
        return document


def _loose(name: str) -> str:
    return name.strip().casefold()
