"""Whose votes the last writes changed, so that a process can read only what is new to it.

Only a small write that changes nothing but votes has an entry. After any other, or a write by a
release that keeps no journal, readers find a gap and read all the votes.
"""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from nextlabel.store import keys
from nextlabel.store.connection import Client
from nextlabel.store.readings import Labelling, States, decode_votes
from nextlabel.store.records import Corpus

MOST_ENTRIES = 200
MOST_SERIALS = 500  # in one entry

_READ = (files("nextlabel.store") / "journal.lua").read_text("utf-8")
_APPEND = """
local version, head = redis.call("GET", KEYS[2]), redis.call("GET", KEYS[3])
redis.call("RPUSH", KEYS[1], cjson.encode({ version or "0", head or "", ARGV[2] }))
redis.call("LTRIM", KEYS[1], -ARGV[1], -1)
"""


def append(corpus: Corpus, serials: Sequence[int]) -> list[tuple[Any, ...]]:
    """The commands that add an entry. They must run before the version advances."""
    if len(serials) > MOST_SERIALS:
        return []
    own_keys = keys.Contents(corpus).journal, keys.version(corpus.name), keys.head(corpus.name)
    return [("EVAL", _APPEND, len(own_keys), *own_keys, MOST_ENTRIES, " ".join(map(str, serials)))]


def changes(client: Client, since: Corpus) -> Labelling | None:
    """With the votes of only the documents that have changed, which may now have none."""
    own = keys.Contents(since)
    own_keys = own.journal, own.votes, own.states, *keys.present(since.name)
    if not (reply := client.eval(_READ, len(own_keys), *own_keys, since.version, since.head)):
        return None
    present, states, votes = reply
    now = Corpus.decode(*present)
    if not (now and now.uid == since.uid):
        return None
    decoded = {int(serial): decode_votes(now, cast or b"") for serial, cast in votes}
    return Labelling(now, States(states), decoded)
