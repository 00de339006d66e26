"""Data as a chat with a language model gives it: in a code fence, or as a Markdown table."""

import re

_OPENING = re.compile(r'\A(?:\s*+```\w*|(?:[^\n"`]*+\n){1,5}```(?:csv|tsv|jsonl?))[ \t]*+\r?\n')
_CLOSING = re.compile(r'(?<=\n)```[^`"]*+\Z')
_RULE = re.compile(r"\A(\s*+\|[^\n]*+\n)[ |]*+:?-{3}[-:| ]*+(?=\r?\n)")
_BAR = re.compile(r"(?<! ) *+(?<!\\)\| *+")
_ENDS = re.compile(r"^\||\|(?=\r?$)", re.M)
_TAIL = 2000  # characters, in which the fence must close


def unfenced(text: str) -> tuple[str, str | None]:
    """What is within a fence, with its lines' numbers kept, and a note if more was left out."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, max(opening.end(), len(text) - _TAIL))
    if not (opening and closing):
        return text, None
    inside = text[opening.end() : closing.start()]
    is_all = opening[0].lstrip().startswith("```") and not closing[0].strip("` \t\r\n")
    if not is_all and len(inside) < len(text) / 2:  # texts, of which one has a snippet
        return text, None
    note = None if is_all else "The lines outside the code fence were left out."
    return "\n" * opening[0].count("\n") + inside, note


def as_tab_separated(text: str) -> str | None:
    """None if it is no Markdown table."""
    if not _RULE.match(text):
        return None
    cells = _BAR.sub("|", _RULE.sub(r"\1", text).replace("\t", " "))
    return re.sub(r"(?<!\\)\|", "\t", _ENDS.sub("", cells)).replace("\\|", "|")
