"""Which column of a file, if any, holds the comments on its labels.

A column called `comment` often holds something else, such as the text. So it is read unasked only
in a file of labels, which keeps no other columns, and only if that cannot get the file refused.
"""

from nextlabel.errors import UnclearColumn, listed
from nextlabel.formats.columns import Columns, find
from nextlabel.formats.dialects.plain import Plain
from nextlabel.formats.sources import Target, loose

MAX_COMMENT_LENGTH = 2000


def match(plain: Plain, columns: Columns, target: Target) -> tuple[Columns, str | None]:
    """The columns with that of the comments, and a note if a likely one is left unread."""
    wanted = plain.asked.get("comment")
    if wanted and plain.settled:
        raise UnclearColumn(
            f"comment_column: An export of {plain.source.report.tool} has its own form of labels, "
            "which takes no column of comments."
        )
    if wanted:
        return _using(columns, find(columns.others, "comment", wanted)), None

    names = [name for name in columns.others if loose(name) == "comment"]
    if not (wanted is None and target.kind == "labels" and names):
        return columns, None
    if plain.settled:
        return columns, f"{listed(names)} was not read, as an export has its own form of labels."
    if len(names) == 1 and all(_is_comment(row.get(names[0])) for row in plain.source.rows):
        return _using(columns, names[0]), None
    return columns, (
        f"No comments were read from {listed(names)}. They must be in one column, as texts of up "
        f"to {MAX_COMMENT_LENGTH:,} characters. `comment_column` names that column."
    )


def _using(columns: Columns, name: str) -> Columns:
    others = [other for other in columns.others if other != name]
    return Columns(columns.fields | {"comment": name}, others)


def _is_comment(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and len(cell) <= MAX_COMMENT_LENGTH)
