"""Nested lists and objects in a table's cells, where pandas saves whatever Python prints."""

import re
from contextlib import suppress
from typing import Any

import msgspec

from nextlabel.formats.sources import Source

_LONGEST = 100_000
# Commas and colons are passed over, since NumPy prints none.
_TOKEN = re.compile(
    r"""(?P<text>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
    r"|(?P<open>[\[{])|(?P<close>[\]}])"
    r"|[\s,:)]+|array\(|dtype=\w+"
    r"|(?P<word>[\w.+-]+)|(?P<other>.)",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4}|U00(?!00)[0-9a-f]{6}|[nrt\\'])")
_WORDS = {"None": None, "nan": None, "True": True, "False": False}


def value(cell: Any, source: Source) -> Any:
    """The list or object that a table's cell spells, in JSON or as printed; or else the cell."""
    if not (source.is_table and isinstance(cell, str) and cell.startswith(("[", "{"))):
        return cell
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(cell)
    if len(cell) <= _LONGEST:
        with suppress(ValueError, TypeError, IndexError):
            return _parse(cell)
    return cell


def cell(found: Any, source: Source) -> Any:
    """The reverse: a table's rows hold only text."""
    if not source.is_table or found is None or isinstance(found, str):
        return found
    return msgspec.json.encode(found).decode()


def _parse(printed: str) -> Any:
    unfinished: list[list[Any]] = [[]]
    for token in _TOKEN.finditer(printed):
        match token.lastgroup, token[0]:
            case "open", _:
                unfinished.append([])
            case "close", sign:
                items = unfinished.pop()
                pairs = zip(items[::2], items[1::2], strict=True)
                unfinished[-1].append(items if sign == "]" else {str(k): v for k, v in pairs})
            case "text", text:
                unfinished[-1].append(_ESCAPE.sub(_unescaped, text[1:-1]))
            case "word" | "other", word:
                unfinished[-1].append(_WORDS[word] if word in _WORDS else _number(word))
    [[only]] = unfinished
    return only


def _unescaped(escape: re.Match[str]) -> str:
    return escape[0].encode().decode("unicode_escape")


def _number(word: str) -> float:
    return int(word) if word.lstrip("-").isdecimal() else float(word)
