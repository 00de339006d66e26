"""Changes that keep an input well formed, so that it gets past the first checks."""

import ast
import json
import random
from contextlib import suppress

from tests.support import ROOT

_ODD_VALUES = [None, True, False, 0, -1, 1.5, 1e300, 10**30, "", " ", "\0", [], {}, [[]], [{}]]


def words(*places):
    """The short strings in this part of the source, such as the names of columns."""
    found = set()
    for place in places:
        for path in (ROOT / "service/nextlabel").glob(place):
            for node in ast.walk(ast.parse(path.read_text())):
                match node:
                    case ast.Constant(str(word)) if 0 < len(word.encode()) <= 30:
                        found.add(word)
    return sorted(found)


def of_json(data, seed, known):
    """With one value replaced, dropped or added. None if the file is no JSON."""
    line, _, body = data.partition(b"\n")
    values = _parsed([body]) or _parsed(body.splitlines())
    if not values:
        return None
    chance = random.Random(seed)
    holders = list(_holders(values))
    holder = chance.choice(holders)
    other = json.loads(json.dumps(chance.choice(holders)))
    value = chance.choice([chance.choice(_ODD_VALUES), chance.choice(known), other])
    keys = list(holder) if isinstance(holder, dict) else range(len(holder))
    match chance.choice(["replace", "replace", "drop", "add"]) if keys else "add":
        case "replace":
            holder[chance.choice(keys)] = value
        case "drop":
            del holder[chance.choice(keys)]
        case "add" if isinstance(holder, dict):
            holder[chance.choice(known)] = value
        case "add":
            holder.append(chance.choice([value, *holder]))
    return b"\n".join([line, *(json.dumps(each).encode() for each in values)])


def _parsed(pieces):
    with suppress(ValueError):
        if all(piece.count(b"[") + piece.count(b"{") < 200 for piece in pieces):
            return [json.loads(piece) for piece in pieces]
    return None


def _holders(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from _holders(each)
