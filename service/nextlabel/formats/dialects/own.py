"""nextlabel's own export, perhaps edited."""

from collections.abc import Mapping
from dataclasses import replace

from nextlabel.formats import cells, exports
from nextlabel.formats.dialects.plain import Plain, voted
from nextlabel.formats.sources import Source, Target

_EVEN_IF_EMPTY = "id", "text", "as_exported"


def documents(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """Predictions stay behind, and an edited label is a decision. Nothing is tidied."""
    label = "labels" if "labels" in source.rows[0] else "label"
    rows = []
    settled = []
    structured = {"meta", "vector", "votes"}
    if label == "labels":
        structured |= {"labels", "as_exported"}
    for row in source.rows:
        if source.is_table:
            row = {name: exports.unguarded(cell or "") for name, cell in row.items()}
            row = {name: cell for name, cell in row.items() if cell or name in _EVEN_IF_EMPTY}
            row |= {name: cells.structure(row[name]) for name in row.keys() & structured}
        given = {label: row[label]} if row.get(label) is not None else {}
        votes = row.get("votes")
        if isinstance(given.get("labels"), str):  # typed in since
            given = cells.answer(given["labels"], target)
        if votes and given and row[label] != row.get("as_exported", row[label]):
            votes = [*(vote for vote in votes if not vote.get("final")), given | {"final": True}]
        settled.append(({"votes": votes} if votes else given) | {"audit": row.get("audit")})
        rows.append({k: v for k, v in row.items() if k not in exports.NOT_DATA})
    return replace(voted(source, rows, asked, settled, label), is_verbatim=True)
