"""Files of references, in which each line starts with a tag or continues the line above.

No library parses them here, since rispy loses data in silence: a last record with no `ER`, the
title of a record that follows one with no `ER`, and all values but the first of most tags.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from nextlabel.errors import Malformed
from nextlabel.formats import citations, lines, sizes
from nextlabel.formats.sources import FileReport, Source, Target, joined

Fields = dict[str, list[str]]  # each tag's values
Row = dict[str, Any]

HEAD = 100_000  # characters, by which a file is recognised
_LONGEST_HEADER = 30  # lines
# What Ovid, Cochrane and publishers put between records.
_COUNTER = re.compile(r"<?\d+[.>]{0,2}|Record #?\d+ of \d+")
_HEADING = re.compile(r"(Provider|Database|Content|Tagformat|Link to the Ovid [^:]{1,40}):.*")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)", re.ASCII)


@dataclass(frozen=True)
class Syntax:
    format: str
    line: re.Pattern[str]  # a tag, and its value
    first: str  # the tag that each record has once, and most start with
    last: str | None = None
    stacked: Collection[str] = ()  # tags whose further values EndNote writes below, with no tag


@dataclass
class _Record:
    number: int  # of its first line
    entries: list[tuple[str, list[str]]] = field(default_factory=list)  # a tag, and its lines
    has_first: bool = False
    has_last: bool = False


class _Parser:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self.skipped = 0  # lines outside records, other than counters
        self.first_skipped = 0

    def records(self, text: str) -> Iterator[_Record]:
        record = None
        for number, line, tag, value in self._lines(text):
            if tag is None and record:
                self._continue(record, line)
            elif tag is None:
                self._skip(number, line)
            elif tag == self._syntax.last:
                if record:
                    record.has_last = True
                    yield record
                record = None
            else:
                if record and record.has_first and tag == self._syntax.first:
                    yield self._trimmed(record, number)
                    record = None
                record = record or _Record(number)
                record.has_first |= tag == self._syntax.first
                record.entries.append((tag, [value]))
        if record:
            yield self._trimmed(record, record.number)

    def _lines(self, text: str) -> Iterator[tuple[int, str, str | None, str]]:
        """Files that were joined have byte-order marks inside, and may lack a line break."""
        for number, line in enumerate(lines.split(text), 1):
            if not (line := line.lstrip("\ufeff").rstrip()):
                continue
            found = self._syntax.line.match(line)
            if found and found[1] == self._syntax.last:
                yield number, line, found[1], ""
                if not (line := found[2].lstrip("\ufeff \t")):
                    continue
                found = self._syntax.line.match(line)
            yield (number, line, found[1], found[2]) if found else (number, line, None, "")

    def _continue(self, record: _Record, line: str) -> None:
        tag, parts = record.entries[-1]
        if tag in self._syntax.stacked and not line[0].isspace():
            record.entries.append((tag, ["", line]))  # the tag's own line is the empty one
        else:
            parts.append(line)

    def _trimmed(self, record: _Record, number: int) -> _Record:
        """With no end to the record, what stands before the next one was taken to continue it."""
        for _, parts in reversed(record.entries):
            while len(parts) > 1 and _is_filler(parts[-1]):
                self._skip(number, parts.pop())
            if parts != [""]:
                break
        return record

    def _skip(self, number: int, line: str) -> None:
        if not _COUNTER.fullmatch(line.strip()):
            self.skipped += 1
            self.first_skipped = self.first_skipped or number


def _is_filler(line: str) -> bool:
    return bool(_COUNTER.fullmatch(line) or _HEADING.fullmatch(line))


def recognises(text: str, syntax: Syntax) -> bool:
    """Whether it is records below at most a header, and not a text or a table that quotes one."""
    head = text[:HEAD]
    parser = _Parser(syntax)
    records = list(parser.records(head))
    if not any(record.has_first and len(record.entries) > 1 for record in records[:2]):
        return False
    above = [line.strip() for line in islice(lines.split(head), records[0].number - 1)]
    above = [line for line in above if line and not _is_filler(line)]
    if not above:
        return True
    is_in_quotes = "".join(above).count('"') % 2 == 1
    is_whole = records[0].has_last or len(records) > 1
    is_mostly_tags = sum(len(record.entries) for record in records) > parser.skipped
    return is_whole and is_mostly_tags and len(above) <= _LONGEST_HEADER and not is_in_quotes


def read(text: str, syntax: Syntax, named: Callable[[Fields], Row], target: Target) -> Source:
    parser = _Parser(syntax)
    rows = []
    numbers = []
    ended = []
    for record in islice(parser.records(text), target.most_rows + 1):
        rows.append(named(_fields(record)))
        numbers.append(record.number)
        ended.append(record.has_last)
    sizes.check_rows(rows, target.most_rows)
    if not rows:
        raise Malformed(
            f"No line starts with a tag such as {syntax.first}, so there are no records. "
            "If each line is one text, set `format=text`."
        )
    source = Source(rows, numbers, "line {}", FileReport(syntax.format))
    if parser.skipped:
        source = source.noting(
            f"Lines outside any record were left out: {parser.skipped:,}, from line "
            f"{parser.first_skipped:,}."
        )
    if any(ended) and not ended[-1]:
        source = source.noting(f"The last record has no {syntax.last}. Is the file cut short?")
    if blank := sum(not row["text"] for row in rows):
        source = source.noting(f"Records with neither a title nor an abstract: {blank:,}.")
    return source


def _fields(record: _Record) -> Fields:
    fields: Fields = {}
    for tag, parts in record.entries:
        if value := citations.one_line("\n".join(parts)):
            fields.setdefault(tag, []).append(value)
    return fields


def row(fields: Fields) -> Row:
    """From fields under their plain names. The title stays, to show where the abstract starts."""
    title = " ".join(fields.get("title", ()))
    abstract = " ".join(fields.get("abstract", ()))
    found: Row = {"text": joined([title, abstract]), "title": title}
    for name, values in fields.items():
        if name not in ("title", "abstract"):
            found[name] = values if name in citations.LISTS or len(values) > 1 else values[0]
    return found


def year(dates: list[str]) -> int | None:
    found = _YEAR.search(" ".join(dates))
    return int(found[0]) if found else None
