"""Two habits of other programs that the csv module does not know, each undone beforehand."""

import re

_ESCAPE = re.compile(r'\\(["\\,;|\t\r\n])?')
_ONLY_ESCAPES = re.compile(r'(?:[^\\]++|\\["\\,;|\t\r\n])*+')
_QUOTED_CELL = r'"(?:[^"]++|"")*+"'


def has_only_escapes(text: str) -> bool:
    """Whether each backslash is before a sign that needs one, as in a file that has escapes."""
    return bool(_ONLY_ESCAPES.fullmatch(text))


def with_only_escapes(text: str) -> str:
    """For a reader that takes a backslash as an escape: one that escapes nothing is kept."""
    return _ESCAPE.sub(lambda found: found[0] if found[1] else "\\\\", text)


def is_from_r(text: str, delimiter: str) -> bool:
    """R puts quotes around every name and text, so that a bare NA can only be a missing value."""
    cell = '"[^"\r\n]*+"'
    return bool(re.match(rf'{cell}(?:{re.escape(delimiter)}{cell})*+[\r\n]++[^"\r\n]*+"', text))


def without_bare_na(text: str, delimiter: str) -> str:
    edge = rf"[^{re.escape(delimiter)}\r\n]"
    pattern = re.compile(rf"({_QUOTED_CELL})|(?<!{edge})NA(?!{edge})")
    return pattern.sub(lambda found: found[1] or '""', text) if "NA" in text else text
