"""An archive of plain texts: a row for each file or, if the files are few, for each line."""

from pathlib import PurePosixPath

from nextlabel.errors import Problem, quoted
from nextlabel.formats import sizes
from nextlabel.formats.readers import choosing, encodings
from nextlabel.formats.sources import FileReport, Hints, Source, Target

TEXT_FILES = "files"  # the `format` in which each member is one text

_MANY = 20  # text files, which are then taken for a document each


def read(members: dict[str, bytes], hints: Hints, target: Target) -> Source | None:
    """None if the members are not plain texts."""
    are_txt = all(name.lower().endswith(".txt") for name in members)
    may_be_texts = are_txt and hints.format in (None, "text") and "text" not in hints.columns
    if hints.format == TEXT_FILES or (may_be_texts and _are_documents(members, hints)):
        source = _by_file(members, hints)
        note = "Each file is a document. For one on each line, add `format=text`."
    elif may_be_texts and (by_line := _by_line(members, hints, target)):
        source = by_line
        note = "Each line is a document. For one in each file, add `format=files`."
    else:
        return None
    return source.noting(None if hints.format else note, _about_classes(source, hints))


def _are_documents(members: dict[str, bytes], hints: Hints) -> bool:
    first = next(iter(members.values()))
    return len(members) >= _MANY and not hints.format and not choosing.is_marked(first, hints)


def _by_file(members: dict[str, bytes], hints: Hints) -> Source:
    rows = []
    for name, member in members.items():
        try:
            text, _ = encodings.decode(member, hints.encoding)
        except Problem as problem:
            raise problem.at(quoted(name)) from None
        rows.append({"id": name, "text": text.strip()} | _origin(name))
    places = [quoted(name) for name in members]
    return Source(rows, places, "{}", FileReport(TEXT_FILES, members=len(members)))


def _by_line(members: dict[str, bytes], hints: Hints, target: Target) -> Source | None:
    """None if any member turns out to be a table, or in another format."""
    rows, places = [], []
    for name, member in members.items():
        member_hints = Hints(format=hints.format, encoding=hints.encoding, declared=[name])
        try:
            lines = choosing.read(member, member_hints, target)
        except Problem as problem:
            raise problem.at(quoted(name)) from None
        if lines.report.format != "text":
            return None
        origin = _origin(name)
        rows += [row | origin for row in lines.rows]
        places += [f"{quoted(name)}, {lines.where(at)}" for at in range(len(lines.rows))]
        sizes.check_count(len(rows), target.most_rows)
    return Source(rows, places, "{}", FileReport("text", members=len(members)))


def _origin(member: str) -> dict[str, str]:
    path = PurePosixPath(member)
    return {"file": path.stem, "folder": path.parent.name}


def _about_classes(source: Source, hints: Hints) -> str | None:
    """A hint, where the names of the folders or the files may be classes."""
    if "label" in hints.columns or source.report.members == 1:
        return None
    column = "folder" if len({row["folder"] for row in source.rows}) > 1 else "file"
    if column == "file" and source.report.format == TEXT_FILES:
        return None
    return f"If each {column} is a class, add `label_column={column}`."
