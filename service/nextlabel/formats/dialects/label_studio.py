"""Label Studio's JSON, JSON-MIN and CSV."""

from collections.abc import Mapping

from nextlabel.errors import UnclearColumn, listed
from nextlabel.formats import cells
from nextlabel.formats.dialects.plain import Plain, Row, voted
from nextlabel.formats.sources import Source, Target, loose

MARK = {"annotation_id", "annotator", "lead_time"}
_OWN = MARK | {"created_at", "updated_at", "agreement"}


def tasks(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    results = (r for task in source.rows for a in task["annotations"] for r in a.get("result", []))
    control = _one_of([r["from_name"] for r in results if r.get("type") == "choices"], asked)

    def vote(annotation: Row) -> Row | None:
        chosen = (r["value"] for r in annotation.get("result", []) if r.get("from_name") == control)
        # A skip can carry the label that was filled in beforehand.
        is_skip, who = annotation.get("was_cancelled"), annotation.get("completed_by")
        if not (said := {"skip": True} if is_skip else cells.answer(next(chosen, None), target)):
            return None
        who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
        return said | _details(annotation, who)

    rows = [({"id": task["id"]} if "id" in task else {}) | task["data"] for task in source.rows]
    votes = [{"votes": [*filter(None, map(vote, task["annotations"]))]} for task in source.rows]
    return voted(source, rows, asked, votes, control)


def annotations(source: Source, asked: Mapping[str, str], target: Target) -> Plain:
    """JSON-MIN and CSV have a row for each annotation, and a column for each control."""
    taken = {"id", "doc_id", "text", *asked.values()} - {asked.get("label")} | _OWN
    unannotated = [row for row in source.rows if not row.get("annotation_id")]
    data = {name for row in unannotated for name, value in row.items() if value}
    names = [name for row in source.rows for name in row if name not in taken and name not in data]
    control = _one_of(names, asked)
    rows = [{k: v for k, v in row.items() if k != control and k not in _OWN} for row in source.rows]
    votes = []
    for row in source.rows:
        said = cells.answer(row.get(control), target)
        votes.append({"votes": [said | _details(row, row.get("annotator"))] if said else []})
    return voted(source, rows, asked, votes, control)


def _details(annotation: Row, who: object) -> Row:
    seconds, time = annotation.get("lead_time") or None, annotation.get("updated_at") or None
    seconds = seconds.replace(",", ".") if isinstance(seconds, str) else seconds
    return {"annotator": who, "seconds": seconds, "time": time}


def _one_of(controls: list[str], asked: Mapping[str, str]) -> str | None:
    if (wanted := asked.get("label")) == "":
        return None
    names = list(dict.fromkeys(controls))
    fitting = [name for name in names if wanted is None or loose(name) == loose(wanted)]
    if len(fitting) > 1 or (wanted and not fitting):
        raise UnclearColumn(f"Say with `label_column` which of {listed(names)} holds the labels.")
    return fitting[0] if fitting else None
