"""A zip archive, as one upload. Each member is read as a file of its own."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath

from nextlabel.errors import Problem, listed, quoted
from nextlabel.formats import annotators, sizes, uploads
from nextlabel.formats.columns import Columns
from nextlabel.formats.readers import BINARY, text_files, zips
from nextlabel.formats.readers.text_files import TEXT_FILES
from nextlabel.formats.readers.zips import is_archive
from nextlabel.formats.sources import Hints, Source, Target
from nextlabel.formats.uploads import Upload

__all__ = ["TEXT_FILES", "is_archive", "read"]

_MOST_NOTES = 5


def read(
    data: bytes, hints: Hints, target: Target, reader: Callable[[bytes, Hints, Target], Upload]
) -> Upload:
    members, left_out = zips.members(data, hints.member, target)
    note = f"Members that were left out: {listed(left_out, 10)}." if left_out else None
    if target.kind == "documents" and (source := text_files.read(members, hints, target)):
        return uploads.of_source(source.noting(note), hints, target)

    # These can expand further, so they share the limit.
    n_packed = sum(any(each.recognises(m) for each in BINARY.values()) for m in members.values())
    share = replace(target, most_bytes=target.most_bytes // max(1, n_packed))
    parts: dict[str, Upload] = {}
    n_rows = 0
    for name, member in members.items():
        try:
            parts[name] = reader(member, replace(hints, declared=[name]), share)
            if not parts[name].columns:  # it is yet to be checked, and will be among others' rows
                uploads.check_objects(parts[name].source)
        except Problem as problem:
            if len(members) > 1:
                problem.args = (f"{problem} To read only one member, name it with `member`.",)
            raise problem.at(quoted(name)) from None
        n_rows += len(parts[name].documents)
        sizes.check_count(n_rows, target.most_rows)

    if target.kind != "answers" and not hints.annotator and _are_annotators(parts):
        names = _annotator_names(list(parts))
        for name, part in zip(names, parts.values(), strict=True):
            annotators.give_to(name, part.documents)
        note = " ".join(filter(None, [note, f"Each member is an annotator: {listed(names, 10)}."]))
    whole = _joined(parts)
    return replace(whole, source=whole.source.noting(note))


def _are_annotators(parts: dict[str, Upload]) -> bool:
    """doccano writes a file for each person. So does any team whose files have the same rows."""
    if any(annotators.names(part.documents) - {""} for part in parts.values()):
        return False
    if not all(part.columns for part in parts.values()):
        return False
    if any(part.source.report.tool == "doccano" for part in parts.values()):
        return True
    keys = [
        {(str(row.get("id")), str(row.get("text"))) for row in p.documents} for p in parts.values()
    ]
    times = Counter(key for some in keys for key in some)
    has_labels = any(annotators.names(part.documents) for part in parts.values())
    return has_labels and any(2 * sum(times[key] > 1 for key in some) > len(some) for some in keys)


def _annotator_names(members: list[str]) -> list[str]:
    stems = [PurePosixPath(name).stem for name in members]
    return stems if len(set(stems)) == len(stems) else members


def _joined(parts: dict[str, Upload]) -> Upload:
    first = next(iter(parts.values()))
    documents, rows, places, teachers = [], [], [], []
    fields: dict[str, str] = {}
    others: dict[str, None] = {}
    notes: dict[str, str] = {}  # each, and the first member that has it
    for name, part in parts.items():
        shown = quoted(name)
        documents += part.documents
        rows += part.source.rows
        places += [f"{shown}, {part.source.where(at)}" for at in range(len(part.documents))]
        teachers += part.teachers or [{}] * len(part.documents)
        if part.columns:
            fields = part.columns.fields | fields
            others |= dict.fromkeys(part.columns.others)
        if part.source.report.note:
            notes.setdefault(part.source.report.note, shown)

    said = [f"In {name}: {note}" for note, name in list(notes.items())[:_MOST_NOTES]]
    if len(notes) > _MOST_NOTES:
        said.append(f"Other members have {len(notes) - _MOST_NOTES:,} more notes.")
    report = replace(first.source.report, note=None, members=len(parts))
    source = Source(rows, places, "{}", report).noting(*said)
    return Upload(documents, source, Columns(fields, list(others)) if fields else None, teachers)
