"""fastText's training files: a text on each line, in which a word like `__label__good` is a label.

The library itself has no reader that gives the texts back.
"""

import re
from itertools import islice
from typing import Any

from nextlabel.formats import lines
from nextlabel.formats.sources import FileReport, Hints, Source, Target, loose

_PREFIX = "__label__"
_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
# With a delimiter or a quote inside, the word is more likely some cells of a table.
_CLEAN = r'__label__[^\s,;|"]++,?(?!\S)'
_ANYWHERE = re.compile(rf"(?<!\S){_CLEAN}")
_AT_AN_END = re.compile(rf"^\s*+{_CLEAN}|(?<!\S){_CLEAN}(?<![.!?])\s*+$")
_HEADER = re.compile(r'[\w" .-]{0,60}+([,;|\t](?! )[\w" .-]{0,60}+)++')
_SAMPLE = 1000  # lines


def recognises(text: str) -> bool:
    """Whether labels are the rule from the first one on, or stand where prose has none."""
    if (at := text.find(_PREFIX)) < 0 or re.match(r'\s*+[\[{]\s*+["{\[]', text):
        return False
    start = max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1
    above, sample = _some_lines(text[:start], 50), _some_lines(text[start:], _SAMPLE)
    if any(map(_is_header, above)):
        return False
    labelled = [line for line in sample if _ANYWHERE.search(line)]
    at_an_end = sum(bool(_AT_AN_END.search(line)) for line in labelled)
    mentions = sum(_PREFIX in line for line in sample)
    if len(labelled) > 1 and len(labelled) >= 0.9 * (len(above) + len(sample)):
        return True
    if at_an_end == 1:
        return mentions == 1 and not above and sample[0].startswith(_PREFIX)
    return at_an_end > mentions / 2


def _some_lines(text: str, most: int) -> list[str]:
    return list(islice(filter(None, map(str.strip, lines.split(text))), most))


def _is_header(line: str) -> bool:
    names = {loose(cell).strip('"') for cell in re.split(r"[,;|\t]", line[:10_000])}
    return "text" in names or bool(_HEADER.fullmatch(line))


def read(text: str, hints: Hints, target: Target) -> Source:
    rows = {number: _row(line) for number, line in lines.filled(text, target.most_rows)}
    return Source(list(rows.values()), list(rows), "line {}", FileReport("fasttext"))


def _row(line: str) -> dict[str, Any]:
    parts = _LABEL.split(line)
    text = " ".join(filter(None, map(str.strip, parts[::2])))
    if len(parts) == 1:
        return {"text": text}
    # A file that was made from a CSV keeps the comma between the label and the text.
    labels = dict.fromkeys(label.removesuffix(",") or label for label in parts[1::2])
    return {"text": text.removeprefix(", "), "labels": list(labels)}
